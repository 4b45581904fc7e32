"""Prints the cached benchmark results as Markdown tables, and draws their plots."""

import math
from collections.abc import Iterable, Mapping
from pathlib import Path

import harness
import plot
import results
from results import Result
from support import compare
from support.compare import Counts
from tools import Tool, get_version
from workloads import PEERS, PRESET_PEERS, PRESETS, Case

ToolsByName = Mapping[str, Tool]
SECONDS_PER_DAY = 86400


def format_number(value: float) -> str:
    """Formats `value` with three significant digits and at most three decimals."""
    return f"{value:,.{min(3, max(0, 2 - math.floor(math.log10(value))))}f}"


def format_ratio(slower: float, faster: float) -> str:
    return f"{slower / faster:.{2 if slower < 3 * faster else 1}f}x"


def format_percentages(counts: Counts, names: Iterable[str] = compare.EVALUE_BANDS) -> str:
    pairs = (counts.get(name) for name in names)
    return " / ".join(f"{round(100 * c[0] / c[1], 2):g}" if c else "-" for c in pairs)


def format_cpu_time(result: Result) -> str:
    return format_number(result.cpu) + (f" (1 in {result.step})" if result.step > 1 else "")


def load_results(case: Case, tools_by_name: ToolsByName) -> dict[str, Result]:
    found = {name: results.load_cached(case, tool) for name, tool in tools_by_name.items()}
    return {name: result for name, result in found.items() if result}


def print_against_blast(group: str, cases: Iterable[Case], tools_by_name: ToolsByName) -> None:
    rows = []
    for case in cases:
        cached = load_results(case, tools_by_name)
        if "ours" in cached and "blast" in cached:
            blast, scatterblast = cached["blast"], cached["ours"]
            counts = results.measure_agreement(case, tools_by_name["ours"], tools_by_name["blast"])
            avx2 = format_ratio(blast.cpu, cached["avx2"].cpu) if "avx2" in cached else ""
            speed = [
                format_cpu_time(blast),
                format_cpu_time(scatterblast),
                format_ratio(blast.cpu, scatterblast.cpu),
                avx2,
            ]
            memory = f"{blast.megabytes:,.0f} / {scatterblast.megabytes:,.0f}"
            rows.append(
                [
                    f"`{case.name}`",
                    *speed,
                    memory,
                    format_percentages(counts),
                    format_percentages(counts, ["same_row"]),
                ]
            )
    header = [
        "BLAST+ CPU s",
        "scatterblast CPU s",
        "Speedup",
        "Speedup with AVX2",
        "MB, BLAST+ / scatterblast",
        "Recall, %",
    ]
    if rows:
        harness.print_table([group.capitalize(), *header, "Identical rows, %"], rows)


def print_against_peers(case: Case, tools_by_name: ToolsByName, plots: Path | None) -> None:
    cached = load_results(case, tools_by_name)
    if not cached.keys() & set(PEERS):
        return
    queries = Path(case.queries).read_text().count(">")
    rows, series = [], {}
    for name in filter(cached.__contains__, ["blast", "ours", "avx2", *PEERS]):
        tool, result = tools_by_name[name], cached[name]
        all_lists, open_lists = (
            results.measure_agreement(case, tool, tools_by_name["blast"], o) for o in (False, True)
        )
        costs = [
            format_cpu_time(result),
            f"{round(SECONDS_PER_DAY * queries / result.cpu, -2):,.0f}",
        ]
        rows.append(
            [
                tool.label,
                *costs,
                f"{result.megabytes:,.0f}",
                format_percentages(all_lists),
                format_percentages(open_lists),
            ]
        )
        bands = [open_lists[band] for band in compare.EVALUE_BANDS if band in open_lists]
        if bands and not tool.variables:  # other instruction sets find the same hits
            found, total = map(sum, zip(*bands))
            series[tool.label] = [(100 * found / total, result.cpu)]
    header = ["CPU s", "Queries per day", "MB", "Recall, %", "Recall in untruncated lists, %"]
    harness.print_table([f"`{case.name}`", *header], rows)
    if plots and series:
        axes = ("Recall in untruncated hit lists, %", "CPU seconds")
        plot.draw_percentages(plots / f"{case.name}.svg", case.name, axes, series)


def print_against_full_sensitivity(
    case: Case, tools_by_name: ToolsByName, plots: Path | None
) -> None:
    """Takes scatterblast's default as the reference, because BLAST+ needs hours for these cases."""
    cached = load_results(case, tools_by_name)
    if "ours" not in cached:
        return

    def read_pairs(name: str) -> set[tuple[str, str]]:
        table = compare.read_table(str(results.get_path(case, tools_by_name[name], "out")))
        return {(query, subject) for query in table for subject in list(table[query])[: case.limit]}

    expected = read_pairs("ours")
    rows, series = [], {}
    for name in filter(cached.__contains__, ["ours", *PRESETS, "diamond-very", *PRESET_PEERS]):
        label, result, pairs = tools_by_name[name].label, cached[name], read_pairs(name)
        recall = 100 * len(pairs & expected) / len(expected)
        query_count = len({query for query, _ in pairs})
        costs = format_cpu_time(result), f"{result.megabytes:,.0f}"
        rows.append([label, *costs, f"{query_count:,}", f"{recall:.1f}"])
        series[label] = [(recall, result.cpu)]
    harness.print_table([f"`{case.name}`", "CPU s", "MB", "Queries with a hit", "Recall, %"], rows)
    if plots and cached.keys() & set(PRESETS):
        axes = ("Recall of the default's pairs, %", "CPU seconds")
        plot.draw_percentages(plots / f"{case.name}.svg", case.name, axes, series)


def build_scaling_row(case: Case, cached: Mapping[str, Result], worker_count: int) -> list[str]:
    one, threads = cached["ours"], cached["threads"]
    # While one thread works alone, the others are idle.
    serial = max(0, worker_count * threads.wall - threads.cpu) / (worker_count - 1) / threads.cpu
    row = [f"`{case.name}`", format_ratio(one.wall, threads.wall), f"{100 * serial:.1f}"]
    row.append(format_ratio(one.wall, cached["ranks"].wall) if "ranks" in cached else "")
    row.append(f"{threads.megabytes:,.0f}")
    if blast := cached.get("blast-threads"):
        mode = f" ({blast.command[-1]})" if "-mt_mode" in blast.command else ""
        return [*row, format_number(blast.wall) + mode, format_ratio(blast.wall, threads.wall)]
    return [*row, "", ""]


def print_scaling(cases: Iterable[Case], tools_by_name: ToolsByName) -> None:
    worker_count = tools_by_name["threads"].threads
    case_results = ((case, load_results(case, tools_by_name)) for case in cases)
    rows = [
        build_scaling_row(c, cached, worker_count)
        for c, cached in case_results
        if {"ours", "threads"} <= set(cached)
    ]
    header = [
        "Case",
        f"{worker_count} threads",
        "Serial, %",
        f"{worker_count} ranks",
        "MB with threads",
    ]
    if rows:
        harness.print_table(
            [*header, f"BLAST+ on {worker_count} threads, s (`-mt_mode`)", "Speedup"], rows
        )


def print_versions(cases: Iterable[Case], tools_by_name: ToolsByName) -> None:
    versions, stale = set(), []
    for case in cases:
        for name, result in load_results(case, tools_by_name).items():
            tool = tools_by_name[name]
            if tool.program != tools_by_name["ours"].program:
                versions.add(f"{tool.label.split()[0].rstrip(',')} {result.version}")
            elif result.version != get_version(tool.program):
                stale.append(f"{case.name} ({name})")
    print(f"Peers: {', '.join(sorted(versions))}.")
    if stale:
        print(f"Results from another build of scatterblast: {', '.join(stale)}.")


def print_all(
    groups: Mapping[str, list[Case]], tools_by_name: ToolsByName, plots: Path | None
) -> None:
    cases = [case for group in groups.values() for case in group]
    for name, group in groups.items():
        print_against_blast(name, group, tools_by_name)
    for name, group in groups.items():
        print_table = print_against_full_sensitivity if name == "best" else print_against_peers
        for case in group:
            print_table(case, tools_by_name, plots)
    print_scaling(cases, tools_by_name)
    print_versions(cases, tools_by_name)
