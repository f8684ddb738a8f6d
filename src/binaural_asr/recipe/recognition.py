"""What the steps that run an acoustic model share."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from binaural_asr.arrays import Real
from binaural_asr.io.ark import read_matrices
from binaural_asr.recipe.parts import cached_table
from binaural_asr.systems.acoustic_model import AcousticModel
from binaural_asr.systems.system import System


def model_and_features(
    system: Path, data: Path, utterances: list[str]
) -> tuple[AcousticModel, Iterator[tuple[str, Real]]]:
    """The model for these utterances, which are one talker's, and their features."""
    entries, talker = cached_table(data / "feats.scp"), cached_table(data / "utt2spk")[utterances[0]]
    features = read_matrices(entries[utterance] for utterance in utterances)
    return _open_system(system, talker).model(talker), zip(utterances, features, strict=True)


@lru_cache(1)
def _open_system(folder: Path, talker: str) -> System:
    """Kept while the talker stays the same, and no longer, since a system holds on to every model that it loads."""
    return System(folder)
