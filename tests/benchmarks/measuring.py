"""Timing a function or a whole process."""

import subprocess
import time
from contextlib import suppress
from pathlib import Path

import psutil
import torch

from dementia_kit.models.devices import resolve

SHARED = Path(__file__).parents[3] / "shared"
DEVICE = resolve("auto")


def row(*cells):
    print("|", " | ".join(f"{cell:,.4g}" if isinstance(cell, float) else str(cell) for cell in cells), "|", flush=True)


def seconds(work, repeats=1):
    """The quickest of some calls."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        torch.get_device_module(DEVICE).synchronize()
        times.append(time.perf_counter() - start)
    return min(times)


def process(*words, folder=None, repeats=1):
    """The quickest run's seconds, and its peak memory in MiB summed over the process and its workers."""
    runs = []
    for _ in range(repeats):
        start, peak = time.perf_counter(), 0
        child = psutil.Popen(list(map(str, words)), cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        while child.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(one.memory_info().rss for one in [child, *child.children(recursive=True)]))
            time.sleep(min(0.2, 0.005 + (time.perf_counter() - start) / 100))
        if child.returncode:
            raise SystemExit(f"{words} exited with {child.returncode}")
        runs.append((time.perf_counter() - start, peak // 2**20))
    return min(runs)
