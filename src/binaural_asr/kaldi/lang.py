"""Kaldi's lang directory and decoding graph for whole-word models, in which each word is one phone."""

from pathlib import Path

import numpy as np

from binaural_asr.arrays import Real
from binaural_asr.kaldi.programs import run, scratch_links
from binaural_asr.models.topology import Topology


def word_ids(topology: Topology) -> dict[str, int]:
    return {word: index for index, word in enumerate(topology.lengths, 1)}


def write_lang(lang: Path, topology: Topology) -> None:
    ids = word_ids(topology)
    (lang / "phones").mkdir(parents=True, exist_ok=True)
    symbols = "<eps> 0\n" + "".join(f"{word} {index}\n" for word, index in ids.items())
    for name in "words.txt", "phones.txt":
        (lang / name).write_text(symbols, encoding="utf-8")
    (lang / "phones/word_boundary.int").write_text("".join(f"{index} singleton\n" for index in ids.values()))
    (lang / "topo").write_text(topology_text(topology, np.full(topology.size, 0.75)))

    lexicon = "".join(f"0 0 {index} {index}\n" for index in ids.values()) + "0\n"
    (lang / "L.fst").write_bytes(run(lang, "fstcompile", "fstarcsort --sort_type=olabel", stdin=lexicon.encode()))
    arcs = "".join(
        f"{place} {place + 1} {ids[word]} {ids[word]} {np.log(len(words))}\n"
        for place, words in enumerate(topology.slots)
        for word in words
    )
    grammar = f"{arcs}{len(topology.slots)}\n".encode()
    (lang / "G.fst").write_bytes(run(lang, "fstcompile", "fstarcsort --sort_type=ilabel", stdin=grammar))


def topology_text(topology: Topology, self_loops: Real) -> str:
    lines = ["<Topology>"]
    for word, phone in word_ids(topology).items():
        lines += ["<TopologyEntry>", f"<ForPhones> {phone} </ForPhones>"]
        for state, stay in enumerate(self_loops[topology.states[word]]):
            transitions = f"<Transition> {state} {stay:.6f} <Transition> {state + 1} {1 - stay:.6f}"
            lines.append(f"<State> {state} <PdfClass> {state} {transitions} </State>")
        lines += [f"<State> {topology.lengths[word]} </State>", "</TopologyEntry>"]
    return "\n".join([*lines, "</Topology>\n"])


def make_graph(lang: Path, model: Path, acoustic_scale: float) -> bytes:
    """HCLG for the folder that holds final.mdl and tree. Transitions are scaled as the acoustics are."""
    with scratch_links(lang=lang, model=model) as scratch:
        context = "fstcomposecontext --context-size=1 --central-position=0 ilabels"
        run(scratch, "fsttablecompose lang/L.fst lang/G.fst", context, "fstarcsort --sort_type=ilabel - CLG.fst")
        return run(
            scratch,
            f"make-h-transducer --transition-scale={acoustic_scale} ilabels model/tree model/final.mdl",
            "fsttablecompose - CLG.fst",
            f"add-self-loops --self-loop-scale={acoustic_scale} --reorder=true model/final.mdl",
        )
