"""What the steps that run an acoustic model share."""

from collections.abc import Iterator
from pathlib import Path

from binaural_asr.arrays import Real
from binaural_asr.io.ark import read_matrices
from binaural_asr.io.datadir import read_table
from binaural_asr.systems.acoustic_model import AcousticModel
from binaural_asr.systems.system import System


def model_and_features(
    system: Path, data: Path, utterances: list[str]
) -> tuple[AcousticModel, Iterator[tuple[str, Real]]]:
    """The model for these utterances, which are one talker's, and their features."""
    entries, talker = read_table(data / "feats.scp"), read_table(data / "utt2spk")[utterances[0]]
    features = read_matrices(entries[utterance] for utterance in utterances)
    return System(system).model(talker), zip(utterances, features, strict=True)
