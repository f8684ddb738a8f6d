"""What utils/validate_data_dir.sh and utils/fix_data_dir.sh run."""

import argparse
import sys
from pathlib import Path

from binaural_asr.cli.entry import run_main
from binaural_asr.io.kaldi_checks import validate_data_dir
from binaural_asr.io.mending import fix_data_dir

_WAIVERS = {"--no-feats": "feats.scp", "--no-text": "text", "--no-wav": "wav.scp"}


def validate() -> None:
    parser = argparse.ArgumentParser(description="Check a data directory by Kaldi's rules. Nothing is changed.")
    parser.add_argument("folder", type=Path, metavar="DIR")
    for flag, name in _WAIVERS.items():
        parser.add_argument(flag, dest="waived", action="append_const", const=name, help=f"{name} may be absent")
    parser.add_argument("--no-spk-sort", action="store_true", help="utt2spk need not be in order by speaker")
    parser.add_argument("--non-print", action="store_true", help="text may hold unprintable characters")
    arguments = parser.parse_args()
    tables = validate_data_dir(
        arguments.folder,
        waived=arguments.waived or (),
        speakers_sorted=not arguments.no_spk_sort,
        printable=not arguments.non_print,
    )
    if len(tables["spk2utt"]) == 1:
        print(f"{parser.prog}: warning: there is only one speaker")
    print(f"{parser.prog}: Successfully validated data-directory {arguments.folder}")


def fix() -> None:
    parser = argparse.ArgumentParser(description="Sort a data directory's tables and drop incomplete utterances.")
    parser.add_argument("folder", type=Path, metavar="DIR")
    kept, dropped, backup = fix_data_dir(parser.parse_args().folder)
    if dropped:
        print(f"{parser.prog}: dropped {len(dropped)}: {' '.join(dropped[:10])}{' ...' * (len(dropped) > 10)}")
    print(f"{parser.prog}: kept {len(kept)} utterances; the old tables are in {backup}")


if __name__ == "__main__":
    del sys.argv[0]  # The calling script passes its own name, which then heads every message.
    run_main({"validate_data_dir.sh": validate, "fix_data_dir.sh": fix}[sys.argv[0]])
