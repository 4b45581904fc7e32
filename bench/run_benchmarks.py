#!/usr/bin/env python3
"""Benchmark scatterblast against BLAST+, DIAMOND and MMseqs2: time, memory and hits found.

The inputs are built in DIRECTORY on first use. Each result is cached in DIRECTORY/results, and is
measured again only when its program or command changes. BLAST+'s time is linear in query letters,
so on the long cases it runs every n-th query, and its time is scaled by letter count. Agreement is
measured on those queries, unless DIRECTORY/references has a fuller result in CASE.tsv or
CASE.tsv.xz. The exit status is 1 if scatterblast violates a threshold, is slower than BLAST+, or
gives output that depends on threads, ranks or instruction set.
"""

import argparse
import fnmatch
import sys
from pathlib import Path

import harness
import results
import summary_tables
import tools
from support import compare
from workloads import GROUPS, Case

EQUIVALENT_TOOLS = ("ours", "avx2", "threads", "ranks")


def find_failures(case: Case, tools_by_name: summary_tables.ToolsByName) -> list[str]:
    cached = summary_tables.load_results(case, tools_by_name)
    if "ours" not in cached:
        return []
    scatterblast, counts = (
        cached["ours"],
        results.measure_agreement(case, tools_by_name["ours"], tools_by_name["blast"]),
    )
    failures = [
        f"violates the threshold {f}"
        for f in compare.find_violations(counts)
        if f in case.thresholds
    ]
    if "blast" in cached and scatterblast.cpu > cached["blast"].cpu:
        failures.append("is slower than BLAST+")
    for name in filter(cached.__contains__, EQUIVALENT_TOOLS):
        if (
            cached[name].version == scatterblast.version
            and cached[name].digest != scatterblast.digest
        ):
            failures.append(f"gives different output as {name}")
    return failures


def run_case(
    case: Case, tools_by_name: summary_tables.ToolsByName, arguments: argparse.Namespace
) -> bool:
    print(case.name, flush=True)
    for name in arguments.who or ["blast", "ours", *case.extra_tools]:
        tool = tools_by_name[name]
        result = results.load_or_run(case, tool, arguments.again, arguments.full)
        line = f"  {tool.label}: {summary_tables.format_cpu_time(result)} s CPU, "
        line += f"{summary_tables.format_number(result.wall)} s wall, {result.megabytes:.0f} MB"
        if not tool.is_sampled and (blast := results.load_cached(case, tools_by_name["blast"])):
            line += f", {summary_tables.format_ratio(blast.cpu, result.cpu)}"
        if not tool.is_sampled and (
            counts := results.measure_agreement(case, tool, tools_by_name["blast"])
        ):
            line += f", found {summary_tables.format_percentages(counts)}"
        print(line, flush=True)
    failures = find_failures(case, tools_by_name)
    for failure in failures:
        print(f"  FAILED: scatterblast {failure}")
    return not failures


def select_cases(patterns: list[str]) -> dict[str, list[Case]]:
    def is_selected(group: str, case: Case) -> bool:
        return any(p == group or fnmatch.fnmatch(case.name, p) for p in patterns)

    return {group: [c for c in cases if is_selected(group, c)] for group, cases in GROUPS.items()}


def parse_arguments() -> argparse.Namespace:
    parser = results.make_parser(__doc__)
    parser.epilog = "\n".join(f"{g}: {' '.join(c.name for c in GROUPS[g])}" for g in GROUPS)
    add, names = parser.add_argument, list(tools.create_tools(""))
    add("cases", nargs="*", default=["*"], help="groups, or patterns of the cases below")
    add("--who", nargs="+", choices=names, help="the tools to run, instead of each case's list")
    add("--ways", type=int, default=2, metavar="N", help="threads and ranks (default: 2)")
    add("--again", action="store_true", help="ignore cached results")
    add("--full", action="store_true", help="run BLAST+ on every query (takes a day)")
    add("--tables", action="store_true", help="run nothing; print the cached results as Markdown")
    add(
        "--plots",
        type=harness.make_absolute,
        metavar="DIR",
        help="with --tables: write plots to DIR",
    )
    arguments = parser.parse_intermixed_args()
    if arguments.ways < 2:
        parser.error("--ways must be 2 or more")
    for pattern in arguments.cases:
        if not any(select_cases([pattern]).values()):
            parser.error(f"no case matches {pattern}")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    groups = select_cases(arguments.cases)
    tools_by_name = tools.create_tools(arguments.executable, arguments.ways)
    harness.enter_directory(arguments.directory)
    if arguments.tables:
        summary_tables.print_all(groups, tools_by_name, arguments.plots and Path(arguments.plots))
        return
    passed = [
        run_case(case, tools_by_name, arguments) for cases in groups.values() for case in cases
    ]
    sys.exit(0 if all(passed) else 1)


if __name__ == "__main__":
    main()
