#!/usr/bin/env python3
"""Dynamic against static scheduling on two groups, of which one is three times slower.

The slow group is stopped for 20 ms in every 30. The ideal time is that of one process divided by
the groups' combined speed, 4/3. Each time is the median of three runs. Requires two idle cores.
"""

import filecmp
import os
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import harness

PERIOD = 0.03
REPEAT_COUNT = 3


def throttle_process(pid: int, job: "subprocess.Popen[bytes]") -> None:
    start = time.monotonic()
    with suppress(ProcessLookupError):
        while job.poll() is None:
            for fraction, signal_number in (1 / 3, signal.SIGSTOP), (1, signal.SIGCONT):
                time.sleep(max(start + fraction * PERIOD - time.monotonic(), 0))
                os.kill(pid, signal_number)
            start += PERIOD


def main() -> None:
    cache = harness.ResultCache("scheduling", __doc__)
    search = [
        str(harness.EXECUTABLE),
        "blastp",
        "-query",
        "proteome.faa",
        "-db",
        harness.build_sprot_database(1000),
    ]
    search += ["-dbsize", "850000000", "-outfmt", "6", *harness.REPORT]

    def measure(schedule: str, _repeat: int) -> harness.Metrics:
        if schedule == "serial":
            harness.run_command(*search, "-out", "serial.tsv")
        else:
            rank = [*search, "-groups", "2", "-schedule", schedule, "-out", "out.tsv"]
            slow_rank = ["sh", "-c", 'echo $$; exec "$@"', "sh", *rank]
            command = [*harness.MPIRUN, "-np", "1", *rank, ":", "-np", "1", *slow_rank]
            with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as job:
                assert job.stdout
                throttle_process(int(job.stdout.readline()), job)
            if job.returncode or not filecmp.cmp("serial.tsv", "out.tsv", shallow=False):
                raise SystemExit(f"-schedule {schedule} failed, or changed the output")
            Path("out.tsv").unlink()
        letters = harness.get_rank_values("query_letters")
        return {
            "seconds": max(harness.get_rank_values("total")),
            "fraction": letters[-1] / sum(letters),
        }

    def measure_median(schedule: str) -> harness.Metrics:
        runs = [cache.get(measure, schedule, repeat) for repeat in range(REPEAT_COUNT)]
        return sorted(runs, key=lambda run: run["seconds"])[REPEAT_COUNT // 2]

    ideal = measure_median("serial")["seconds"] * 3 / 4
    rows = [["ideal", f"{ideal:.1f}", "1", "25%"]]
    for schedule in "dynamic", "static":
        seconds, fraction = measure_median(schedule).values()
        rows.append([schedule, f"{seconds:.1f}", f"{seconds / ideal:.2f}", f"{fraction:.0%}"])
    harness.print_table(["Schedule", "Seconds", "Ratio to ideal", "Slow group's fraction"], rows)


if __name__ == "__main__":
    main()
