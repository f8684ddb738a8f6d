"""Install packages from conda-forge with no conda. utils/setup.sh calls this, perhaps while pip is still at work."""

import argparse
import asyncio
import os
import sys
from pathlib import Path

from rattler import Gateway, VirtualPackage, install, solve


async def fetch(prefix: Path, cache: Path, specs: list[str]) -> None:
    gateway = Gateway(cache_dir=cache / "index")
    records = await solve(["conda-forge"], specs, gateway=gateway, virtual_packages=VirtualPackage.detect())
    await install(records, target_prefix=prefix, cache_dir=cache, show_progress=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", type=Path)
    parser.add_argument("cache", type=Path)
    parser.add_argument("specs", nargs="+")
    arguments = parser.parse_args()
    os.environ["RATTLER_CACHE_DIR"] = str(arguments.cache)
    try:
        asyncio.run(fetch(arguments.prefix, arguments.cache, arguments.specs))
    except Exception as error:  # rattler's exceptions have no common base.
        sys.exit(
            f"Could not install from conda-forge: {error}\nSet KALDI_ROOT to your own Kaldi, or see docs/install.md."
        )


if __name__ == "__main__":
    main()
