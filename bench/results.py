"""Runs a tool on a case, and caches the result in results/CASE of the working directory."""

import argparse
import hashlib
import json
from dataclasses import asdict, dataclass
from pathlib import Path

import harness
import timing
from support import compare, fasta
from support.compare import Counts
from tools import Command, Tool, get_version
from workloads import Case


@dataclass(frozen=True)
class Result:
    cpu: float  # seconds, scaled up from a sample
    wall: float
    megabytes: float
    step: int  # it ran every step-th query
    command: Command
    version: str
    digest: str  # of the output


def make_parser(description: str | None) -> argparse.ArgumentParser:
    parser = harness.make_parser(description)
    parser.add_argument("--executable", type=harness.make_absolute, default=str(harness.EXECUTABLE))
    return parser


def get_path(case: Case, tool: Tool, extension: str) -> Path:
    return Path("results", case.name, f"{tool.key}.{extension}")


def load_cached(case: Case, tool: Tool) -> Result | None:
    path = get_path(case, tool, "json")
    return Result(**json.loads(path.read_text())) if path.exists() else None


def write_sample(case: Case, step: int, path: Path) -> float:
    """Writes every `step`-th query to `path`; returns the ratio of all letters to the sample's."""
    records = list(fasta.read_fasta(Path(case.queries)))
    fasta.write_fasta(path, records[::step])
    return sum(len(s) for _, s in records) / sum(len(s) for _, s in records[::step])


def compute_digest(path: Path) -> str:
    with open(path, "rb") as data:
        return hashlib.file_digest(data, "sha256").hexdigest()


def load_or_run(case: Case, tool: Tool, again: bool = False, full: bool = False) -> Result:
    """Returns the cached result if its version and command match, and otherwise runs `tool`."""
    step = max(1, case.step // tool.threads) if tool.is_sampled and not full else 1
    out, sample, record = (
        get_path(case, tool, extension) for extension in ("out", f"1in{step}", "json")
    )
    out.parent.mkdir(parents=True, exist_ok=True)
    commands = tool.commands(case, str(sample) if step > 1 else case.queries, str(out))
    cached = load_cached(case, tool)
    if (
        cached
        and not again
        and cached.version == get_version(tool.program)
        and cached.command in commands
    ):
        return cached
    record.unlink(missing_ok=True)
    scale = write_sample(case, step, sample) if step > 1 else 1
    runs = [(timing.measure_command(command, **tool.variables), command) for command in commands]
    cost, command = min(runs, key=lambda run: run[0].wall)
    digest = compute_digest(out) if case.is_search else ""
    seconds = cost.cpu * scale, cost.wall * scale
    result = Result(*seconds, cost.megabytes, step, command, get_version(tool.program), digest)
    record.write_text(json.dumps(asdict(result), indent=1))
    return result


def measure_agreement(case: Case, tool: Tool, blast: Tool, open_lists: bool = False) -> Counts:
    """Compares with references/CASE.tsv[.xz], or else BLAST+'s output. Empty if neither exists."""
    paths = sorted(Path("references").glob(f"{case.name}.tsv*"))
    paths += [get_path(case, blast, "out")] if load_cached(case, blast) else []
    if not case.is_compared or not paths:
        return {}
    expected = compare.read_table(str(paths[0]))
    actual = (
        expected
        if tool.is_sampled
        else compare.read_table(str(get_path(case, tool, "out")), expected)
    )
    return compare.compare_tables(expected, actual, case.limit, open_lists)
