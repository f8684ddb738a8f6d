#!/usr/bin/env python3
"""Time every feature through run.sh, the command line and the Python API, and print the tables as Markdown.

Source path.sh first. Options after `--` go to run.sh and choose the living-room experiment; the default is the demo.
The parts python and command-line time the rows that the other parts have made, and those in --trained.
"""

import argparse
import itertools
import re
import shutil
import sys
from pathlib import Path

import numpy as np
from measuring import RECIPE, disk_mb, measure, print_header, print_row, print_unit

from binaural_asr.api import RATE, read_audio
from binaural_asr.cli.entry import run_main
from binaural_asr.errors import UserError
from binaural_asr.io.audio import write_blocks
from binaural_asr.io.datadir import read_table

PARTS = "table", "row", "moving", "neural", "python", "command-line"
FEATURES = (  # label, action, and the row that supplies the model and the audio
    ("Binaural processor", "enhance", "jasper-bp-mixed"),
    ("Delay-and-sum", "enhance", "jasper-bfup-mixed"),
    ("BF+UP to MFCCs", "features", "jasper-bfup-mixed"),
    ("Gabor features", "gabor", "jasper-bp-mixed"),
    ("Dietz model, 12 bands", "dietz", "jasper-bp-mixed"),
    ("Particle filter and MVDR", "enhance", "gabor-tracked"),
    ("Joint tracker and MVDR", "enhance", "gabor-joint"),
    ("Joint tracker", "track", "gabor-joint"),
    ("Learned MVDR", "enhance", "jasper-mvdr-mixed"),
    ("Recognition, `jasper-bp-mixed`", "recognize", "jasper-bp-mixed"),
    ("Recognition, `rover-1234`", "recognize", "rover-1234"),
    ("Recognition, `jasper-mvdr-mixed`", "recognize", "jasper-mvdr-mixed"),
    ("Recognition, `neural`", "recognize", "neural"),
)


class Inputs:
    """A 2-second file, a folder of an experiment's test files, and those joined into one long file."""

    def __init__(self, experiment, folder, long_s):
        sources = list(read_table(experiment.parent.parent / "data" / experiment.name / "test/wav.scp").values())
        short, corpus, long = (folder / name for name in ("short.wav", "corpus", "long.wav"))
        corpus.mkdir(parents=True)
        clips = []
        while sources and sum(clip.shape[1] for clip in clips) < 600 * RATE:
            clips.append(read_audio(source := sources.pop()))
            (corpus / f"{len(clips)}.wav").symlink_to(source)
        joined = np.concatenate(clips, axis=1)
        whole, rest = divmod(long_s * RATE, joined.shape[1])
        write_blocks(short, [joined[:, : 2 * RATE]])
        self.corpus, self.seconds = corpus, {short: 2, corpus: joined.shape[1] / RATE}
        if long_s:
            write_blocks(long, [*[joined] * whole, joined[:, :rest]])
            self.seconds[long] = long_s

    def sizes(self, action):
        """Seconds by path. A file to recognise is one sentence, so that has no long one."""
        return dict(list(self.seconds.items())[: 2 if action == "recognize" else 3])


def time_recipes(work, parts, options):
    runs = [
        ("All ten rows", "table", options),
        ("The same again, with nothing changed", "table", options),
        ("`jasper-bp-mixed` alone", "row", [*options, "--systems", "jasper-bp-mixed"]),
        ("`demo-moving`", "moving", ["--experiment", "demo-moving"]),
        ("`neural` and `jasper-mvdr-mixed`", "neural", [*options, "--systems", "neural,jasper-mvdr-mixed"]),
    ]
    if runs := [run for run in runs if run[1] in parts]:
        print_header(
            "run.sh, from an empty work directory", "Wall, s", "Processor, s", "Largest process, MB", "Disk, MB"
        )
    for label, part, extra in runs:
        usage = measure([RECIPE / "run.sh", "--work-dir", work / part, *extra])
        sizes_mb = f"{usage.peak_mb:.0f}", f"{disk_mb(work / part):.0f}"
        print_row(label, f"{usage.wall_s:.1f}", f"{usage.processor_s:.0f}", *sizes_mb)


def find_cases(work, experiments, only, long_s):
    """Label, action, model and inputs of each feature whose row is trained."""
    cases, inputs, untrained = [], {}, set()
    for label, action, row in (feature for feature in FEATURES if re.search(only, feature[0], re.IGNORECASE)):
        if not (experiment := next((each for each in experiments if (each / row / "model").is_dir()), None)):
            untrained.add(row)
            continue
        if experiment not in inputs:
            inputs[experiment] = Inputs(experiment, work / f"inputs{len(inputs)}", long_s)
        cases.append((label, action, experiment / row, inputs[experiment]))
    if untrained:
        print(f"\nNot trained, so not timed: {', '.join(sorted(untrained))}.")
    if not cases:
        raise UserError("no feature to time: add a part that trains rows, give --trained, or widen --only")
    return cases


def time_python(cases, size_names, unit):
    print_header("Python, warm, times real time on one core", *size_names, "Corpus, in units", "Peak, MB")
    for label, action, model, inputs in cases:
        sizes = inputs.sizes(action)
        usage = measure([sys.executable, RECIPE / "benchmarks/api_call.py", action, model, *sizes])
        speeds = [seconds / float(used_s) for seconds, used_s in zip(sizes.values(), usage.output.split(), strict=True)]
        cells = [f"{speed:.0f}x" for speed in speeds]
        print_row(label, *[*cells, ""][:3], f"{speeds[1] / unit:.3f}", f"{usage.peak_mb:.0f}")


def time_command_line(cases, size_names, out):
    def once(action, model, path):
        output = [] if action == "recognize" else ["-o", out]
        usage = measure(["binaural-asr", action, "--model", model, "--azimuth", 0, path, *output])
        shutil.rmtree(out, ignore_errors=True)
        return usage

    print_header("Command line, whole process", *size_names, "Peak on the largest, MB")
    for label, action, model, inputs in (case for case in cases if case[1] in ("enhance", "track", "recognize")):
        (short, _), *longer = inputs.sizes(action).items()
        # The first run may compile, and one so short is easily disturbed.
        cells = [f"{sorted(once(action, model, short).wall_s for _ in range(3))[1]:.2f} s"]
        for path, seconds in longer:
            usage = once(action, model, path)
            cells.append(f"{seconds / usage.wall_s:.0f}x")
        print_row(f"`{action}`: {label}", *[*cells, ""][:3], f"{usage.peak_mb:.0f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("work", type=Path, help="a new folder, which needs about 5 GB")
    add("--parts", nargs="+", choices=PARTS, default=set(PARTS) - {"neural"}, help="default: all but neural")
    add("--trained", type=Path, nargs="+", default=[], metavar="EXP", help="exp/NAME folders of finished runs")
    add("--only", default="", metavar="REGEX", help="time only the features whose label matches")
    add("--minutes", type=int, default=60, help="of the long recording; 0 for none (default: %(default)s)")
    own = list(itertools.takewhile("--".__ne__, sys.argv[1:]))
    arguments, options = parser.parse_args(own), sys.argv[len(own) + 2 :]
    for folder in arguments.trained:
        if not any(folder.glob("*/model")):
            raise UserError(f"--trained {folder}: has no trained row; expected a folder such as exp/chime2")
    work = arguments.work.resolve()
    work.mkdir(parents=True)
    time_recipes(work, arguments.parts, options)
    if not {"python", "command-line"}.intersection(arguments.parts):
        return
    made = [folder for part in PARTS for folder in work.glob(f"{part}/exp/[!.]*")]
    cases = find_cases(work, [*made, *map(Path.resolve, arguments.trained)], arguments.only, 60 * arguments.minutes)
    inputs, size_names = cases[0][3], ("2 s", "Corpus", f"{arguments.minutes} minutes")
    unit = print_unit(inputs.corpus.iterdir(), inputs.seconds[inputs.corpus])
    if "python" in arguments.parts:
        time_python(cases, size_names, unit)
    if "command-line" in arguments.parts:
        time_command_line(cases, size_names, work / "out")


if __name__ == "__main__":
    run_main(main)
