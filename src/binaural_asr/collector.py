"""Python's garbage collector, set for a process of our own; a library user's is left alone."""

import atexit
import gc


def collect_rarely() -> None:
    """Searching the libraries' objects for cycles, as they load and again at the exit, is a fifth of a short run."""
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
