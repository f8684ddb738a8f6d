"""Running run.sh as a user does."""

import csv
import subprocess

TINY = """\
extends: demo
corpus: {voices: 2, train_sentences: 40, evaluation_sentences: 10, snrs_db: [0, 9],
         train_noise_minutes: 0.5, evaluation_noise_minutes: 0.3}
front_ends:
  bp: {histogram_bins: 20}
  bfup: {write_variances: true}
models:
  htk: {gaussians: 2, adaptation_iterations: 1}
"""


class Recipe:
    def __init__(self, root, work, experiment):
        self.root, self.work = root, work
        self.file, self.exp, self.data = work / "tiny.yaml", work / "exp/tiny", work / "data/tiny"
        work.mkdir(exist_ok=True)
        self.file.write_text(experiment)

    def command(self, *options):
        return [self.root / "run.sh", "--experiment", self.file, "--work-dir", self.work, *map(str, options)]

    def run(self, *options, status=0, **popen):
        done = subprocess.run(self.command(*options), capture_output=True, text=True, **popen)
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        return done

    def fail(self, *options, **popen):
        return self.run(*options, status=1, **popen).stderr

    def stages_run(self, *options):
        lines = self.run(*options).stderr.splitlines()
        return [int(line[6]) for line in lines if line.startswith("Stage ")]

    def counts(self):
        with (self.exp / "results/accuracy.csv").open(encoding="utf-8-sig") as file:
            return list(csv.DictReader(file))

    def accuracy(self, system, set_name="devel"):
        rows = [row for row in self.counts() if (row["system"], row["set"]) == (system, set_name)]
        return sum(100 * int(row["correct"]) / int(row["keywords"]) for row in rows) / len(rows)

    def posteriors(self, system):
        """Far more sensitive than the table."""
        return (self.exp / system / "decode_test/posteriors").read_text()


def cli(*arguments, status=0, **popen):
    done = subprocess.run(["binaural-asr", *map(str, arguments)], capture_output=True, text=True, **popen)
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done.stdout if status == 0 else done.stderr
