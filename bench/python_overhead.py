#!/usr/bin/env python3
"""python_overhead.py EXECUTABLE DATABASE QUERIES RUN_COUNT [OPTION=VALUE...]

Prints the median wall and CPU times of a blastp search with the command, and with the installed
Python package: from opening the Searcher to closing it, with every row converted to an Alignment.
"""

import importlib
import os
import statistics
import subprocess
import sys
import time


def read_clocks() -> tuple[float, float]:
    """Returns the wall time, and the CPU time of this process and its terminated children."""
    return time.perf_counter(), sum(os.times()[:4])


def main(executable: str, database: str, queries: str, run_count: str, *options: str) -> None:
    scatterblast = importlib.import_module("scatterblast")
    keywords = dict(option.split("=") for option in options)
    command = [executable, "blastp", "-db", database, "-query", queries, "-outfmt", "6"]
    command += [f"-{option}" for option in options]
    command_times, python_times = [], []
    for _ in range(int(run_count)):
        start_times = read_clocks()
        report = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
        command_times.append([now - start for now, start in zip(read_clocks(), start_times)])
        start_times = read_clocks()
        with scatterblast.Searcher("blastp", db=database, **keywords) as searcher:
            row_count = sum(1 for _ in searcher.search(queries))
        python_times.append([now - start for now, start in zip(read_clocks(), start_times)])
        if row_count != report.count(b"\n"):
            sys.exit(f"Python returned {row_count} rows, unlike the command")
    for name, times in (("command", command_times), ("Python", python_times)):
        wall_time, cpu_time = map(statistics.median, zip(*times))
        print(f"{name}: {row_count} rows, wall {wall_time:.3f} s, CPU {cpu_time:.2f} s")


if __name__ == "__main__":
    main(*sys.argv[1:])
