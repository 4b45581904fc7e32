#!/usr/bin/env python3
"""Time rpsblast and rpstblastn against BLAST+ on one thread, and compare their rows.

DATA has the inputs of make_data.py, and PROFILES is the directory of make_profiles.py. Each program
searches every n-th query, and its time is extrapolated to the whole file by length.
"""

import argparse
from pathlib import Path
from typing import NamedTuple

import harness
import timing
from support import compare, fasta


class Case(NamedTuple):
    program: str
    blast_executable: str
    queries: str
    blast_step: int
    step: int


CASES = (
    Case("rpsblast", "rpsblast+", "prot1.faa", 1, 1),
    Case("rpsblast", "rpsblast+", "proteome.faa", 166, 10),
    Case("rpstblastn", "rpstblastn", "est1168.fna", 20, 1),
)


def estimate_seconds(command: list[object], queries: Path, step: int, output: Path) -> float:
    """Runs `command` on every `step`-th record of `queries`, and scales its time to all."""
    records = list(fasta.read_fasta(queries))
    sample = output.with_suffix(".fa")
    fasta.write_fasta(sample, records[::step])
    options = ["-query", sample, "-outfmt", 6, "-out", output, "-num_threads", 1]
    seconds = timing.measure_command(list(map(str, command + options))).wall
    lengths = [len(letters) for _, letters in records]
    return seconds * sum(lengths) / sum(lengths[::step])


def measure_case(case: Case, data: Path, database: Path) -> list[object]:
    queries = data / case.queries
    expected, actual = (database.with_name(name) for name in ("expected.tsv", "actual.tsv"))
    blast: list[object] = [case.blast_executable, "-db", database]
    scatterblast: list[object] = [harness.EXECUTABLE, case.program, "-db", database]
    blast_seconds = estimate_seconds(blast, queries, case.blast_step, expected)
    seconds = estimate_seconds(scatterblast, queries, case.step, actual)
    estimate_seconds(scatterblast, queries, case.blast_step, actual)
    expected_table, table = (compare.read_table(str(path)) for path in (expected, actual))
    counts = compare.compare_tables(expected_table, table, 500, open_lists=False)
    violations = compare.find_violations(counts)
    expected_rows, rows = (set(path.read_text().splitlines()) for path in (expected, actual))
    return [
        f"{case.program} {case.queries}",
        f"{blast_seconds:.3f}",
        f"{seconds:.3f}",
        f"{blast_seconds / seconds:.1f}x",
        f"{len(expected_rows & rows)} of {len(expected_rows)}",
        len(rows - expected_rows),
        "; ".join(violations) or "none",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("profiles", type=Path)
    arguments = parser.parse_args()
    database = arguments.profiles / "db"
    if not any(arguments.profiles.glob("db*.rps")):
        listing = arguments.profiles / "profiles.list"
        harness.run_command(harness.EXECUTABLE, "makeprofiledb", "-in", listing, "-out", database)
    harness.print_table(
        ["Search", "BLAST+ (s)", "scatterblast (s)", "Speedup", "Same rows", "Extra", "Violations"],
        [measure_case(case, arguments.data, database) for case in CASES],
    )


if __name__ == "__main__":
    main()
