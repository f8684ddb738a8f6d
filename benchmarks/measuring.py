"""What the benchmarks share: running a command under measurement, the unit, and Markdown tables. Linux only."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

RECIPE = Path(__file__).resolve().parent.parent

# A child's peak memory starts at its parent's, so the measuring is left to a small process in between.
_GO_BETWEEN = """
import resource, subprocess, sys, time
started = time.perf_counter()
child = subprocess.Popen(["sh", "-c", 'echo $$ >&2; exec "$@"', "sh", *sys.argv[1:]])
child.wait()
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(f"\\n{time.perf_counter() - started} {usage.ru_utime + usage.ru_stime} {usage.ru_maxrss / 1024}", file=sys.stderr)
sys.exit(child.returncode)
"""


class Usage(NamedTuple):
    wall_s: float
    processor_s: float
    peak_mb: float  # of the largest process
    output: str


def measure(command, on_message=lambda line, pid: None):
    """Run a command to its end. `on_message` gets each line of its stderr as it comes, and its process id."""
    argv, messages = list(map(str, command)), []
    with tempfile.TemporaryFile("w+") as output:
        go_between = [sys.executable, "-c", _GO_BETWEEN, *argv]
        with subprocess.Popen(go_between, stdout=output, stderr=subprocess.PIPE, text=True) as process:
            pid = int(process.stderr.readline())
            for line in process.stderr:
                messages.append(line)
                on_message(line, pid)
        if process.returncode:
            sys.exit(f"failed: {' '.join(argv)}\n{''.join(messages[-30:-1]).rstrip()}")
        output.seek(0)
        return Usage(*map(float, messages[-1].split()), output.read())


def finished_children_s(pid):
    """The processor time of all that a running process has started and waited for."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")


def disk_mb(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6


def print_unit(paths, seconds):
    """Print and return the speed of Kaldi's compute-mfcc-feats on these files, in times real time."""
    with tempfile.NamedTemporaryFile("w") as scp:
        scp.writelines(f"{number} {path}\n" for number, path in enumerate(paths))
        scp.flush()
        command = ["compute-mfcc-feats", f"--config={RECIPE}/conf/mfcc.conf", "--channel=0", f"scp:{scp.name}"]
        unit = seconds / min(measure([*command, "ark:/dev/null"]).processor_s for _ in range(3))
    print(f"\nThe unit, Kaldi's compute-mfcc-feats on the same audio: {unit:.0f} times real time.", flush=True)
    return unit


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*cells):
    print()
    print_row(*cells)
    print_row("---", *["--:"] * (len(cells) - 1))
