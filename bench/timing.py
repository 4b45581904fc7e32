"""The time and memory of a whole process."""

import os
import resource
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Cost:
    cpu: float
    wall: float
    megabytes: float  # of the largest process


def get_children_cpu_time() -> float:
    """Returns the CPU seconds of all child processes that have been waited for."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run_once(command: Sequence[str], environment: dict[str, str]) -> Cost:
    with tempfile.NamedTemporaryFile("r") as peak, tempfile.TemporaryFile("w+") as messages:
        # A child of this script would start with the script's own peak memory.
        measured = ["time", "-f", "%M", "-o", peak.name, *command]
        start = time.perf_counter()
        process = subprocess.Popen(
            measured, stdin=subprocess.DEVNULL, stdout=messages, stderr=messages, env=environment
        )
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
        if status:
            messages.seek(0)
            sys.exit(f"{messages.read()[-2000:]}failed: {shlex.join(command)}")
        return Cost(usage.ru_utime + usage.ru_stime, wall, int(peak.read()) / 1024)


def measure_command(command: Sequence[str], **variables: str) -> Cost:
    """Runs `command`, on one thread by default. Repeats a short run and returns the fastest."""
    environment = {**os.environ, "OMP_NUM_THREADS": "1", **variables}
    costs: list[Cost] = []
    while sum(cost.wall for cost in costs) < 0.3 and len(costs) < 3:
        costs.append(run_once(command, environment))
    return min(costs, key=lambda cost: cost.wall)
