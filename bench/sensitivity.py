#!/usr/bin/env python3
"""Print each tool's CPU time and its recall by E-value band.

The true hits are the pairs that blastp -exact reports for prot100 in a sample of Swiss-Prot. Every
tool runs on one thread, with an E-value cutoff of 10. The exit status is 1 if scatterblast finds
fewer hits than BLAST+ in any band. The peers are Debian's ncbi-blast+, diamond-aligner and mmseqs2.
"""

import bisect
import sys

import harness
import plot
import results
import tools
from support import compare
from workloads import S20M, Case

BANDS = [1e-10, 1e-3, 1, 10]  # upper bounds
CASE = Case("blastp", "prot100.faa", S20M)
NAMES = ["exact", "ours", "blast", "diamond-ultra", "mmseqs"]

Pairs = dict[tuple[str, str], float]


def read_pairs(tool: tools.Tool) -> Pairs:
    table = compare.read_table(str(results.get_path(CASE, tool, "out")))
    return {(q, s): compare.get_best_evalue(rows) for q in table for s, rows in table[q].items()}


def count_by_band(truth: Pairs, found: Pairs) -> list[int]:
    bands = [bisect.bisect_left(BANDS, evalue) for pair, evalue in truth.items() if pair in found]
    return [bands.count(band) for band in range(len(BANDS))]


def main() -> None:
    arguments = results.make_parser(__doc__).parse_args()
    tools_by_name = tools.create_tools(arguments.executable)
    harness.enter_directory(arguments.directory)
    seconds = {name: results.load_or_run(CASE, tools_by_name[name]).cpu for name in NAMES}
    truth = read_pairs(tools_by_name["exact"])
    counts = {name: count_by_band(truth, read_pairs(tools_by_name[name])) for name in NAMES}
    rows, series = [], {}
    for name, band_counts in counts.items():
        percentages = (f"{100 * n / total:.2f}" for n, total in zip(band_counts, counts["exact"]))
        rows.append([tools_by_name[name].label, f"{seconds[name]:.1f}", *percentages])
        series[tools_by_name[name].label] = [(100 * sum(band_counts) / len(truth), seconds[name])]
    header = [f"E up to {end:g} ({total:,} hits)" for end, total in zip(BANDS, counts["exact"])]
    harness.print_table(["Program", "CPU seconds", *header], rows)
    axes = ("Recall of the -exact result, %", "CPU seconds")
    plot.draw_percentages(harness.PLOTS / "sensitivity.svg", "CPU time versus recall", axes, series)
    sys.exit(any(actual < expected for actual, expected in zip(counts["ours"], counts["blast"])))


if __name__ == "__main__":
    main()
