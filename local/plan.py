#!/usr/bin/env python3
"""Check run.sh's options and the experiment, write exp/NAME/plan.json, and print the first stage with work to do.

After it come the options that utils/setup.sh needs for these rows.
"""

import argparse
from pathlib import Path

from binaural_asr.cli.entry import run_main
from binaural_asr.recipe import start

OPTIONS = "experiment", "corpus", "noise", "responses", "steering", "systems", "work_dir"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lock", type=int, required=True, help="descriptor of the open lock file")
    parser.add_argument("--name", required=True, help="of the experiment's folders")
    for option in "stage", *OPTIONS:
        parser.add_argument(f"--{option.replace('_', '-')}", default="", help="as in run.sh")
    args = parser.parse_args()
    options = {option: getattr(args, option) for option in OPTIONS}
    plan = start.plan_run(options, args.name, Path(__file__).resolve().parent.parent, args.stage)
    start.lock(args.lock, plan.folder)
    print(start.first_stage(plan), "--torch" if plan.needs_torch else "")
    start.save_plan(plan)


if __name__ == "__main__":
    run_main(main)
