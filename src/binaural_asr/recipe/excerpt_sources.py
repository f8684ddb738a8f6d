"""From a training set's folders to a network's examples. Audio is read as it is needed, and little of it is kept."""

from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path

import numpy as np

from binaural_asr.arrays import Audio, Integers, Real
from binaural_asr.corpora.mixtures import NoiseRecordings
from binaural_asr.io.audio import read_audio, read_excerpt
from binaural_asr.io.datadir import Tables, read_table
from binaural_asr.models.topology import Topology
from binaural_asr.scenes.mixing import at_level
from binaural_asr.scenes.splicing import Splicer

CACHED_SENTENCES = 1024


def keyword_states(topology: Topology) -> tuple[Integers, Real]:
    """Each state's keyword, numbered from 1, and how many words it must be told from; 0 for other states."""
    keywords, rivals = np.zeros(topology.size, np.int64), np.zeros(topology.size)
    for slot in topology.grammar.slots:
        for word in slot.words if slot.keyword else ():
            keywords[topology.states[word]], rivals[topology.states[word]] = keywords.max() + 1, len(slot.words)
    return keywords, rivals


def make_splicer(speech: Tables, alignments: Mapping[str, Integers], silence: Integers, interest: Real) -> Splicer:
    @lru_cache(CACHED_SENTENCES)
    def load(sentence: str) -> Audio:
        return at_level(read_audio(speech["wav.scp"][sentence]), 1).astype(np.float32, copy=False)

    return Splicer(load, speech["utt2spk"], alignments, silence, interest)


class Noise:
    """Random excerpts of a data directory's recordings."""

    def __init__(self, folder: Path) -> None:
        self._recordings = NoiseRecordings([Path(path) for path in read_table(folder / "wav.scp").values()])

    def __call__(self, rng: np.random.Generator, samples: int) -> Audio:
        name, offset = self._recordings.draw(rng, samples)
        return read_excerpt(self._recordings.rows[name]["wav.scp"], offset, samples)
