"""The benchmarked tools and their commands. Paths are relative to the working directory.

Each tool's database, and MMseqs2's index, are built beforehand and are not timed.
"""

import functools
import hashlib
import re
import subprocess
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

import harness
from workloads import PRESETS, Case

Command = list[str]


@dataclass(frozen=True)
class Tool:
    key: str  # stem of its result files
    label: str
    program: str  # the executable whose version is recorded
    # Maps a case, a query file and an output file to commands. The fastest command is reported.
    commands: Callable[[Case, str, str], list[Command]]
    variables: dict[str, str] = field(default_factory=dict)
    is_sampled: bool = False  # its time is linear in query letters, so a sample suffices
    threads: int = 1


@functools.cache
def get_version(program: str) -> str:
    """Returns the version of `program`; for scatterblast, a digest that identifies the build."""
    if Path(program).is_absolute():
        return hashlib.sha256(Path(program).read_bytes()).hexdigest()[:12]
    argument = "-version" if program == "blastp" else "version"
    result = subprocess.run([program, argument], capture_output=True, text=True, check=True)
    return str(re.findall(r"\d[\w.-]*", result.stdout)[0])


def get_dbtype(case: Case) -> str:
    return "nucl" if case.database.endswith(".fna") else "prot"


def build_blast_database(case: Case, executable: str) -> str:
    """Builds the database of `case` if it is missing. BLAST+ and scatterblast share it."""
    if not Path(f"{case.db}.{get_dbtype(case)[0]}in").exists():
        options = ["-in", case.database, "-dbtype", get_dbtype(case), "-out", case.db]
        harness.run_command(executable, "makeblastdb", *options)
    return case.db


def build_blast_command(case: Case, queries: str, out: str, executable: str) -> Command:
    """Returns the command line that BLAST+ and scatterblast have in common."""
    arguments = [case.program, *case.options.split(), "-out", out]
    if case.program == "makeblastdb":
        return [*arguments, "-in", case.database, "-dbtype", get_dbtype(case)]
    if case.as_subject:
        arguments += ["-subject", case.database]
    else:
        arguments += ["-db", build_blast_database(case, executable)]
    if case.task != case.program or case.program == "blastn":
        arguments += ["-task", case.task]
    if case.is_search:
        arguments += ["-query", queries, "-evalue", case.evalue, "-outfmt", case.outfmt]
        arguments += ["-max_target_seqs", str(case.limit)]
    return arguments


def build_diamond_database(case: Case) -> str:
    if not Path(f"{case.db}.dmnd").exists():
        harness.run_command("diamond", "makedb", "--in", case.database, "-d", case.db, "--quiet")
    return f"{case.db}.dmnd"


def create_diamond_tool(mode: str, option: str) -> Tool:
    def build_commands(case: Case, queries: str, out: str) -> list[Command]:
        options = f"{option} -c1 -k{case.limit} -e{case.evalue} -p1 --quiet".split()
        files = ["-q", queries, "-d", build_diamond_database(case), "-o", out]
        return [["diamond", case.program, *options, *files]]

    return Tool(f"diamond-{mode}", f"DIAMOND {option or mode}", "diamond", build_commands)


def create_mmseqs_tool(key: str, sensitivity: float) -> Tool:
    def build_commands(case: Case, queries: str, out: str) -> list[Command]:
        target, options = f"{case.db}.{key}", ["-s", str(sensitivity), "--threads", "1"]
        if not Path(f"{target}.idx.index").exists():
            harness.run_command("mmseqs", "createdb", case.database, target)
            harness.run_command("mmseqs", "createindex", target, f"{target}.tmp", *options)
        limits = ["--max-seqs", str(4 * case.limit), "-e", case.evalue, "--db-load-mode", "2"]
        return [["mmseqs", "easy-search", queries, target, out, f"{out}.tmp", *options, *limits]]

    return Tool(key, f"MMseqs2 -s {sensitivity}", "mmseqs", build_commands)


def create_tools(executable: str, worker_count: int = 2) -> dict[str, Tool]:
    """Returns all tools by name. `worker_count` is the parallel tools' threads or ranks."""

    def build_serial_commands(case: Case, queries: str, out: str) -> list[Command]:
        return [build_blast_command(case, queries, out, executable)]

    def build_threaded_commands(case: Case, queries: str, out: str) -> list[Command]:
        arguments = [
            *build_blast_command(case, queries, out, executable),
            "-num_threads",
            str(worker_count),
        ]
        has_modes = case.program not in ("tblastx", "psiblast")
        return [[*arguments, "-mt_mode", mode] for mode in "01"] if has_modes else [arguments]

    def create_variant(
        key: str, label: str, prefix: str = "", suffix: str = "", **variables: str
    ) -> Tool:
        def build_commands(case: Case, queries: str, out: str) -> list[Command]:
            arguments = build_blast_command(case, queries, out, executable)
            return [[*prefix.split(), executable, *arguments, *suffix.split()]]

        return Tool(key, label, executable, build_commands, variables)

    # With passive waiting, idle time is not counted as CPU time.
    threads = {"OMP_NUM_THREADS": str(worker_count), "OMP_WAIT_POLICY": "passive"}
    avx2 = {"SCATTERBLAST_ISA": "avx2"}
    launcher = f"mpirun --allow-run-as-root -np {worker_count}"
    return {
        "blast": Tool("blast", "BLAST+", "blastp", build_serial_commands, is_sampled=True),
        "ours": create_variant("ours", "scatterblast"),
        "avx2": create_variant("avx2", "scatterblast, AVX2", **avx2),
        **{
            preset: create_variant(
                preset, f"scatterblast -sensitivity {preset}", suffix=f"-sensitivity {preset}"
            )
            for preset in PRESETS
        },
        "exact": create_variant("exact", "scatterblast -exact", suffix="-exact"),
        "threads": replace(
            create_variant(f"threads{worker_count}", f"{worker_count} threads", **threads),
            threads=worker_count,
        ),
        "ranks": create_variant(f"ranks{worker_count}", f"{worker_count} ranks", prefix=launcher),
        "blast-threads": Tool(
            f"blast-threads{worker_count}",
            f"BLAST+, {worker_count} threads",
            "blastp",
            build_threaded_commands,
            is_sampled=True,
            threads=worker_count,
        ),
        "diamond-ultra": create_diamond_tool("ultra", "--ultra-sensitive"),
        "diamond-very": create_diamond_tool("very", "--very-sensitive"),
        "diamond-sensitive": create_diamond_tool("sensitive", "--sensitive"),
        "diamond-default": create_diamond_tool("default", ""),
        "mmseqs": create_mmseqs_tool("mmseqs", 7.5),
        "mmseqs-default": create_mmseqs_tool("mmseqs-default", 5.7),
    }
