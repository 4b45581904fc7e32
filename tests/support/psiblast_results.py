"""Parses psiblast's format 7 by iteration, and defines its thresholds of agreement with BLAST+."""

from collections.abc import Iterable

OUTFMT = "7 std qseq sseq"  # build_msa() requires the last two columns
MIN_FOUND_PERCENT, MAX_EXTRA_PERCENT, MIN_EQUAL_PERCENT = 97, 10, 99  # percent

Iteration = list[list[str]]


def parse_iterations(text: str) -> dict[str, list[Iteration]]:
    """Returns each query's rows, grouped by iteration, from the format 7 `text`."""
    iterations: dict[str, list[Iteration]] = {}
    rows: Iteration = []
    for line in text.splitlines():
        if line.startswith("# Query: "):
            rows = []
            iterations.setdefault(line.split()[2], []).append(rows)
        elif "\t" in line:
            rows.append(line.split("\t"))
    return iterations


def collect_final_pairs(
    iterations: dict[str, list[Iteration]], queries: Iterable[str]
) -> set[tuple[str, str]]:
    return {(q, row[1]) for q in queries for row in iterations[q][-1] if float(row[10]) <= 1e-3}


def collect_pairs(iterations: dict[str, list[Iteration]]) -> set[tuple[str, str]]:
    """Returns the (query, subject) pairs that any iteration reports, at any E-value."""
    return {
        (query, row[1])
        for query, by_iteration in iterations.items()
        for rows in by_iteration
        for row in rows
    }


def build_msa(query: str, rows: Iteration) -> str:
    """Returns aligned FASTA in the columns of `query`, from `rows` that end with qseq and sseq."""
    lines = [f">query\n{query}\n"]
    for number, row in enumerate(rows):
        cells = "".join(s for q, s in zip(row[-2], row[-1]) if q != "-")
        lines.append(f">hit{number}\n{('-' * (int(row[6]) - 1) + cells).ljust(len(query), '-')}\n")
    return "".join(lines)
