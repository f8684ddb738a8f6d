"""Forced alignment."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from binaural_asr.arrays import Real
from binaural_asr.errors import UserError
from binaural_asr.io.ark import write_matrix
from binaural_asr.kaldi.lang import word_ids
from binaural_asr.kaldi.programs import Feed, run, scratch_links
from binaural_asr.models.topology import Topology

Transcripts = Mapping[str, Sequence[str]]


def feed_matrices(matrices: Iterable[tuple[str, Real]]) -> Feed:
    def feed(pipe: IO[bytes]) -> None:
        for key, matrix in matrices:
            write_matrix(pipe, key, matrix)

    return feed


@contextmanager
def training_folder(model: Path, lang: Path, topology: Topology, transcripts: Transcripts) -> Iterator[Path]:
    """A temporary folder with the transcripts' graphs.fsts, and links to the model's final.mdl and tree."""
    ids = word_ids(topology)
    text = "".join(
        f"{utterance} {' '.join(str(ids[word]) for word in topology.with_silence(words))}\n"
        for utterance, words in transcripts.items()
    )
    with scratch_links(lang=lang, tree=model / "tree", **{"final.mdl": model / "final.mdl"}) as scratch:
        run(scratch, "compile-train-graphs tree final.mdl lang/L.fst ark:- ark:graphs.fsts", stdin=text.encode())
        yield scratch


def align(folder: Path, log_likelihoods: Iterable[tuple[str, Real]], utterances: Iterable[str]) -> bytes:
    """A text archive of transition ids, for (frames, states) likelihoods in the order of graphs.fsts."""
    scales = "--acoustic-scale=1 --transition-scale=1 --self-loop-scale=1"
    command = f"align-compiled-mapped {scales} --beam=200 --retry-beam=1e9 final.mdl ark,s,cs:graphs.fsts ark:- ark,t:-"
    alignments = run(folder, command, stdin=feed_matrices(log_likelihoods))
    if lost := set(utterances) - {line.partition(" ")[0] for line in alignments.decode().splitlines()}:
        raise UserError(f"{len(lost)} utterances could not be aligned, such as {min(lost)}; is it too short?")
    return alignments
