"""What a launcher runs: python -m binaural_asr.recipe.job QUEUE_FOLDER."""

import logging
import sys
from pathlib import Path

from binaural_asr.collector import collect_rarely
from binaural_asr.errors import UserError
from binaural_asr.recipe.work import run_job

if __name__ == "__main__":
    collect_rarely()
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%H:%M:%S")
    logging.getLogger("binaural_asr").setLevel(logging.DEBUG)
    try:
        run_job(Path(sys.argv[1]))
    except (UserError, OSError) as error:
        sys.exit(f"error: {error}")
