"""Shared by the benchmarks: the working directory, commands, and a cache of measurements.

A cached measurement is not repeated, so an interrupted benchmark resumes. Delete
DIRECTORY/NAME.json to measure again.
"""

import argparse
import json
import os
import subprocess
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import make_data
from support import fasta

ROOT = Path(__file__).resolve().parents[1]
EXECUTABLE = ROOT / "build/scatterblast"
PLOTS = ROOT / "docs/plots"
MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none"]
REPORT = ["-report", "report.json", "-progress", "no", "-num_threads", "1"]

Metrics = dict[str, float]


def make_absolute(path: str) -> str:
    """An argparse type for paths that must stay valid after enter_directory()."""
    return os.path.abspath(path)


def make_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("directory", type=Path, help="working directory for inputs and results")
    return parser


def enter_directory(directory: Path) -> None:
    """Builds the missing inputs in `directory`, and changes to it."""
    make_data.build_inputs(directory.resolve())
    os.chdir(directory)


class ResultCache:
    """Parses the command line, enters the working directory, and caches metrics in `name`.json."""

    def __init__(self, name: str, description: str | None) -> None:
        enter_directory(make_parser(description).parse_args().directory)
        self.path = Path(f"{name}.json")
        self.entries: dict[str, Metrics] = (
            json.loads(self.path.read_text()) if self.path.exists() else {}
        )

    def get(self, measure: Callable[..., Metrics], *arguments: object) -> Metrics:
        key = " ".join(map(str, arguments))
        if key not in self.entries:
            self.entries[key] = measure(*arguments)
            self.path.write_text(json.dumps(self.entries, indent=1))
        return self.entries[key]


def run_command(*arguments: object) -> None:
    subprocess.run(
        list(map(str, arguments)), stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, check=True
    )


def build_sprot_database(step: int) -> str:
    """Builds a database of every `step`-th sequence of sprot, and returns its name."""
    name = "db/sprot" if step == 1 else f"db/every{step}"
    if not Path(f"{name}.pin").exists():
        Path("db").mkdir(exist_ok=True)
        fasta.write_fasta(Path("sample.fa"), list(fasta.read_fasta(Path("sprot.faa")))[::step])
        run_command(EXECUTABLE, "makeblastdb", "-in", "sample.fa", "-dbtype", "prot", "-out", name)
    return name


def build_genome_database() -> str:
    if not Path("db/genomes.nin").exists():
        run_command(
            EXECUTABLE, "makeblastdb", "-in", "genomes.fna", "-dbtype", "nucl", "-out", "db/genomes"
        )
    return "db/genomes"


def read_report() -> dict[str, Any]:
    return dict(json.loads(Path("report.json").read_text()))


def get_rank_values(name: str) -> list[float]:
    """Returns each rank's counter, or seconds in a phase, called `name` in the latest run."""
    return [{**rank, **rank["seconds"]}[name] for rank in read_report()["by_rank"]]


def print_table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> None:
    for row in header, ["---"] * len(header), *rows:
        print("| " + " | ".join(map(str, row)) + " |")
    print()
