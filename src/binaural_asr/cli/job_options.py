"""The options that every script which submits jobs has."""

import argparse

from binaural_asr.jobs.call import default_job_count


def add_job_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--cmd", default="run.py", help="a launcher, as in cmd.sh (default: %(default)s)")
    parser.add_argument("--nj", type=_count, default=default_job_count(), help="jobs at once (default: %(default)s)")


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number of at least 1, not '{text}'")
    return int(text)
