#!/usr/bin/env python3
"""The time that a search loses when one of four ranks is killed, under Open MPI 5's ULFM.

Requires the build that `make launcher-test` makes, and at most three cores: the surviving ranks
then use the dead rank's CPU time, so only the detection and the repeated work add to the run.
"""

import filecmp
import os

import harness
import timing

BUILD = harness.ROOT / "build-openmpi"
KILL_FRACTIONS = [0.4, 0.6, 0.8]  # of the time of an intact run


def time_search(output_path: str, *last_rank_prefix: str) -> float:
    search = [str(BUILD / "scatterblast"), "blastp", "-query", "prot500.faa", "-groups", "4"]
    search += ["-db", harness.build_sprot_database(200), "-num_threads", "1", "-out", output_path]
    launcher = [str(BUILD / "prefix/bin/mpirun"), *harness.MPIRUN[1:], "--with-ft", "ulfm"]
    launcher += ["--mca", "btl", "self,sm"]
    command = [*launcher, "-np", "3", *search, ":", "-np", "1", *last_rank_prefix, *search]
    return timing.run_once(command, dict(os.environ)).wall


def measure_loss(kill_fraction: float) -> harness.Metrics:
    intact = time_search("intact.out")
    killed = time_search("killed.out", "timeout", "-s", "KILL", f"{kill_fraction * intact:.3f}")
    assert filecmp.cmp("intact.out", "killed.out", shallow=False)
    return {"intact": intact, "killed": killed}


def main() -> None:
    cache = harness.ResultCache("lost_rank", __doc__)
    rows = []
    for fraction in KILL_FRACTIONS:
        run = cache.get(measure_loss, fraction)
        seconds = run["intact"], run["killed"], run["killed"] - run["intact"]
        rows.append([f"{fraction:.0%}", *(f"{value:.2f}" for value in seconds)])
    harness.print_table(["Killed at", "Intact, s", "With the kill, s", "Lost, s"], rows)


if __name__ == "__main__":
    main()
