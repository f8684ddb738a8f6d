"""The progress bar."""

from threading import RLock

from tqdm import tqdm

__all__ = ["tqdm"]

# Its own lock is a semaphore, which starts a helper process that warns of a leak whenever a run is killed.
tqdm.set_lock(RLock())
