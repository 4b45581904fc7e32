#!/usr/bin/env python3
"""Final alignments computed and bytes merged, at 1, 8, 64 and 511 fragments.

The ranks are real processes that oversubscribe the cores, so only counts are reported. 511 ranks
require about 6 GB. The queries are those of prot100 with the most subjects, so every hit list is
truncated.
"""

import filecmp
from collections import Counter
from pathlib import Path

import harness
from support import fasta

FRAGMENTS = [1, 8, 64, 511]
QUERY_COUNT = 8
# Open MPI polls every 0.1 ms until all ranks have started, which starves those still starting.
TIMER_SLACK = ["sh", "-c", 'echo 30000000 >/proc/self/timerslack_ns; exec "$@"', "sh"]


def main() -> None:
    cache = harness.ResultCache("merging", __doc__)
    search = [
        harness.EXECUTABLE,
        "blastp",
        "-db",
        harness.build_sprot_database(1),
        "-outfmt",
        6,
        *harness.REPORT,
    ]
    if not Path("most_hits.faa").exists():
        harness.run_command(
            *search, "-query", "prot100.faa", "-max_target_seqs", 10**5, "-out", "out.tsv"
        )
        rows = Counter(line.split()[0] for line in Path("out.tsv").read_text().splitlines())
        records = list(fasta.read_fasta(Path("prot100.faa")))
        records.sort(key=lambda record: -rows[record[0].split()[0]])
        fasta.write_fasta(Path("most_hits.faa"), records[:QUERY_COUNT])

    def measure(fragments: int) -> harness.Metrics:
        out = f"merged{fragments}.tsv"
        options = ["-query", "most_hits.faa", "-fragments", fragments, "-out", out]
        launcher = [*harness.MPIRUN, "--mca", "mpi_yield_when_idle", 1, "--mca", "pml", "ob1"]
        harness.run_command(*launcher, "-np", fragments, *TIMER_SLACK, *search, *options)
        if not filecmp.cmp(out, "merged1.tsv", shallow=False):
            raise SystemExit(f"{fragments} fragments changed the output")
        sent, received = (
            harness.get_rank_values("merge_sent_bytes"),
            harness.get_rank_values("merge_received_bytes"),
        )
        return {
            "Final alignments": sum(harness.get_rank_values("final_alignments")),
            "kB merged, all ranks": sum(sent) / 1e3,
            "kB sent, busiest rank": max(sent) / 1e3,
            "kB received, busiest rank": max(received) / 1e3,
        }

    results = [cache.get(measure, fragments) for fragments in FRAGMENTS]
    table = [[name, *(f"{metrics[name]:,.0f}" for metrics in results)] for name in results[0]]
    harness.print_table(["Fragments", *FRAGMENTS], table)


if __name__ == "__main__":
    main()
