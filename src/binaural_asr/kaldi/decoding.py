"""From state likelihoods to Kaldi lattices, and from those to words with times and posteriors."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from binaural_asr.arrays import Real
from binaural_asr.errors import UserError
from binaural_asr.grammar import SILENCE
from binaural_asr.kaldi.alignment import feed_matrices
from binaural_asr.kaldi.gmm_files import read_self_loops
from binaural_asr.kaldi.programs import run, scratch_links
from binaural_asr.models.pruning import Pruner
from binaural_asr.models.topology import Topology
from binaural_asr.settings.models import HmmSettings
from binaural_asr.words import Hypothesis, Word

ROUNDING_SLACK = 1.01


class Decoder:
    """For a folder that holds final.mdl and HCLG.fst."""

    def __init__(self, folder: Path, lang: Path, topology: Topology, settings: HmmSettings) -> None:
        self.folder, self.lang, self.topology, self.settings = folder, lang, topology, settings
        self.self_loops = read_self_loops(folder)
        self.pruner = Pruner([[topology.states[word] for word in slot] for slot in topology.slots], self.self_loops)

    def decode(self, log_likelihoods: Iterable[tuple[str, Real]]) -> tuple[bytes, dict[str, Hypothesis]]:
        """An archive of lattices, and every utterance's words: a whole sentence, or none if it is too short for one."""
        scale, lattice_beam = self.settings.acoustic_scale, self.settings.lattice_beam
        is_decodable: dict[str, bool] = {}

        def pruned() -> Iterator[tuple[str, Real]]:
            for utterance, scores in log_likelihoods:
                is_decodable[utterance] = len(scores) >= self.topology.min_frames
                if is_decodable[utterance]:
                    yield utterance, self.pruner.prune(scores, ROUNDING_SLACK * lattice_beam / scale)

        lattices, found, inputs = b"", {}, pruned()
        if first := next(inputs, None):
            # The likelihoods come pruned, so Kaldi's own beam only has to tell pruned from kept.
            search = f"--acoustic-scale={scale} --lattice-beam={lattice_beam} --beam={1e6 * scale} --min-active=0"
            search += " --prune-interval=100000 --phone-determinize=false"
            command = f"latgen-faster-mapped {search} final.mdl HCLG.fst ark:- ark:-"
            lattices = run(self.folder, command, stdin=feed_matrices(chain([first], inputs)))
            found = self.hypotheses(lattices) if lattices else {}
        if lost := [utterance for utterance, decodable in is_decodable.items() if decodable and utterance not in found]:
            raise UserError(f"Kaldi's decoder lost {len(lost)} utterances, such as {lost[0]}")
        return lattices, {utterance: found.get(utterance, ()) for utterance in is_decodable}

    def hypotheses(self, lattices: bytes) -> dict[str, Hypothesis]:
        """The most probable word of each slot, which minimises the expected number of wrong keywords."""
        scale, vocabulary = self.settings.acoustic_scale, ["<eps>", *self.topology.lengths]
        with scratch_links(lang=self.lang, model=self.folder) as scratch:
            graphs = run(scratch, f"lattice-to-fst --acoustic-scale={scale} --lm-scale=1 ark:- ark,t:-", stdin=lattices)
            best_paths = run(
                scratch,
                f"lattice-1best --acoustic-scale={scale} ark:- ark:-",
                "lattice-align-words lang/phones/word_boundary.int model/final.mdl ark:- ark:-",
                "nbest-to-ctm ark:- -",
                stdin=lattices,
            )
        spans = defaultdict(list)
        for line in best_paths.splitlines():
            key, _, start_s, duration_s, _ = line.split()
            spans[key].append((float(start_s), float(duration_s)))
        hypotheses = {}
        for graph in graphs.strip().split(b"\n\n"):
            key, *lines = graph.split(b"\n")
            slots = slot_posteriors(lines, self.settings.posterior_scale / scale)
            words = []
            for posteriors, span in zip(slots, spans[key.strip()], strict=True):
                named = {vocabulary[word]: posterior for word, posterior in sorted(posteriors.items())}
                words.append(Word(max(named, key=named.__getitem__), *span, named))
            hypotheses[key.strip().decode()] = tuple(word for word in words if word.text != SILENCE)
        return hypotheses


def slot_posteriors(lines: list[bytes], scale: float) -> list[dict[int, float]]:
    """Forward-backward over a word lattice in OpenFst's text form. An arc's slot is its distance from the start."""
    arcs: dict[bytes, list[tuple[bytes, int, float]]] = defaultdict(list)
    final_costs = {}
    for fields in map(bytes.split, lines):
        # OpenFst leaves out a cost of zero.
        cost = scale * float(fields[-1]) if len(fields) in (2, 5) else 0.0
        if len(fields) > 2:
            arcs[fields[0]].append((fields[1], int(fields[2]), cost))
        else:
            final_costs[fields[0]] = cost

    start, future = lines[0].split()[0], {}

    def future_cost(state: bytes) -> float:
        if state not in future:
            costs = [cost + future_cost(target) for target, _, cost in arcs[state]] or [final_costs[state]]
            least = min(costs)
            future[state] = least - math.log(sum(math.exp(least - cost) for cost in costs))
        return future[state]

    future_cost(start)
    slots: list[dict[int, float]] = []
    reached = {start: 1.0}
    while any(arcs[state] for state in reached):
        words: dict[int, float] = defaultdict(float)
        following: dict[bytes, float] = defaultdict(float)
        for state, probability in reached.items():
            for target, word, cost in arcs[state]:
                posterior = probability * math.exp(future[state] - cost - future[target])
                words[word] += posterior
                following[target] += posterior
        slots.append(words)
        reached = following
    return slots
