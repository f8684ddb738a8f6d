"""A few utterances to look at and listen to."""

from collections.abc import Sequence

import numpy as np

from binaural_asr.arrays import RATE, Audio, Real
from binaural_asr.dsp.stft import Stft
from binaural_asr.report import cells
from binaural_asr.report.document import Block, Folded, Image, Panel, Player, Players, Section, Strip, Table
from binaural_asr.report.experiment import Example, ExperimentResults, Tables
from binaural_asr.report.scores import SetScores
from binaural_asr.report.tracking import tracks_of

MAX_EXAMPLE_S = 12
SPECTROGRAM_RANGE_DB = 60
MASK_RANGE_DB = 40
PLAYBACK_RMS = 0.04


def choose_examples(tables: Tables) -> list[str]:
    """By rule, not by outcome: the first utterance of a new scene at the lowest, the middle and the highest SNR."""
    snrs_db = {utterance: float(tables.get("utt2snr", {}).get(utterance, "nan")) for utterance in tables["text"]}
    levels, level_of = np.unique(list(snrs_db.values()), return_inverse=True)
    chosen: dict[str, str] = {}
    for wanted in 0, (len(levels) - 1) // 2, len(levels) - 1:
        for utterance, level in sorted(zip(snrs_db, level_of, strict=True)):
            scene = tables.get("utt2scene", {}).get(utterance, utterance)
            if level == wanted and scene not in chosen:
                chosen[scene] = utterance
                break
    return list(chosen.values())


def example_section(experiment: ExperimentResults, sets: Sequence[SetScores], stamp: str) -> Section:
    how = (
        "The examples are chosen by rule, not by outcome. Use headphones. Each sound is brought to the same level; "
        f"spectrograms show the mean of its channels. At most the first {MAX_EXAMPLE_S} s are here."
    )
    blocks = [
        _example(experiment, scores, example, stamp)
        for example in experiment.examples
        for scores in sets
        if scores.name == example.set
    ]
    return Section("Examples", [how, *blocks] if blocks else [], html_only=True)


def _example(experiment: ExperimentResults, scores: SetScores, example: Example, stamp: str) -> Folded:
    index = scores.utterances.index(example.utterance)
    title = f"{example.utterance} ({scores.name}, {cells.conditions([scores.snrs_db[index]])[0]})"
    panels: list[Image | Panel] = []
    for signal in example.signals:
        if signal.mask is not None:
            gains_db = 20 * np.log10(np.maximum(signal.mask, 1e-10))
            panels.append(Image(f"Mask of {signal.label}", gains_db, MASK_RANGE_DB))
        panels.append(Image(signal.label, _spectrogram_db(signal.audio), SPECTROGRAM_RANGE_DB))
    if example.utterance in scores.true_tracks:
        panels.append(Panel("Tracks", tracks_of(experiment, scores, example.utterance)))

    rows = [["said", " ".join(scores.references[index]), ""]]
    rows += [["said by the masker", " ".join(scores.masker_words[index]), ""]] if scores.masker_words else []
    for name, result in scores.rows.items():
        matches = result.matches[index]
        rows.append([name, " ".join(result.recognised[index]), f"{matches.sum()} of {matches.size}"])
    blocks: list[Block] = [
        Players([Player(signal.label, _levelled(signal.audio)) for signal in example.signals]),
        Strip(f"Spectrograms of {title}", example.signals[0].audio.shape[1] / RATE, panels, stamp),
        Table("Words", ["System", "Words", "Keywords right"], rows, (0, 1), wraps=True),
    ]
    return Folded(title, blocks, is_open=True)


def _spectrogram_db(audio: Audio) -> Real:
    """(frames, bins), 0 at the strongest."""
    power = np.abs(Stft().analyse(audio.mean(axis=0, keepdims=True))[0]) ** 2
    return 10 * np.log10(power / max(power.max(), 1e-10) + 1e-10)


def _levelled(audio: Audio) -> Audio:
    rms, peak = np.sqrt(np.mean(audio**2)), np.abs(audio).max()
    return audio / max(float(rms) / PLAYBACK_RMS, float(peak) / 0.99, 1e-10)
