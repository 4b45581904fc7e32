"""Runs a case with BLAST+ and with scatterblast, and classifies their difference."""

import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path

import oracle_cache
from cases import Case
from harness import EXECUTABLE
from support import blast_2_12, compare

# In order of severity: a case gets the category of its first metric that is not perfect.
CATEGORIES = {
    "found_1e-10": "missing pair, E <= 1e-10",
    "found_1e-3": "missing pair, E <= 1e-3",
    "same_score": "different score, E <= 1e-3",
    "inflated": "higher score for a pair",
    "extra": "extra pair, E <= 1e-3",
    "same_row": "different alignment or E-value, E <= 1e-3",
    "same_order": "different subject order",
    "found_10": "missing pair, E > 1e-3",
    "weak_score": "different score, E > 1e-3",
    "surplus": "extra rows for a pair",
}
IDENTICAL, FAILED = "identical output", "scatterblast failed"


@dataclass
class Outcome:
    category: str
    counts: compare.Counts


def write_inputs(case: Case, directory: Path) -> list[str]:
    """Writes the inputs of `case` to `directory`, and returns the search command."""
    for name, sequences in ("q", case.queries), ("s", case.subjects):
        text = "".join(f">{name}{i}\n{letters}\n" for i, letters in enumerate(sequences))
        (directory / f"{name}.fa").write_text(text)
    if case.source == "db":
        dbtype = "prot" if case.program in ("blastp", "blastx") else "nucl"
        command = [EXECUTABLE, "makeblastdb", "-in", "s.fa", "-dbtype", dbtype]
        subprocess.run(command, cwd=directory, capture_output=True, check=True)
    files = ["-query", "q.fa", f"-{case.source}", "s.fa"]
    return [case.program, *files, "-outfmt", "6", *case.options.to_arguments()]


def run_search(command: list[str], directory: Path, name: str) -> int:
    # With more than one query per batch, BLAST+'s result for a query depends on the others.
    variables = {"BATCH_SIZE": "1", "OMP_NUM_THREADS": "1"}
    if name == "expected":
        variables["LD_LIBRARY_PATH"] = str(directory)
    # The database is built from s.fa, and differs between runs only in its date.
    result = oracle_cache.run_command(command, directory, variables, input_names=("q.fa", "s.fa"))
    (directory / f"{name}.tsv").write_bytes(result.stdout)
    (directory / f"{name}.err").write_bytes(result.stderr)
    return result.returncode


def classify_difference(counts: compare.Counts) -> str:
    for metric, category in CATEGORIES.items():
        count, total = counts.get(metric, (0, 0))
        if count != (total if metric in compare.MIN_PERCENT else 0):
            return category
    return "other differences, E > 1e-3"


def run_case(case: Case, directory: Path) -> Outcome:
    command = write_inputs(case, directory)
    (directory / "command").write_text(shlex.join(command) + "\n")
    blast_2_12.write_upgraded_library(directory)
    expected_status = run_search(command, directory, "expected")
    actual_status = run_search([str(EXECUTABLE), *command], directory, "actual")
    if expected_status and actual_status in (0, 1):
        return Outcome("BLAST+ failed" if actual_status == 0 else "both rejected the input", {})
    if actual_status:
        return Outcome(FAILED, {})
    expected, actual = directory / "expected.tsv", directory / "actual.tsv"
    counts = compare.compare_tables(
        compare.read_table(str(expected)), compare.read_table(str(actual)), 500, open_lists=False
    )
    category = (
        IDENTICAL if expected.read_bytes() == actual.read_bytes() else classify_difference(counts)
    )
    return Outcome(category, counts)
