#!/usr/bin/env python3
"""Run tasks as a Slurm job array, like Kaldi's slurm.pl but with pipefail.

  --config FILE     how options become sbatch flags (default: conf/slurm.conf)
  --mem 2G          memory for each CPU
  --time 1:00:00    time limit for each task
  --num-threads N   CPUs for each task
  --gpu N           GPUs for each task
  --max-jobs-run N  tasks at once

An option with one dash, such as -p PARTITION, goes straight to sbatch.
"""

import sys

from binaural_asr.jobs.call import launch
from binaural_asr.jobs.slurm import run_on_slurm

if __name__ == "__main__":
    sys.exit(launch(run_on_slurm, __doc__))
