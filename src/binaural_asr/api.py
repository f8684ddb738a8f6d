"""The Python API, on NumPy arrays; docs/own-audio.md has examples.

Audio is (channels, samples) floats at 16 kHz, full scale 1, left before right. Azimuth is in degrees, positive to the
left. Bad input raises UserError.
"""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from binaural_asr.arrays import RATE, Audio
from binaural_asr.errors import UserError
from binaural_asr.io import audio as audio_files
from binaural_asr.io.audio import BLOCK_SAMPLES
from binaural_asr.io.audio_source import MAX_CHANNELS
from binaural_asr.spatial import Tracks
from binaural_asr.systems import running
from binaural_asr.words import Hypothesis, Word

if TYPE_CHECKING:
    from binaural_asr.report.keyword_table import KeywordTable

__all__ = ["RATE", "Model", "Tracks", "UserError", "Word", "delay_and_sum", "read_audio", "score", "write_audio"]


class Model:
    """A trained system's folder, exp/EXPERIMENT/SYSTEM/model, wherever it has been moved to.

    trust_code: allow a front end that is a function or command of the folder's author.
    """

    def __init__(self, folder: str | Path, trust_code: bool = False) -> None:
        self._runner = running.open_system(Path(folder), trust_code)

    def enhance(self, audio: ArrayLike, start_azimuth_deg: float | None = None, tracks: Tracks | None = None) -> Audio:
        """The front end's output, as long as the input. `tracks` take the tracker's place."""
        return _joined(self._runner.enhance(_recording(audio, start_azimuth_deg, tracks)))

    def track(self, audio: ArrayLike, start_azimuth_deg: float) -> Tracks:
        """The target's and the other talker's angles over time."""
        return self._runner.track(_recording(audio, start_azimuth_deg))

    def recognize(
        self,
        audio: ArrayLike,
        talker: str | None = None,
        start_azimuth_deg: float | None = None,
        tracks: Tracks | None = None,
    ) -> Hypothesis:
        """The words of one utterance; none if it is too short to hold one. Without `talker`, anyone may speak."""
        return self._runner.recognize([_recording(audio, start_azimuth_deg, tracks)], talker)[0]

    def recognize_many(self, utterances: Iterable[ArrayLike], talker: str | None = None) -> list[Hypothesis]:
        """`recognize` for a talker straight ahead, several times faster than one by one."""
        return self._runner.recognize([_recording(audio, None) for audio in utterances], talker)


def read_audio(path: str | Path) -> Audio:
    """A file of any supported format and rate, at 16 kHz."""
    return audio_files.read_audio(Path(path))


def write_audio(path: str | Path, audio: ArrayLike) -> float:
    """A 16-bit WAV file. Returns the gain of all channels, which is below 1 only where the audio would clip."""
    return audio_files.write_blocks(path, _recording(audio, None).blocks())


def delay_and_sum(audio: ArrayLike, azimuth_deg: float = 0) -> Audio:
    """Two ears to one channel, lined up on a direction. Needs no model."""
    return _joined(running.delay_and_sum(_recording(audio, azimuth_deg)))


def score(
    references: Mapping[str, str | Sequence[str]],
    hypotheses: Mapping[str, str | Sequence[str] | Hypothesis],
    grammar: str | Path = "grid",
    snrs_db: Mapping[str, float] | None = None,
    scenes: Mapping[str, str] | None = None,
) -> "KeywordTable":  # noqa: UP037 - inspect.signature would look up a name that is not imported
    """Keyword accuracy by SNR. All mappings are by utterance; one with no hypothesis is wrong.

    grammar: a YAML file, or the name of one that the recipe ships.
    scenes: what utterances share, such as one sentence at several SNRs; intervals resample these.
    """
    from binaural_asr.io.experiment_file import find_grammar
    from binaural_asr.report.keyword_table import keyword_table

    tables = {"text": {utterance: _text(words) for utterance, words in references.items()}}
    for name, table in ("utt2snr", snrs_db), ("utt2scene", scenes):
        if table is not None:
            tables[name] = {utterance: str(value) for utterance, value in table.items()}
    texts = {utterance: _text(words) for utterance, words in hypotheses.items() if words}
    return keyword_table(find_grammar(str(grammar)), tables, {"hypotheses": texts})


def _text(words: str | Sequence[str] | Hypothesis) -> str:
    return words if isinstance(words, str) else " ".join(w.text if isinstance(w, Word) else w for w in words)


def _recording(audio: ArrayLike, start_azimuth_deg: float | None, tracks: Tracks | None = None) -> running.Recording:
    array = np.atleast_2d(audio)
    if array.ndim != 2 or array.dtype.kind != "f" or len(array) > MAX_CHANNELS:
        raise UserError(f"audio must be (channels, samples) floats, not {array.dtype} of shape {array.shape}")
    if not np.isfinite(array).all():
        raise UserError("the audio has samples that are NaN or infinite")

    def blocks() -> Iterable[Audio]:
        starts = range(0, max(array.shape[1], 1), BLOCK_SAMPLES)
        return (np.array(array[:, start : start + BLOCK_SAMPLES], np.float32, order="C") for start in starts)

    return running.Recording("the audio", len(array), array.shape[1], blocks, start_azimuth_deg, tracks)


def _joined(blocks: Iterable[Audio]) -> Audio:
    return np.concatenate(list(blocks), axis=1)
