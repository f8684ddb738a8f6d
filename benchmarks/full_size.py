#!/usr/bin/env python3
"""Time the rows of chime2 on corpora of the challenge's shape, made of links to one talker's files.

Source path.sh first. 34 talkers have 17,000 training sentences, 7,200 evaluation files and 7 hours of noise, and fewer
talkers have their share. The accuracies mean nothing.
"""

import argparse
import heapq
import itertools
import os
import re
import shutil
import time
from collections import defaultdict
from pathlib import Path

from measuring import RECIPE, disk_mb, finished_children_s, measure, print_header, print_row, print_unit

from binaural_asr.arrays import RATE
from binaural_asr.cli.entry import run_main
from binaural_asr.corpora.chime import EVALUATION_SENTENCES, TALKERS, TRAIN_SENTENCES
from binaural_asr.corpora.layouts import CHIME_DRY, chime_root
from binaural_asr.errors import UserError
from binaural_asr.io.audio import find_audio, probe_audio

NOISE_S = 7 * 3600
CLUSTER_JOBS = 34


def link(source, target):
    """Files are linked one by one, so that every copy has a path of its own, as in a real corpus."""
    target.parent.mkdir(parents=True, exist_ok=True)
    target.symlink_to(source.resolve())


def sentence_files(folder, needed):
    """By the sentence's code."""
    paths = find_audio(folder)
    files = {path.stem.rpartition("_")[2]: path for path in paths}
    if not needed <= len(files) == len(paths):
        raise UserError(f"{folder}: expected at least {needed} sentences of one talker")
    return list(files.items())


def build_corpus(source, noise, talkers, out):
    """The speech goes to out/speech, and the noise to out/noise."""
    dry = [CHIME_DRY] if (source / CHIME_DRY).is_dir() else []
    for training_set in "train/reverberated", "train/isolated", *dry:
        sentences = sentence_files(source / training_set, TRAIN_SENTENCES)[:TRAIN_SENTENCES]
        for talker, (code, path) in itertools.product(range(1, talkers + 1), sentences):
            link(path, out / f"speech/{training_set}/id{talker}/{code}.wav")
    for part, (snr_db, count) in itertools.product(("devel", "test"), EVALUATION_SENTENCES.items()):
        folder = Path(part, "isolated", f"{snr_db.replace('-', 'm')}dB")
        sentences = sentence_files(source / folder, -(-count // TALKERS))
        for number in range(round(count * talkers / TALKERS)):
            code, path = sentences[number % len(sentences)]
            link(path, out / "speech" / folder / f"s{number * TALKERS // count % talkers + 1}_{code}.wav")
    if not (recordings := find_audio(noise)):
        raise UserError(f"{noise}: holds no audio")
    seconds = 0
    for number, path in enumerate(itertools.cycle(recordings)):
        link(path, out / f"noise/{number}{path.suffix}")
        if (seconds := seconds + probe_audio(path).samples / RATE) >= NOISE_S * talkers / TALKERS:
            break


def part_times_s(logs, stage):
    """For each wave of a stage, the times of each job's parts."""
    waves = defaultdict(list)
    for log in sorted(logs.glob(f"stage{stage}.*.log")):
        times_s = re.findall(r"Done in ([\d.]+) s", log.read_text())
        waves[log.name.split(".")[1]].append(list(map(float, times_s)))
    return list(waves.values())


def queue_s(times_s, jobs):
    """How long a queue of parts takes if each goes to the first job that is free."""
    ends = [0.0] * jobs
    for time_s in times_s:
        heapq.heapreplace(ends, ends[0] + time_s)
    return max(ends)


class StageTable:
    """Prints a stage's line when run.sh announces the next."""

    def __init__(self, logs):
        self.logs, self.started = logs, time.perf_counter()
        self.stage, self.wall_s, self.processor_s, self.cluster_s = "planning", 0, 0, 0

    def on_message(self, line, pid):
        if line.startswith("Stage "):
            self.end_stage(time.perf_counter() - self.started, finished_children_s(pid))
            self.stage = line.removeprefix("Stage ").strip()

    def end_stage(self, wall_s, processor_s):
        """The times are since the start of the run."""
        waves = part_times_s(self.logs, self.stage.partition(":")[0])
        queues = [list(itertools.chain(*jobs)) for jobs in waves]
        serial_s = max(wall_s - self.wall_s - sum(max(map(sum, jobs)) for jobs in waves), 0)
        cluster_s = serial_s + sum(queue_s(queue, CLUSTER_JOBS) for queue in queues)
        longest_s = max(itertools.chain([0], *queues))
        times_s = wall_s - self.wall_s, processor_s - self.processor_s, serial_s, longest_s, cluster_s
        print_row(self.stage, *(f"{time_s:.1f}" for time_s in times_s), sum(map(len, queues)))
        self.wall_s, self.processor_s, self.cluster_s = wall_s, processor_s, self.cluster_s + cluster_s


def time_run(corpus, work, systems, jobs, label):
    """Returns the wall time."""
    columns = "Wall, s", "Processor, s", "Outside parts, s", "Longest part, s", f"Estimate for {CLUSTER_JOBS} jobs, s"
    print_header(label, *columns, "Parts")
    # Left free, even one job would run Kaldi's programs on a second core.
    command = ["taskset", "--cpu-list", ",".join(map(str, sorted(os.sched_getaffinity(0))[:jobs]))]
    command += [RECIPE / "run.sh", "--experiment", "chime2", "--work-dir", work, "--nj", jobs]
    command += ["--corpus", corpus / "speech", "--noise", corpus / "noise"]
    command += ["--systems", systems] if systems else []
    stages = StageTable(work / "exp/chime2/log")
    usage = measure(command, stages.on_message)
    stages.end_stage(usage.wall_s, usage.processor_s)
    print_row("All", f"{usage.wall_s:.1f}", f"{usage.processor_s:.1f}", "", "", f"{stages.cluster_s:.1f}", "")
    print(f"\nLargest process {usage.peak_mb:.0f} MB; disk {disk_mb(work):.0f} MB.", flush=True)
    print(f"A rerun with nothing changed takes {measure(command).wall_s:.1f} s.", flush=True)
    return usage.wall_s


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("work", type=Path, help="a new folder, which needs about 0.3 GB a talker")
    add("--corpus", type=Path, required=True, help="one talker in the CHiME-2 layout")
    add("--noise", type=Path, required=True, help="two-ear background recordings")
    add("--talkers", type=int, nargs="+", default=[1, 10, TALKERS], choices=range(1, TALKERS + 1), metavar="N")
    add("--nj", type=int, nargs="+", default=[2], metavar="N", help="numbers of jobs, each run held to as many cores")
    add("--systems", metavar="LIST", help="as for run.sh; without it, the paper's ten rows")
    add("--keep", action="store_true", help="keep each corpus and work directory")
    arguments = parser.parse_args()
    source, work = chime_root(arguments.corpus), arguments.work.resolve()
    work.mkdir(parents=True)
    sample = find_audio(source / "train/isolated")
    for talkers in dict.fromkeys(arguments.talkers):
        corpus, walls_s = work / f"corpus{talkers}", {}
        build_corpus(source, arguments.noise, talkers, corpus)
        print_unit(sample, sum(probe_audio(path).samples for path in sample) / RATE)
        for jobs in dict.fromkeys(arguments.nj):
            folder = work / f"talkers{talkers}-nj{jobs}"
            walls_s[jobs] = time_run(corpus, folder, arguments.systems, jobs, f"Talkers: {talkers}, jobs: {jobs}")
            if jobs != (first := arguments.nj[0]):
                print(f"--nj {jobs} is {walls_s[first] / walls_s[jobs]:.2f} times as fast as --nj {first}.", flush=True)
            if not arguments.keep:
                shutil.rmtree(folder)
        if not arguments.keep:
            shutil.rmtree(corpus)


if __name__ == "__main__":
    run_main(main)
