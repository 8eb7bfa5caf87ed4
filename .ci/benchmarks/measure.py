"""Runs a command, and prints its time and peak memory as one row.

Usage: measure.py LABEL COMMAND...
"""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    peak_mb: float


def measure(command: list[str], codes: tuple[int, ...] = (0, 1)) -> Cost:
    """Runs a command with its output thrown away, and stops unless it exits with one of the codes."""
    with tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in codes:
            errors.seek(0)
            sys.exit(f"{' '.join(command)} exited {process.returncode}\n{errors.read(2000).decode(errors='replace')}")
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Cost(wall, usage.ru_utime + usage.ru_stime, peak_bytes / 1e6)


if __name__ == "__main__":
    cost = measure(sys.argv[2:])
    print(f"{sys.argv[1]:<44}{cost.wall:7.2f} s wall{cost.cpu:8.2f} s CPU{cost.peak_mb:7.0f} MB")
