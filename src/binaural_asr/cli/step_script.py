"""What the scripts in steps/ share."""

import argparse
from pathlib import Path

from binaural_asr.cli.job_options import add_job_options


def parse_step_arguments(description: str | None, **folders: str) -> argparse.Namespace:
    """The job options, then the named folders in order, made absolute."""
    parser = argparse.ArgumentParser(description=description)
    add_job_options(parser)
    for name, meaning in folders.items():
        parser.add_argument(name, type=lambda text: Path(text).resolve(), help=meaning)
    return parser.parse_args()
