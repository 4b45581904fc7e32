#!/usr/bin/env python3
"""Measure CPU time and memory at 1x and 10x of each dimension of a search.

Then search more than 2^32 bases, with a true hit in the last sequence. The inputs are generated
from tests/data in a temporary directory. The exit status is 1 if 10x the work takes more than 20x
the time, if a process exceeds its -max_memory, or if that hit is missed.
"""

import argparse
import os
import random
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import harness
import timing
from support import fasta

MAX_TIME_RATIO, MAX_MEGABYTES = 20, 512
CODON_TEXT = "GCT TGT GAT GAA TTT GGT CAT ATT AAA CTG ATG AAT CCG CAG CGT TCT ACC GTT TGG TAT"
CODONS = str.maketrans(dict(zip("ACDEFGHIKLMNPQRSTVWY", CODON_TEXT.split(), strict=True)))
Command = list[str]


def write_sequences(name: str, sequences: list[str]) -> str:
    Path(name).write_text("".join(f">{name}{i}\n{s}\n" for i, s in enumerate(sequences)))
    return name


class Jobs:
    def __init__(self, executable: Path) -> None:
        self.executable = str(executable.resolve())
        self.proteins = [s for _, s in fasta.read_fasta(harness.ROOT / "tests/data/swissprot.faa")]
        self.random = random.Random(1)
        self.residues = "".join(self.random.sample("".join(self.proteins), 256))

    def generate_sequence(self, length: int, letters: str) -> str:
        table = (letters * 256)[:256].encode()
        return self.random.randbytes(length).translate(table).decode()

    def build_database(self, name: str, sequences: list[str], molecule: str = "prot") -> str:
        command = [
            self.executable,
            "makeblastdb",
            "-in",
            write_sequences(name, sequences),
            "-dbtype",
            molecule,
        ]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return name

    def build_search(self, program: str, queries: list[str], db: str, options: str = "") -> Command:
        files = f"-query {write_sequences('q', queries)} -db {db} -out hits -outfmt 6"
        memory_limit = f"-max_memory {MAX_MEGABYTES}M"
        return [self.executable, program, *f"{files} {memory_limit} {options}".split()]

    def build_blastp_search(
        self, queries: list[str], subjects: list[str], options: str = ""
    ) -> Command:
        """Sets -dbsize to Swiss-Prot's, so that every size uses the same filters."""
        db = self.build_database("db", subjects)
        return self.build_search("blastp", queries, db, f"-dbsize 200000000 {options}")

    def scale_query_count(self, factor: int) -> Command:
        return self.build_blastp_search(self.proteins[:500] * factor, self.proteins)

    def scale_protein_length(self, factor: int) -> Command:
        """Up to the length of titin, the longest known protein."""
        starts = range(0, 200_000, 5000)
        joined = "".join(self.proteins)
        return self.build_blastp_search(
            [joined[offset : offset + 3500 * factor] for offset in starts], self.proteins
        )

    def scale_contig_length(self, factor: int) -> Command:
        """With a gene in every 3,000 bases."""
        genes = (self.proteins[i % len(self.proteins)] for i in range(200 * factor))
        contig = "".join(
            gene.translate(CODONS) + self.generate_sequence(2000, "ACGT") for gene in genes
        )
        db = self.build_database("db", self.proteins)
        return self.build_search("blastx", [contig], db, "-dbsize 200000000")

    def scale_database_size(self, factor: int) -> Command:
        unrelated = [
            self.generate_sequence(len(p), self.residues) for p in self.proteins * (50 * factor - 1)
        ]
        return self.build_blastp_search(self.proteins[:100], self.proteins + unrelated)

    def scale_subjects_hit(self, factor: int) -> Command:
        query = self.proteins[0]
        homologs = [
            query[:70] + self.generate_sequence(100, self.residues) for _ in range(20_000 * factor)
        ]
        return self.build_blastp_search([query], homologs, "-max_target_seqs 1000000")

    def scale_hits_per_subject(self, factor: int) -> Command:
        unit = self.generate_sequence(100, "ACGT")
        subject = "".join(
            unit + self.generate_sequence(100, "ACGT") for _ in range(50_000 * factor)
        )
        return self.build_search("blastn", [unit], self.build_database("dna", [subject], "nucl"))

    def scale_rank_count(self, factor: int) -> Command:
        launcher = f"mpirun --allow-run-as-root --oversubscribe -np {factor}"
        return launcher.split() + self.scale_query_count(10)

    def check_64_bit_database(self) -> bool:
        """All volumes but the last are links to one of random bases."""
        size = 2**24
        filler, gene = self.generate_sequence(size, "ACGT"), self.generate_sequence(1000, "ACGT")
        self.build_database("filler", [filler], "nucl")
        names = [f"copy{i}" for i in range(2**32 // size + 1)]
        for name in names:
            shutil.copy("filler.nin", name + ".nin")  # a volume that is listed twice counts once
            for suffix in ".nhr", ".nsq":
                os.link("filler" + suffix, name + suffix)
        names.append(self.build_database("last", [filler[:5000] + gene], "nucl"))
        Path("all.nal").write_text(f"DBLIST {' '.join(names)}\n")
        info = subprocess.check_output([self.executable, "blastdbcmd", "-db", "all", "-info"])
        assert f"{size * (len(names) - 1) + 6000:,} total bases".encode() in info
        cost = timing.measure_command(self.build_search("blastn", [gene], "all"))
        found = "last0\t100.000\t1000\t0\t0\t1\t1000\t5001\t6000" in Path("hits").read_text()
        print(f"over 2^32 bases: {cost.cpu:.2f} s, {cost.megabytes:.0f} MB, hit found: {found}")
        return found and cost.megabytes < MAX_MEGABYTES


def check_growth(job: Callable[[int], Command]) -> bool:
    small, large = (timing.measure_command(job(factor)) for factor in (1, 10))
    label = job.__name__.removeprefix("scale_").replace("_", " ")
    print(
        f"{label:18}{small.cpu:8.2f} s{large.cpu:8.2f} s"
        f"{small.megabytes:7.0f} MB{large.megabytes:7.0f} MB",
        flush=True,
    )
    return large.cpu <= MAX_TIME_RATIO * small.cpu and large.megabytes < MAX_MEGABYTES


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--executable", type=Path, default=harness.EXECUTABLE)
    jobs = Jobs(parser.parse_args().executable)
    with tempfile.TemporaryDirectory() as directory:
        os.chdir(directory)
        print(f"{'':18}{'1x':>10}{'10x':>10}{'1x':>10}{'10x':>10}")
        dimensions = (
            jobs.scale_query_count,
            jobs.scale_protein_length,
            jobs.scale_contig_length,
            jobs.scale_database_size,
            jobs.scale_subjects_hit,
        )
        passed = [
            check_growth(job)
            for job in (*dimensions, jobs.scale_hits_per_subject, jobs.scale_rank_count)
        ]
        return 0 if jobs.check_64_bit_database() and all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
