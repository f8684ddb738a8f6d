#!/usr/bin/env python3
"""Run tasks on this machine, like Kaldi's run.pl but with pipefail.

  --max-jobs-run N              tasks at once (default: one a core)
  --num-threads N               threads for each task (default: 1)
  --pick all|failed|incomplete  which tasks to run again, going by their old logs

Other options are ignored, so that one call suits every launcher.
"""

import sys

from binaural_asr.jobs.call import launch
from binaural_asr.jobs.local import run_locally

if __name__ == "__main__":
    sys.exit(launch(run_locally, __doc__))
