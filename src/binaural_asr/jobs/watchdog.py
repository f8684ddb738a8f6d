"""Keeping work from outliving the process that started it, even after `kill -9`."""

import os
import signal
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any


@contextmanager
def watchdog(rescue: str) -> Iterator[int]:
    """Run the shell line `rescue` if this process dies inside the block. Yields a new process group.

    The watchdog leads that group and waits on a pipe, which the kernel closes when this process dies.
    """
    with subprocess.Popen(
        ["sh", "-c", f"trap '' HUP INT TERM; read -r _; {rescue}"],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        process_group=0,
    ) as process:
        try:
            yield process.pid
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)


class Children:
    """Processes in a watchdog's group."""

    def __init__(self, group: int) -> None:
        self.group = group
        self.started: list[subprocess.Popen[bytes]] = []

    def start(self, argv: Sequence[str], **options: Any) -> subprocess.Popen[bytes]:
        self.started.append(subprocess.Popen(argv, stdin=subprocess.DEVNULL, process_group=self.group, **options))
        return self.started[-1]


@contextmanager
def supervised(grace_s: int) -> Iterator[Children]:
    """However the block or this process ends, its children and theirs get SIGTERM, and SIGKILL after `grace_s`."""
    with watchdog(f"kill -TERM 0; sleep {grace_s}; kill -KILL 0") as group:
        children = Children(group)
        try:
            yield children
        finally:
            os.killpg(group, signal.SIGTERM)
            deadline = time.monotonic() + grace_s
            for child in children.started:
                with suppress(subprocess.TimeoutExpired):
                    child.wait(max(deadline - time.monotonic(), 0))
