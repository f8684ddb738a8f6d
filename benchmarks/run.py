#!/usr/bin/env python3
"""Time every feature through run.sh, the command line and the Python API, and print the tables as Markdown.

Source path.sh first. Options after `--` go to run.sh and choose the living-room experiment; the default is the demo.
"""

import argparse
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np

from binaural_asr.api import RATE, read_audio
from binaural_asr.io.audio import write_blocks
from binaural_asr.io.datadir import read_table

RECIPE = Path(__file__).resolve().parent.parent
SIZES = "2 s", "corpus", "long"


# A child's peak memory starts at its parent's, so the measuring is left to a small process in between.
MEASURE = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], stderr=subprocess.DEVNULL, check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, file=sys.stderr)
"""


def measure(command):
    """Wall seconds, processor seconds, the largest process's peak in MB, and the output."""
    done = subprocess.run([sys.executable, "-c", MEASURE, *map(str, command)], capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"failed: {' '.join(map(str, command))}")
    return *map(float, done.stderr.split()), done.stdout


class Inputs:
    """A 2-second file, a folder of an experiment's test files, and those joined into one long file."""

    def __init__(self, data, folder, long_s):
        sources = list(read_table(data / "wav.scp").values())
        self.paths = dict(zip(SIZES, (folder / name for name in ("short.wav", "corpus", "long.wav")), strict=True))
        self.paths["corpus"].mkdir(parents=True)
        clips = []
        while sources and sum(clip.shape[1] for clip in clips) < 600 * RATE:
            clips.append(read_audio(source := sources.pop()))
            (self.paths["corpus"] / f"{len(clips)}.wav").symlink_to(source)
        joined = np.concatenate(clips, axis=1)
        whole, rest = divmod(long_s * RATE, joined.shape[1])
        write_blocks(self.paths["2 s"], [joined[:, : 2 * RATE]])
        write_blocks(self.paths["long"], [*[joined] * whole, joined[:, :rest]])
        self.seconds = dict(zip(SIZES, (2, joined.shape[1] / RATE, long_s), strict=True))


def table(header, rows):
    print(
        "\n".join("| " + " | ".join(row) + " |" for row in [header, ["---"] * len(header), *rows]),
        end="\n\n",
        flush=True,
    )


def time_recipes(work, options):
    """Returns the folders of the living-room experiment and of the moving one."""
    runs = [
        ("All ten rows", "table", options),
        ("The same again, with nothing changed", "table", options),
        ("`jasper-bp-mixed` alone", "row", [*options, "--systems", "jasper-bp-mixed"]),
        ("`demo-moving`", "moving", ["--experiment", "demo-moving"]),
    ]
    rows = []
    for label, folder, extra in runs:
        wall_s, cpu_s, peak_mb, _ = measure([RECIPE / "run.sh", "--work-dir", work / folder, *extra])
        disk_mb = sum(path.stat().st_size for path in (work / folder).rglob("*") if path.is_file()) / 1e6
        rows.append([label, f"{wall_s:.1f}", f"{cpu_s:.0f}", f"{peak_mb:.0f}", f"{disk_mb:.0f}"])
    table(["run.sh, from an empty work directory", "Wall, s", "Processor, s", "Largest process, MB", "Disk, MB"], rows)
    return [next((work / folder / "exp").glob("[!.]*")) for folder in ("table", "moving")]


def time_interfaces(work, living_room, moving, long_s):
    ears, aids = (
        Inputs(exp.parent.parent / "data" / exp.name / "test", work / f"inputs-{exp.name}", long_s)
        for exp in (living_room, moving)
    )
    scp = work / "unit.scp"
    scp.write_text("".join(f"{path.stem} {path}\n" for path in ears.paths["corpus"].iterdir()))
    kaldi = ["compute-mfcc-feats", f"--config={RECIPE}/conf/mfcc.conf", "--channel=0", f"scp:{scp}", "ark:/dev/null"]
    unit = ears.seconds["corpus"] / min(measure(kaldi)[1] for _ in range(3))
    print(f"The unit, Kaldi's compute-mfcc-feats on the corpus: {unit:.0f} times real time.\n")

    mask, bfup = living_room / "jasper-bp-mixed", living_room / "jasper-bfup-mixed"
    features = [
        ("Binaural processor", "enhance", mask, ears),
        ("Delay-and-sum", "enhance", bfup, ears),
        ("BF+UP to MFCCs", "features", bfup, ears),
        ("Gabor features", "gabor", None, ears),
        ("Dietz model, 12 bands", "dietz", None, ears),
        ("Particle filter and MVDR", "enhance", moving / "gabor-tracked", aids),
        ("Joint tracker and MVDR", "enhance", moving / "gabor-joint", aids),
        ("Joint tracker", "track", moving / "gabor-joint", aids),
        ("Recognition, `jasper-bp-mixed`", "recognize", mask, ears),
        ("Recognition, `rover-1234`", "recognize", living_room / "rover-1234", ears),
    ]
    api_rows, cli_rows = [], []
    for label, action, model, inputs in features:
        speeds, cli_cells, peak_mb = [], [], 0
        for size in SIZES[: 2 if action == "recognize" else 3]:
            path = inputs.paths[size]
            cpu_s = float(measure([sys.executable, RECIPE / "benchmarks/api_call.py", action, model, path])[3])
            speeds.append(inputs.seconds[size] / cpu_s)
            if action in ("enhance", "track", "recognize"):
                output = [] if action == "recognize" else ["-o", work / "out"]
                wall_s, _, peak_mb, _ = measure(
                    ["binaural-asr", action, "--model", model, "--azimuth", 0, path, *output]
                )
                shutil.rmtree(work / "out", ignore_errors=True)
                cli_cells.append(f"{wall_s:.2f} s" if size == "2 s" else f"{inputs.seconds[size] / wall_s:.0f}x")
        api_rows.append([label, *[*(f"{speed:.0f}x" for speed in speeds), ""][:3], f"{speeds[1] / unit:.3f}"])
        if cli_cells:
            cli_rows.append([f"`{action}`: {label}", *[*cli_cells, ""][:3], f"{peak_mb:.0f}"])
    sizes = "2 s", "Corpus", f"{long_s / 60:.0f} minutes"
    table(["Python, warm, times real time on one core", *sizes, "Corpus, in units"], api_rows)
    table(["Command line, whole process", *sizes, "Peak on the largest, MB"], cli_rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="a new folder, which needs about 10 GB")
    parser.add_argument("--minutes", type=int, default=60, help="of the long recording (default: %(default)s)")
    parser.add_argument("options", nargs="*", help="for run.sh")
    arguments = parser.parse_intermixed_args()
    work = arguments.work.resolve()
    work.mkdir(parents=True)
    time_interfaces(work, *time_recipes(work, arguments.options), 60 * arguments.minutes)


if __name__ == "__main__":
    main()
