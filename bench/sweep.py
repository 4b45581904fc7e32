#!/usr/bin/env python3
"""Time every program against BLAST+ over database sizes, query counts and E-values.

Prints one table of speedups for each program and E-value, then the cells under MIN_SPEEDUP, those
that violate an agreement threshold, and those that take longer than a larger job. The exit status
is 1 if there are any. A cell is skipped if BLAST+ is expected to need more than --max-seconds for
it. Results are cached as by run_benchmarks.py.
"""

import itertools
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import harness
import make_data
import results
import summary_tables
import tools
from support import compare, fasta
from workloads import GENOMES, PAIR_THRESHOLDS, SPROT, THRESHOLDS, Case

DATABASE_SIZES = [factor * 10**exponent for exponent in range(4, 9) for factor in (1, 3)]
QUERY_COUNTS = [1, 10, 100, 1000, 10_000]
EVALUES = ["10", "1e-5"]
MIN_SPEEDUP = 2
NOISE_FACTOR, NOISE_SECONDS = 1.3, 0.01  # by which a smaller job may appear slower

# The sources of each task's queries and databases.
TASKS = {
    "blastp": ("trembl.faa", SPROT),
    "blastx": ("est28014.fna", SPROT),
    "psiblast": ("trembl.faa", SPROT),
    "tblastn": ("trembl.faa", GENOMES),
    "tblastx": ("genes10000.fna", GENOMES),
    "blastn": ("genes10000.fna", GENOMES),
    "megablast": ("genes10000.fna", GENOMES),
}
Cell = tuple[int, int]  # database letters, queries


def take_letters(records: Iterable[fasta.Record], letter_count: int) -> Iterator[fasta.Record]:
    for title, letters in records:
        if letter_count <= 0:
            return
        yield title, letters[:letter_count]
        letter_count -= len(letters)


def write_database(source: str, letter_count: int) -> str:
    """Takes a prefix of a genome collection, or an even sample of a protein collection."""
    path = Path(f"sweep/{letter_count}_{source}")
    if not path.exists():
        step = Path(source).stat().st_size // (2 * letter_count) + 1 if source == SPROT else 1
        records = make_data.take_every(step, fasta.read_fasta(Path(source)))
        fasta.write_fasta(path, take_letters(records, letter_count))
    return str(path)


def write_queries(source: str, query_count: int) -> str:
    path = Path(f"sweep/{query_count}_{source}")
    if not path.exists():
        fasta.write_fasta(path, itertools.islice(fasta.read_fasta(Path(source)), query_count))
    return str(path)


def create_case(task: str, evalue: str, cell: Cell) -> Case:
    queries, database = (
        write_queries(TASKS[task][0], cell[1]),
        write_database(TASKS[task][1], cell[0]),
    )
    options = "-num_iterations 2" if task == "psiblast" else ""
    thresholds = {"psiblast": (), "tblastx": PAIR_THRESHOLDS}.get(task, THRESHOLDS)
    return Case(task, queries, database, evalue, options, evalue=evalue, thresholds=thresholds)


def predict_seconds(blast_seconds: dict[Cell, float], cell: Cell) -> float:
    """Scales the time of the next smaller cells, less the start-up time, to `cell`."""
    startup = min(blast_seconds.values(), default=0)
    predictions = [
        (seconds - startup) * cell[0] / size * cell[1] / count
        for (size, count), seconds in blast_seconds.items()
        if (size == cell[0] and 10 * count == cell[1]) or (count == cell[1] and 4 * size > cell[0])
    ]
    expected_count = (cell[0] > DATABASE_SIZES[0]) + (cell[1] > QUERY_COUNTS[0])
    return min(predictions, default=0) if len(predictions) == expected_count else float("inf")


def find_inversions(seconds: dict[Cell, float]) -> Iterator[str]:
    for (small, slow), (large, fast) in itertools.permutations(seconds.items(), 2):
        is_smaller = small[0] <= large[0] and small[1] <= large[1]
        if is_smaller and slow > NOISE_FACTOR * fast + NOISE_SECONDS:
            yield f"{small} takes {slow:.3f} s, but {large} takes {fast:.3f} s"


def run_grid(task: str, evalue: str, executable: str, max_seconds: float) -> list[str]:
    """Prints the table of one task and E-value, and returns its failures."""
    blast, scatterblast = (tools.create_tools(executable)[name] for name in ("blast", "ours"))
    blast_seconds: dict[Cell, float] = {}
    seconds: dict[Cell, float] = {}
    speedups, failures = {}, []
    for cell in itertools.product(DATABASE_SIZES, QUERY_COUNTS):
        if predict_seconds(blast_seconds, cell) > max_seconds:
            continue
        case = create_case(task, evalue, cell)
        blast_seconds[cell] = results.load_or_run(case, blast).cpu
        seconds[cell] = results.load_or_run(case, scatterblast).cpu
        speedups[cell] = summary_tables.format_ratio(blast_seconds[cell], seconds[cell])
        if blast_seconds[cell] < MIN_SPEEDUP * seconds[cell]:
            failures.append(f"{cell} has a speedup of {speedups[cell]} in {seconds[cell]:.3f} s")
        violations = compare.find_violations(results.measure_agreement(case, scatterblast, blast))
        failures += [f"{cell} violates {name}" for name in violations if name in case.thresholds]
    harness.print_table(
        [f"{task}, E = {evalue}", *(f"{size:.0e}" for size in DATABASE_SIZES)],
        ([n, *(speedups.get((size, n), "") for size in DATABASE_SIZES)] for n in QUERY_COUNTS),
    )
    return [f"{task}, E = {evalue}: {text}" for text in [*failures, *find_inversions(seconds)]]


def main() -> None:
    parser = results.make_parser(__doc__)
    parser.add_argument("tasks", nargs="*", metavar="TASK", help=f"any of {', '.join(TASKS)}")
    parser.add_argument("--max-seconds", type=float, default=60, help="default: 60")
    arguments = parser.parse_intermixed_args()
    harness.enter_directory(arguments.directory)
    Path("sweep").mkdir(exist_ok=True)
    failures = [
        failure
        for task, evalue in itertools.product(arguments.tasks or TASKS, EVALUES)
        for failure in run_grid(task, evalue, arguments.executable, arguments.max_seconds)
    ]
    print(*failures, sep="\n")
    sys.exit(bool(failures))


if __name__ == "__main__":
    main()
