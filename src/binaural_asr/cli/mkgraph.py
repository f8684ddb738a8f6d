"""What utils/mkgraph.sh runs."""

import shutil
import sys
from pathlib import Path

from binaural_asr.cli.entry import run_main
from binaural_asr.io.files import replacing
from binaural_asr.kaldi.lang import make_graph


def main() -> None:
    lang, model, graph = map(Path, sys.argv[2:])
    with replacing(graph / "HCLG.fst") as stream:
        stream.write(make_graph(lang, model, float(sys.argv[1])))
    shutil.copy(lang / "words.txt", graph)


if __name__ == "__main__":
    run_main(main)
