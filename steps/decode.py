#!/usr/bin/env python3
"""Decode a data directory into lat.*.gz, text and ctm."""

from binaural_asr.cli.entry import run_main
from binaural_asr.cli.step_script import parse_step_arguments
from binaural_asr.recipe import standalone


def main() -> None:
    args = parse_step_arguments(
        __doc__, data="with feats.scp", model="exp/EXPERIMENT/SYSTEM/model", out="the decoding folder"
    )
    standalone.decode(args.data, args.model, args.out, args.cmd, args.nj)


if __name__ == "__main__":
    run_main(main)
