#!/usr/bin/env python3
"""Compare three iterations of psiblast with BLAST+'s, on prot100 and sprot, and compare PSSMs.

The runs are those of run_benchmarks.py, in its DIRECTORY; BLAST+ runs every fifth query. All
reported pairs are compared, and those of each query's last iteration at E <= 1e-3. PSSMs are built
from the same alignment: a query's hits in scatterblast's first iteration. The exit status is 1 if a
threshold is violated.
"""

import subprocess
import sys
from pathlib import Path

import harness
import results
import summary_tables
import tools
from support import fasta
from support.psiblast_results import (
    MAX_EXTRA_PERCENT,
    MIN_EQUAL_PERCENT,
    MIN_FOUND_PERCENT,
    Iteration,
    build_msa,
    collect_final_pairs,
    collect_pairs,
    parse_iterations,
)
from workloads import PSIBLAST


def check_thresholds(
    label: str, expected: set[tuple[str, str]], actual: set[tuple[str, str]]
) -> bool:
    """Prints the percentages of found and extra pairs; returns whether both pass."""
    found, extra = (100 * len(p) / len(expected) for p in (actual & expected, actual - expected))
    print(f"Of BLAST+'s {len(expected)} {label}: {found:.2f}% found, {extra:.2f}% extra")
    return found >= MIN_FOUND_PERCENT and extra <= MAX_EXTRA_PERCENT


def parse_pssm_scores(table: str) -> list[str]:
    """Returns the scores in `table`, the text of an -out_ascii_pssm file."""
    rows = [line.split() for line in table.splitlines()]
    return [score for row in rows if row and row[0].isdigit() for score in row[2:22]]


def compare_pssm_scores(query: fasta.Record, rows: Iteration, executable: str) -> list[bool]:
    Path("sample.msa").write_text(build_msa(query[1], rows))
    fasta.write_fasta(Path("sample.fa"), [query])
    command = "psiblast -in_msa sample.msa -subject sample.fa -out_ascii_pssm sample.pssm".split()
    tables = []
    for arguments in command, [executable, *command]:
        subprocess.run(arguments, check=True, capture_output=True)
        tables.append(parse_pssm_scores(Path("sample.pssm").read_text()))
    return [expected == actual for expected, actual in zip(*tables, strict=True)]


def compare_runs(executable: str) -> bool:
    tools_by_name, runs = tools.create_tools(executable), []
    for tool in tools_by_name["blast"], tools_by_name["ours"]:
        result = results.load_or_run(PSIBLAST, tool)
        print(
            f"{tool.label}: {summary_tables.format_cpu_time(result)} s CPU, "
            f"{result.megabytes:.0f} MB"
        )
        runs.append(parse_iterations(results.get_path(PSIBLAST, tool, "out").read_text()))
    expected, actual = runs
    sample = list(fasta.read_fasta(Path(PSIBLAST.queries)))[:: PSIBLAST.step]
    actual = {query: actual[query] for query in expected}
    passed = [
        check_thresholds("pairs in all iterations", collect_pairs(expected), collect_pairs(actual)),
        check_thresholds(
            "last-iteration pairs at E <= 1e-3",
            collect_final_pairs(expected, expected),
            collect_final_pairs(actual, expected),
        ),
    ]
    equal = [
        same
        for q in sample
        for same in compare_pssm_scores(q, actual[q[0].split()[0]][0], executable)
    ]
    print(f"Of {len(equal)} PSSM scores: {equal.count(False)} differ")
    return all(passed) and 100 * sum(equal) >= MIN_EQUAL_PERCENT * len(equal)


def main() -> None:
    arguments = results.make_parser(__doc__).parse_args()
    harness.enter_directory(arguments.directory)
    sys.exit(0 if compare_runs(arguments.executable) else 1)


if __name__ == "__main__":
    main()
