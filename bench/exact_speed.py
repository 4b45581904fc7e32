#!/usr/bin/env python3
"""Compare blastp -exact with other Smith-Waterman programs: whole process, one thread.

Short, medium and long queries of prot500 are searched in a sample of Swiss-Prot. Speeds are in 1e9
cells per CPU second. The peers are Debian's diamond-aligner, parasail and fasta3, each with the
cheapest options that score every pair; scatterblast runs with its defaults.
"""

from pathlib import Path

import harness
import timing
import tools
from support import fasta
from workloads import S20M, Case

MIN_LETTER_COUNT = 2500  # in each set of queries
LENGTHS = {"short": range(100), "medium": range(250, 500), "long": range(2000, 10**6)}
SCATTERBLAST = '"$0" blastp -exact -query queries.faa -db db/s20m -outfmt 6'
COMMANDS = {
    "scatterblast, AVX-512": f"SCATTERBLAST_ISA=avx512 {SCATTERBLAST}",
    "scatterblast, AVX2": f"SCATTERBLAST_ISA=avx2 {SCATTERBLAST}",
    "diamond --swipe": "diamond blastp --swipe -q queries.faa -d db/s20m.dmnd -p 1 -e 10 -k 500"
    " --masking 0 --comp-based-stats 0 --quiet",
    "parasail": "parasail_aligner -a sw_striped_profile_sat -x -t 1 -o 12 -e 1 -q queries.faa"
    " -f s20m.faa -g /dev/null <&-",
    "ssearch36": "ssearch36 -q -p -T 1 -s BP62 -z -1 -d 0 -b 500 queries.faa s20m.faa",
}


def measure_cpu_seconds(command: str) -> float:
    """Returns the CPU time of the shell `command`, in which $0 is scatterblast."""
    return timing.measure_command(
        ["sh", "-c", f"{command} >/dev/null", str(harness.EXECUTABLE)]
    ).cpu


def write_queries(lengths: range) -> int:
    """Writes queries with `lengths` up to MIN_LETTER_COUNT; returns the letter count."""
    selected, total = [], 0
    for record in fasta.read_fasta(Path("prot500.faa")):
        if len(record[1]) in lengths and total < MIN_LETTER_COUNT:
            selected.append(record)
            total += len(record[1])
    fasta.write_fasta(Path("queries.faa"), selected)
    return total


def measure_speed(tool: str, queries: str) -> harness.Metrics:
    columns = sum(len(letters) for _, letters in fasta.read_fasta(Path("s20m.faa")))
    cells = columns * write_queries(LENGTHS[queries])
    return {"speed": cells / measure_cpu_seconds(COMMANDS[tool]) / 1e9}


def main() -> None:
    cache = harness.ResultCache("exact_speed", __doc__)
    case = Case("blastp", "queries.faa", S20M)
    tools.build_blast_database(case, str(harness.EXECUTABLE))
    tools.build_diamond_database(case)
    has_avx512 = "avx512_vbmi2" in Path("/proc/cpuinfo").read_text()
    rows = [
        [tool, *(f"{cache.get(measure_speed, tool, queries)['speed']:.1f}" for queries in LENGTHS)]
        for tool in COMMANDS
        if has_avx512 or "AVX-512" not in tool
    ]
    harness.print_table(["Program", *LENGTHS], rows)


if __name__ == "__main__":
    main()
