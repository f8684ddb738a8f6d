#!/usr/bin/env python3
"""Train a system like an existing one, with its front end, grammar and settings, on other features."""

from binaural_asr.cli.entry import run_main
from binaural_asr.cli.step_script import parse_step_arguments
from binaural_asr.recipe import standalone


def main() -> None:
    args = parse_step_arguments(
        __doc__,
        data="with feats.scp and text",
        model="exp/EXPERIMENT/SYSTEM/model",
        out="gets the new system in model/",
    )
    standalone.train(args.data, args.model, args.out, args.cmd, args.nj)


if __name__ == "__main__":
    run_main(main)
