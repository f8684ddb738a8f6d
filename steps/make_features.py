#!/usr/bin/env python3
"""Make a data directory with the features that a trained system hears, its front end included."""

from binaural_asr.cli.entry import run_main
from binaural_asr.cli.step_script import parse_step_arguments
from binaural_asr.recipe import standalone


def main() -> None:
    args = parse_step_arguments(
        __doc__, data="with wav.scp", model="exp/EXPERIMENT/SYSTEM/model", out="the new data directory"
    )
    standalone.make_features(args.data, args.model, args.out, args.cmd, args.nj)


if __name__ == "__main__":
    run_main(main)
