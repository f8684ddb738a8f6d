"""From a training set's folders to a network's examples. Audio is read as it is needed, and little of it is kept."""

import gzip
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache
from pathlib import Path

import numpy as np

from binaural_asr.arrays import Audio, Integers, Real
from binaural_asr.corpora.mixtures import NoiseRecordings
from binaural_asr.io.audio import read_audio, read_excerpt
from binaural_asr.io.datadir import Tables, read_data_dir, read_table
from binaural_asr.models.topology import Topology, staying_probabilities
from binaural_asr.scenes.mixing import at_level
from binaural_asr.scenes.splicing import Splicer, StateRoles
from binaural_asr.settings.neural import ExcerptSettings

CACHED_SENTENCES = 1024


def keyword_numbers(topology: Topology) -> Integers:
    """Each state's keyword, numbered from 1; 0 for other states."""
    numbers = np.zeros(topology.size, np.int64)
    keywords = dict.fromkeys(word for slot in topology.grammar.slots if slot.keyword for word in slot.words)
    for number, word in enumerate(keywords, 1):
        numbers[topology.states[word]] = number
    return numbers


def self_loops(alignments: Iterable[Integers], states: int) -> Real:
    """Each state's probability of staying. The aligner's own would include the held-out talkers."""
    frames, visits = np.zeros(states), np.zeros(states)
    for alignment in alignments:
        frames += np.bincount(alignment, minlength=states)
        visits += np.bincount(alignment[np.diff(alignment, prepend=-1) != 0], minlength=states)
    return staying_probabilities(frames, visits)


def state_roles(topology: Topology, settings: ExcerptSettings) -> StateRoles:
    """A slot's words begin in one group, and a keyword is the more interesting the more rivals it has."""
    roles = StateRoles(np.arange(topology.size), np.zeros(topology.size), np.zeros(topology.size))
    for number, slot in enumerate(topology.grammar.slots):
        for word in slot.words:
            states = topology.states[word]
            roles.interest[states] = slot.keyword * len(slot.words)
            roles.groups[states[0]] = topology.size + number
            roles.join_probabilities[states] = settings.joins_in_words
            roles.join_probabilities[states[0]] = settings.joins_between_words
    return roles


def make_splicer(speech: Tables, alignments: Mapping[str, Integers], roles: StateRoles) -> Splicer:
    @lru_cache(CACHED_SENTENCES)
    def load(sentence: str) -> Audio:
        return at_level(read_audio(speech["wav.scp"][sentence]), 1).astype(np.float32, copy=False)

    return Splicer(load, speech["utt2spk"], alignments, roles)


def aligned_splicer(
    data: Path, alignment_folder: Path, held_out: Collection[str], topology: Topology, settings: ExcerptSettings
) -> Splicer:
    speech, lead = read_data_dir(data), settings.alignment_lead
    # Transition ids start at 1, and each state has two.
    alignments = {
        sentence: (np.pad(np.array(transitions, np.int32), (0, lead), "edge")[lead:] - 1) // 2
        for path in alignment_folder.glob("ali.*.gz")
        for sentence, *transitions in map(str.split, gzip.decompress(path.read_bytes()).decode().splitlines())
        if speech["utt2spk"][sentence] not in held_out
    }
    return make_splicer(speech, alignments, state_roles(topology, settings))


class Noise:
    """Random excerpts of a data directory's recordings."""

    def __init__(self, folder: Path) -> None:
        self._recordings = NoiseRecordings([Path(path) for path in read_table(folder / "wav.scp").values()])

    def __call__(self, rng: np.random.Generator, samples: int) -> Audio:
        name, offset = self._recordings.draw(rng, samples)
        return read_excerpt(self._recordings.rows[name]["wav.scp"], offset, samples)
