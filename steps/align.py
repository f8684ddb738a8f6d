#!/usr/bin/env python3
"""Align a data directory's transcripts into ali.*.gz."""

from binaural_asr.cli.entry import run_main
from binaural_asr.cli.step_script import parse_step_arguments
from binaural_asr.recipe import standalone


def main() -> None:
    args = parse_step_arguments(
        __doc__, data="with feats.scp and text", model="exp/EXPERIMENT/SYSTEM/model", out="the alignments' folder"
    )
    standalone.align(args.data, args.model, args.out, args.cmd, args.nj)


if __name__ == "__main__":
    run_main(main)
