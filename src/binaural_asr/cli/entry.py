"""How every command and script ends."""

import io
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

from binaural_asr.collector import collect_rarely
from binaural_asr.errors import UserError


def run_main(main: Callable[[], object]) -> NoReturn:
    """Call `main` and exit. A fault that the user can mend gives one message and status 1, with no traceback."""
    collect_rarely()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")  # Like our files, in any locale.
    try:
        main()
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python would complain again when it flushes on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except (UserError, OSError) as error:
        sys.exit(f"{Path(sys.argv[0]).name}: error: {error}")
    except KeyboardInterrupt:
        print(f"{Path(sys.argv[0]).name}: interrupted", file=sys.stderr)
        sys.exit(130)
    sys.exit(0)
