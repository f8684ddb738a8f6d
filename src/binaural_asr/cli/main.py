"""The `binaural-asr` command. Each subcommand is a module here with `add_arguments(parser)` and `run(arguments)`."""

import argparse
import sys
from importlib import import_module

from binaural_asr.cli.entry import run_main

COMMANDS = {
    "init": "copy the recipe into a new folder",
    "doctor": "check that everything the recipe needs really runs",
    "enhance": "write enhanced audio",
    "track": "write the talkers' angles over time",
    "recognize": "print the words, with times and confidences",
    "score": "print the keyword table for any hypotheses",
}


def main() -> None:
    run_main(_dispatch)


def _dispatch() -> None:
    parser = argparse.ArgumentParser(prog="binaural-asr", description="Speech recognition in noise with two ears.")
    parser.add_argument("--version", action="store_true", help="print the version")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name, summary in COMMANDS.items():
        subparser = subparsers.add_parser(name, help=summary)
        # Only the command that was asked for pays for its imports.
        if sys.argv[1:2] == [name]:
            module = import_module(f"binaural_asr.cli.{name}")
            subparser.description = module.__doc__
            subparser.set_defaults(run=module.run)
            module.add_arguments(subparser)
    arguments = parser.parse_args()
    if arguments.version:
        from importlib.metadata import version

        print(version("binaural-asr"))
    elif "run" in arguments:
        arguments.run(arguments)
    else:
        parser.error(f"choose a command: {', '.join(COMMANDS)}")
