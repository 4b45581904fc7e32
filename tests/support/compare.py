#!/usr/bin/env python3
"""Compare a tabular result (-outfmt 6, first 12 columns) with a reference from BLAST+.

found_*     fraction of the reference's (query, subject) pairs that the result also has, in three
            separate bands of the pair's best E-value: up to 1e-10, then up to 1e-3, then the rest.
            A pair displaced from a full hit list by equal or better hits is not counted.
best        fraction of queries with a hit at E <= 1e-3 whose top hit scores at least as high.
same_score  fraction of the reference's alignments at E <= 1e-3, in shared pairs, that the result
            has on an overlapping range with the same bit score and an E-value within 10%.
same_row    fraction of those alignments whose 12 columns are the same text.
weak_score  same_score for the alignments at E > 1e-3.
same_order  fraction of adjacent subjects, with unchanged scores, that keep their order.
surplus     rows beyond the reference's number in shared pairs, per 100 of its rows there.
inflated    fraction of shared pairs whose best bit score is over 2 bits above the reference's.
extra       pairs at E <= 1e-3 that only the result has, per 100 such pairs of the reference.

The metrics are percentages. "of" gives their denominators, and "broken" those outside their
thresholds. Only the reference's queries are compared, so it may cover a sample of the run.
"""

import argparse
import json
import sys
from collections import defaultdict
from collections.abc import Container

from .fasta import open_text

Row = list[str]
Table = dict[str, dict[str, list[Row]]]
Counts = dict[str, list[int]]
EVALUE_BANDS = {"found_1e-10": (-1.0, 1e-10), "found_1e-3": (1e-10, 1e-3), "found_10": (1e-3, 1e9)}
MIN_PERCENT = {
    "found_1e-10": 99.9,
    "found_1e-3": 99.5,
    "found_10": 95,
    "best": 98,
    "same_score": 98,
    "same_row": 95,
    "weak_score": 90,
    "same_order": 99,
}
MAX_PERCENT = {"inflated": 0.5, "surplus": 2, "extra": 8}


def read_table(path: str, only: Container[str] | None = None) -> Table:
    """Reads the rows of the queries in `only`, or all. For psiblast, keeps the last iteration."""
    table: Table = defaultdict(lambda: defaultdict(list))
    with open_text(path) as lines:
        for line in lines:
            query, tab, _ = line.partition("\t")
            if line.startswith("# Query: "):
                table.pop(line.removeprefix("# Query: ").strip().partition(" ")[0], None)
            elif tab and not line.startswith("#") and (only is None or query in only):
                row = line.rstrip("\n").split("\t")[:12]
                table[query][row[1]].append(row)
    return table


def get_best_evalue(rows: list[Row]) -> float:
    return min(float(row[10]) for row in rows)


def get_best_bit_score(rows: list[Row]) -> float:
    return max(float(row[11]) for row in rows)


def ranges_overlap(a: Row, b: Row, column: int) -> bool:
    (a0, a1), (b0, b1) = (sorted(map(int, row[column : column + 2])) for row in (a, b))
    return a0 <= b1 and b0 <= a1


def has_same_score(a: Row, b: Row) -> bool:
    return (
        float(a[11]) == float(b[11])
        and abs(float(a[10]) - float(b[10])) <= 0.1 * float(a[10])
        and ranges_overlap(a, b, 6)
        and ranges_overlap(a, b, 8)
    )


def compare_tables(reference: Table, result: Table, limit: int, open_lists: bool) -> Counts:
    counts = {
        name: [0, 0]
        for name in [
            *EVALUE_BANDS,
            "best",
            "same_score",
            "same_row",
            "weak_score",
            "same_order",
            "surplus",
            "inflated",
            "extra",
        ]
    }

    def count_case(name: str, passed: bool) -> None:
        counts[name][0] += passed
        counts[name][1] += 1

    for query, expected in reference.items():
        if open_lists and len(expected) >= limit:
            continue
        actual = result.get(query, {})
        cutoff = (
            max(map(get_best_evalue, actual.values())) if len(actual) >= limit else float("inf")
        )
        if min(map(get_best_evalue, expected.values())) <= 1e-3:
            count_case(
                "best",
                max(map(get_best_bit_score, actual.values()), default=0)
                >= max(map(get_best_bit_score, expected.values())),
            )
        counts["extra"][0] += sum(
            s not in expected and get_best_evalue(r) <= 1e-3 for s, r in actual.items()
        )
        indexes = {subject: n for n, subject in enumerate(actual)}
        order = [
            indexes[s]
            for s, rows in expected.items()
            if s in actual and rows[0][10:] == actual[s][0][10:]
        ]
        for first, second in zip(order, order[1:]):
            count_case("same_order", first < second)
        for subject, rows in expected.items():
            evalue = get_best_evalue(rows)
            counts["extra"][1] += evalue <= 1e-3
            if subject in actual or evalue < cutoff:
                count_case(
                    next(n for n, (low, high) in EVALUE_BANDS.items() if low < evalue <= high),
                    subject in actual,
                )
            if subject not in actual:
                continue
            count_case(
                "inflated", get_best_bit_score(actual[subject]) > get_best_bit_score(rows) + 2
            )
            counts["surplus"][0] += max(0, len(actual[subject]) - len(rows))
            counts["surplus"][1] += len(rows)
            actual_rows = {tuple(row) for row in actual[subject]}
            by_bits = defaultdict(list)
            for row in actual[subject]:
                by_bits[float(row[11])].append(row)
            for row in rows:
                is_identical, is_significant = tuple(row) in actual_rows, float(row[10]) <= 1e-3
                if is_significant:
                    count_case("same_row", is_identical)
                count_case(
                    "same_score" if is_significant else "weak_score",
                    is_identical or any(has_same_score(row, r) for r in by_bits[float(row[11])]),
                )
    return {name: pair for name, pair in counts.items() if pair[1]}


def find_violations(counts: Counts) -> list[str]:
    """Returns the metrics outside their thresholds. One miss is allowed, for small samples."""
    violations = []
    for name, (count, total) in counts.items():
        misses = total - count if name in MIN_PERCENT else count
        allowed = 100 - MIN_PERCENT[name] if name in MIN_PERCENT else MAX_PERCENT[name]
        if misses > max(1, allowed * total / 100):
            violations.append(name)
    return violations


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("reference")
    parser.add_argument("result")
    parser.add_argument("--limit", type=int, default=500, help="-max_target_seqs of both runs")
    parser.add_argument(
        "--open-lists",
        action="store_true",
        help="skip queries whose reference list is full: fairer to tools with "
        "statistics of their own",
    )
    args = parser.parse_args()
    reference = read_table(args.reference)
    counts = compare_tables(
        reference, read_table(args.result, reference), args.limit, args.open_lists
    )
    if not counts:
        sys.exit("compare: the reference contains no rows to compare")
    percentages = {name: round(100 * count / total, 2) for name, (count, total) in counts.items()}
    print(
        json.dumps(
            {
                **percentages,
                "of": {name: total for name, (_, total) in counts.items()},
                "broken": find_violations(counts),
            }
        )
    )


if __name__ == "__main__":
    main()
