"""Print the keyword table for hypotheses in Kaldi's text form. Further files are compared with the first."""

import argparse
from pathlib import Path

from binaural_asr.io.datadir import read_table
from binaural_asr.io.experiment_file import find_grammar
from binaural_asr.report.keyword_table import keyword_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("reference", type=Path, help="a file of 'UTTERANCE WORDS' lines, or a data directory, whose utt2snr is used")
    add("hypotheses", type=Path, nargs="+", help="files of 'UTTERANCE WORDS' lines")
    add("--grammar", default="grid", help="a YAML file, or the name of one in conf/grammars (default: grid)")


def run(arguments: argparse.Namespace) -> None:
    reference: Path = arguments.reference
    paths = {name: reference / name for name in ("utt2snr", "utt2scene") if (reference / name).is_file()}
    paths["text"] = reference / "text" if reference.is_dir() else reference
    tables = {name: read_table(path) for name, path in paths.items()}
    systems = {str(path): read_table(path) for path in arguments.hypotheses}
    print(keyword_table(find_grammar(arguments.grammar), tables, systems))
