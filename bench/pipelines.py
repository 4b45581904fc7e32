#!/usr/bin/env python3
"""Run real pipelines with BLAST+ and with build/blast-names first in PATH, and compare the results.

Requires Debian's kaptive, kaptive-data, kaptive-example, python3-pyani and prokka; the genomes are
unpacked in DIRECTORY. Times are for the whole pipeline, on one thread. The exit status is 1 if a
pipeline's results differ by more than its tolerance.
"""

import argparse
import csv
import gzip
import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import harness
import make_data
import timing

PYLORI = "share/doc/ragout/examples/H.Pylori/references"
KAPTIVE_ASSEMBLIES = Path("/usr/share/doc/kaptive/examples")
KAPTIVE_LOCI = Path("/usr/share/kaptive/reference_database")
PROKKA_GENERA = Path("/usr/share/prokka/db/genus")

Command = list[str]
Comparison = tuple[bool, str]  # passed, summary


def decompress(compressed: Path, directory: Path) -> str:
    directory.mkdir(exist_ok=True)
    path = directory / compressed.stem
    path.write_bytes(gzip.decompress(compressed.read_bytes()))
    return str(path)


def read_table(path: Path) -> list[list[str]]:
    with open(path, newline="") as text:
        return list(csv.reader(text, delimiter="\t"))


def prepare_kaptive(loci: str) -> Callable[[Path, Path], list[Command]]:
    def build_commands(_: Path, directory: Path) -> list[Command]:
        assemblies = [
            decompress(path, directory) for path in sorted(KAPTIVE_ASSEMBLIES.glob("*.fasta.gz"))
        ]
        reference = KAPTIVE_LOCI / f"Klebsiella_{loci}_locus_primary_reference.gbk"
        return [["kaptive.py", "-t", "1", "-k", str(reference), "-o", "out", "-a", *assemblies]]

    return build_commands


def compare_kaptive(blast_directory: Path, scatterblast_directory: Path) -> Comparison:
    expected, actual = (
        read_table(directory / "out_table.txt")
        for directory in (blast_directory, scatterblast_directory)
    )
    identical_count = sum(a == b for a, b in zip(expected[1:], actual[1:]))
    return (
        expected == actual and identical_count > 0,
        f"{identical_count} of {len(expected) - 1} rows identical",
    )


def prepare_pyani(packages: Path, directory: Path) -> list[Command]:
    for strain in ("ELS37", "G27", "Puno120"):
        decompress(packages / PYLORI / f"{strain}.fasta.gz", directory / "in")
    options = ["-m", "ANIb", "--workers", "1", "--nocompress"]
    return [["average_nucleotide_identity.py", "-i", "in", "-o", "out", *options]]


def compare_pyani(blast_directory: Path, scatterblast_directory: Path) -> Comparison:
    def read_identities(directory: Path) -> dict[tuple[str, str], float]:
        names, *rows = read_table(directory / "out/ANIb_percentage_identity.tab")
        return {(row[0], b): 100 * float(x) for row in rows for b, x in zip(names[1:], row[1:])}

    expected, actual = read_identities(blast_directory), read_identities(scatterblast_directory)
    max_difference = max(abs(actual[pair] - identity) for pair, identity in expected.items())
    return max_difference <= 0.01, f"identities differ by at most {max_difference:.4f} points"


def prepare_prokka(packages: Path, directory: Path) -> list[Command]:
    genome = decompress(packages / PYLORI / "G27.fasta.gz", directory)
    # Debian omits Prokka's main database, so its three genus databases replace it.
    kingdom = directory / "db/kingdom/Bacteria"
    kingdom.mkdir(parents=True)
    (kingdom / "sprot").write_bytes(b"".join(map(Path.read_bytes, sorted(PROKKA_GENERA.iterdir()))))
    # --fast skips the HMM search, and the next two options the RNA finders: none calls BLAST.
    options = ["--fast", "--norrna", "--notrna", "--cpus", "1", "--locustag", "G", "--compliant"]
    return [
        ["makeblastdb", "-hash_index", "-dbtype", "prot", "-in", str(kingdom / "sprot")],
        [
            "prokka",
            "--dbdir",
            str(directory / "db"),
            *options,
            "--outdir",
            "out",
            "--prefix",
            "genes",
            genome,
        ],
    ]


def compare_prokka(blast_directory: Path, scatterblast_directory: Path) -> Comparison:
    expected, actual = (
        {tuple(row) for row in read_table(directory / "out/genes.tsv") if row[1] == "CDS"}
        for directory in (blast_directory, scatterblast_directory)
    )
    identical_count = len(expected & actual)
    annotated_count = sum(row[-1] != "hypothetical protein" for row in expected)
    summary = (
        f"{identical_count} of {len(expected)} genes identical ({annotated_count} have a product)"
    )
    return annotated_count > 0 and identical_count >= 0.995 * len(expected), summary


@dataclass(frozen=True)
class Pipeline:
    prepare: Callable[[Path, Path], list[Command]]
    compare: Callable[[Path, Path], Comparison]


PIPELINES = {
    "kaptive-o": Pipeline(prepare_kaptive("o"), compare_kaptive),
    "kaptive-k": Pipeline(prepare_kaptive("k"), compare_kaptive),
    "pyani": Pipeline(prepare_pyani, compare_pyani),
    "prokka": Pipeline(prepare_prokka, compare_prokka),
}


def run_pipeline(pipeline: Pipeline, packages: Path, directory: Path, path: str) -> None:
    """Writes the results of `pipeline` to `directory`, and then times.json."""
    shutil.rmtree(directory, ignore_errors=True)
    directory.mkdir(parents=True)
    commands = pipeline.prepare(packages, directory)
    wall, cpu = time.monotonic(), timing.get_children_cpu_time()
    with open(directory / "log", "w") as log:
        for command in commands:
            environment = {**os.environ, "PATH": path}
            if subprocess.call(command, cwd=directory, env=environment, stdout=log, stderr=log):
                sys.exit(f"{command[0]} failed: see {log.name}")
    times = {"wall": time.monotonic() - wall, "cpu": timing.get_children_cpu_time() - cpu}
    (directory / "times.json").write_text(json.dumps(times))


def describe_times(directory: Path) -> str:
    times = json.loads((directory / "times.json").read_text())
    return f"{times['cpu']:.1f} s CPU, {times['wall']:.1f} s wall"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("pipelines", nargs="*", help=f"{', '.join(PIPELINES)} (default: all)")
    parser.add_argument("--reuse", action="store_true", help="reuse an earlier BLAST+ run")
    arguments = parser.parse_args()
    if unknown := set(arguments.pipelines) - set(PIPELINES):
        parser.error(f"unknown pipelines: {', '.join(unknown)}")
    names = harness.ROOT / "build/blast-names"
    if not (names / "blastp").exists():
        parser.error("run make first")

    directory = arguments.directory.resolve()
    packages = make_data.unpack_packages(directory)
    failed = False
    for name in arguments.pipelines or PIPELINES:
        pipeline = PIPELINES[name]
        blast_directory, scatterblast_directory = (
            directory / "clients" / name / tool for tool in ("blast", "scatterblast")
        )
        if not (arguments.reuse and (blast_directory / "times.json").exists()):
            run_pipeline(pipeline, packages, blast_directory, os.environ["PATH"])
        run_pipeline(pipeline, packages, scatterblast_directory, f"{names}:{os.environ['PATH']}")
        passed, summary = pipeline.compare(blast_directory, scatterblast_directory)
        failed |= not passed
        print(f"{name}: {'agrees' if passed else 'DIFFERS'}: {summary}")
        print(
            f"  BLAST+ {describe_times(blast_directory)}; "
            f"scatterblast {describe_times(scatterblast_directory)}",
            flush=True,
        )
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
