#!/usr/bin/env python3
"""Run the tasks of one stage of a plan that are due."""

import argparse
from pathlib import Path

from binaural_asr.cli.entry import run_main
from binaural_asr.cli.job_options import add_job_options
from binaural_asr.recipe.execution import run_stage
from binaural_asr.recipe.steps import Plan


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_job_options(parser)
    parser.add_argument("plan", type=Path, help="exp/NAME/plan.json")
    parser.add_argument("stage", type=int)
    args = parser.parse_args()
    run_stage(Plan.model_validate_json(args.plan.read_bytes()), args.stage, args.cmd, args.nj)


if __name__ == "__main__":
    run_main(main)
