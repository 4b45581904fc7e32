#!/usr/bin/env python3
"""The wall-clock speedup of two threads, and of two ranks, over one thread. Requires idle cores."""

import os
import statistics
from pathlib import Path

import harness
import timing
import tools
from support import fasta
from workloads import GENOMES, SPROT, Case

MIN_SECONDS = 3  # a shorter case is repeated
MAX_REPETITIONS = 5


def create_top_case(task: str, queries: str, limit: int, step: int, preset: str = "full") -> Case:
    options = f"-sensitivity {preset}"
    return Case(task, queries, SPROT, f"top{limit}.{preset}", options, step, (), "1e-3", limit)


# Every step-th query is searched.
THREAD_CASES = [
    create_top_case("blastp", "proteome.faa", 25, 100),
    create_top_case("blastp", "uniprot5000.faa", 1, 25),
    create_top_case("blastp", "uniprot5000.faa", 25, 25, "medium"),
    create_top_case("blastp", "uniprot5000.faa", 25, 10, "low"),
    create_top_case("blastx", "reads100k.fna", 1, 50),
    create_top_case("blastx", "reads100k.fna", 1, 50, "medium"),
    create_top_case("blastx", "reads100k.fna", 1, 20, "low"),
    Case("blastp", "prot500.faa", SPROT, step=10),
    Case("blastx", "est1168.fna", SPROT, step=10),
    Case("blastp", "prot1.faa", SPROT),
    Case("tblastn", "prot400.faa", "g27.fna", evalue="1e-5"),
    Case("blastn", "sjm180_genes.fna", GENOMES),
    Case("blastn", "sjm180_contigs.fna", GENOMES, step=4),
    Case("megablast", "sjm180_genes.fna", GENOMES),
    Case("megablast", "sjm180_contigs.fna", GENOMES),
    Case("tblastx", "sjm180_300k.fna", "g27_300k.fna"),
]
RANK_CASES = [
    Case("megablast", "contigs.fna", GENOMES),
    Case("blastn", "chromosome.fna", "contigs.fna"),
    Case("megablast", "chromosome.fna", "contigs.fna"),
]
CASES = {case.name: case for case in [*THREAD_CASES, *RANK_CASES]}


def build_command(case: Case) -> list[str]:
    if case.step > 1:
        records = list(fasta.read_fasta(Path(case.queries)))
        fasta.write_fasta(Path("speedup.fa"), records[:: case.step])
    queries, executable = "speedup.fa" if case.step > 1 else case.queries, str(harness.EXECUTABLE)
    return [executable, *tools.build_blast_command(case, queries, "speedup.out", executable)]


def measure_speedup(name: str, mode: str) -> harness.Metrics:
    """Alternates between the two runs, so that a drift in the machine's speed affects both."""
    search = build_command(CASES[name])
    serial_command = [*search, "-num_threads", "1"]
    parallel_command = (
        [*search, "-num_threads", "2"]
        if mode == "threads"
        else ["mpirun", "--allow-run-as-root", "-np", "2", *serial_command]
    )
    environment = {**os.environ, "OMP_WAIT_POLICY": "passive"}  # an idle thread uses no CPU time
    pairs: list[list[timing.Cost]] = []
    while len(pairs) < MAX_REPETITIONS and sum(one.wall for one, _ in pairs) < MIN_SECONDS:
        pairs.append([timing.run_once(c, environment) for c in (serial_command, parallel_command)])
    return {
        "seconds": statistics.median(one.wall for one, _ in pairs),
        "speedup": statistics.median(one.wall / two.wall for one, two in pairs),
        "serial": statistics.median(2 * two.wall / two.cpu - 1 for _, two in pairs),
    }


def print_speedups(cache: harness.ResultCache, cases: list[Case], mode: str) -> None:
    rows = []
    for case in cases:
        run = cache.get(measure_speedup, case.name, mode)
        sample = f"1 in {case.step}" if case.step > 1 else "all"
        cells = f"{run['seconds']:.2f}", f"{run['speedup']:.2f}x", f"{100 * run['serial']:.1f}"
        rows.append([f"`{case.name}`", sample, *cells])
    harness.print_table(["Case", "Queries", "1 thread, s", f"2 {mode}", "Serial, %"], rows)


def main() -> None:
    cache = harness.ResultCache("parallel_speedup", __doc__)
    print_speedups(cache, THREAD_CASES, "threads")
    print_speedups(cache, RANK_CASES, "ranks")


if __name__ == "__main__":
    main()
