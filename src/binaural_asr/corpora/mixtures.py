"""Living-room training sets. Mixtures are lines of a table; their audio is never stored (Meutzner et al., 5.2)."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from binaural_asr.arrays import RATE, seeded_rng
from binaural_asr.corpora.directories import Row, Rows, audio_row, samples_in, snr_id, snr_value, write_rows
from binaural_asr.errors import UserError
from binaural_asr.settings.corpora import LivingRoom

RECORDED = "isolated"
"""The whole line in `mixtures` of an utterance that is a recording in ../isolated."""


class Mixture(NamedTuple):
    sentence: str  # in ../reverberated
    noise: str  # in ../noise
    offset: int  # samples into the noise
    snr_db: float

    def line(self) -> str:
        return f"{self.sentence} {self.noise} {self.offset} {snr_value(self.snr_db)}"

    @classmethod
    def parse(cls, line: str) -> Mixture:
        sentence, noise, offset, snr_db = line.split()
        return cls(sentence, noise, int(offset), float(snr_db))


class NoiseRecordings:
    """Two-ear background recordings; only their headers are read."""

    def __init__(self, paths: Sequence[Path]) -> None:
        names = [f"noise{index:05d}" for index in range(len(paths))]
        self.rows = {name: audio_row(path, 2) | {"utt2spk": name} for name, path in zip(names, paths, strict=True)}
        self._names, self._samples = names, np.array([samples_in(row["utt2dur"]) for row in self.rows.values()])

    def draw(self, rng: np.random.Generator, samples: int) -> tuple[str, int]:
        """A recording and an offset; every place that has room for `samples` is equally likely."""
        ends = np.maximum(self._samples - samples + 1, 0).cumsum()
        if not ends[-1]:
            longest = self.rows[self._names[self._samples.argmax()]]
            raise UserError(
                f"{longest['wav.scp']}: the longest noise recording lasts {float(longest['utt2dur']):.1f} s, "
                f"but a sentence lasts {samples / RATE:.1f} s"
            )
        place = int(rng.integers(ends[-1]))
        index = int(ends.searchsorted(place, side="right"))
        return self._names[index], int(ends[index]) - 1 - place


def write_training_sets(
    out: Path, settings: LivingRoom, reverberated: Rows, isolated: Rows, noise: NoiseRecordings | None
) -> None:
    """Every set that these allow. Without recorded `isolated` speech, each sentence is mixed at one random SNR."""
    sets = {"reverberated": _with_defaults(reverberated, math.inf), "isolated": _with_defaults(isolated, math.nan)}
    if noise and reverberated:
        mixed = {name: _recipe_row(name, row, RECORDED) for name, row in sets["isolated"].items()}
        for sentence, row in reverberated.items():
            rng = seeded_rng("mixtures", settings.seed, sentence)
            plan = [(snr_id(sentence, snr_db), snr_db) for snr_db in settings.snrs_db]
            if not isolated:
                plan.append((sentence, settings.snrs_db[rng.integers(len(settings.snrs_db))]))
            for name, snr_db in plan:
                if name in mixed:
                    raise UserError(f"the id '{name}' is needed for a mixture of '{sentence}'; rename that utterance")
                mixture = Mixture(sentence, *noise.draw(rng, samples_in(row["utt2dur"])), snr_db)
                mixed[name] = _recipe_row(sentence, row | {"utt2snr": snr_value(snr_db)}, mixture.line())
        sets |= {"noise": noise.rows, "mixed": mixed}
        sets["isolated"] = sets["isolated"] or {sentence: mixed[sentence] for sentence in reverberated}
    for name, rows in sets.items():
        if rows:
            write_rows(out / name, rows)


def _with_defaults(rows: Rows, snr_db: float) -> Rows:
    return {name: {"utt2snr": snr_value(snr_db), "utt2uniq": name} | row for name, row in rows.items()}


def _recipe_row(sentence: str, row: Row, line: str) -> Row:
    kept = {name: row[name] for name in ("text", "utt2spk", "utt2dur", "utt2snr")}
    return kept | {"utt2uniq": sentence, "mixtures": line}
