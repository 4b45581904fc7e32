#!/usr/bin/env python3
"""Build PSSMs of protein families with psiblast, as a substitute for NCBI's CDD.

Each family is a protein of DATABASE, a FASTA file, with its homologs in that file. Writes
DIRECTORY/N.smp, and lists those files in DIRECTORY/profiles.list for makeprofiledb.
"""

import argparse
import random
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import harness
from support import fasta

SEED_LENGTHS = range(50, 601)
MIN_HOMOLOG_COUNT = 3
REDUNDANT_IDENTITY = 70  # percent; a protein this close to an earlier seed is not a seed


def find_families(
    executable: str, proteins: list[str], count: int, directory: Path
) -> Iterator[list[int]]:
    """Yields families as indices into `proteins`, with the seed first."""
    eligible = [i for i, letters in enumerate(proteins) if len(letters) in SEED_LENGTHS]
    seeds = random.Random(1).sample(eligible, min(2 * count, len(eligible)))
    queries, subjects, hits = (directory / name for name in ("seeds.faa", "all.faa", "hits.tsv"))
    fasta.write_fasta(queries, ((str(i), proteins[i]) for i in seeds))
    fasta.write_fasta(subjects, ((str(i), letters) for i, letters in enumerate(proteins)))
    harness.run_command(
        *(executable, "blastp", "-query", queries, "-db", subjects, "-out", hits),
        *("-evalue", "1e-3", "-max_target_seqs", 50, "-max_hsps", 1, "-sensitivity", "high"),
        *("-outfmt", "6 qseqid sseqid pident"),
    )
    homologs: dict[int, dict[int, float]] = defaultdict(dict)
    for seed, subject, identity in map(str.split, hits.read_text().splitlines()):
        if seed != subject:
            homologs[int(seed)][int(subject)] = float(identity)
    redundant: set[int] = set()
    for index, identities in homologs.items():
        if index not in redundant and len(identities) >= MIN_HOMOLOG_COUNT:
            redundant |= {i for i, percent in identities.items() if percent >= REDUNDANT_IDENTITY}
            yield [index, *identities]


def build_profiles(executable: str, database: Path, count: int, directory: Path) -> Path:
    """Builds up to `count` PSSMs, and returns the file that lists them."""
    directory.mkdir(parents=True, exist_ok=True)
    titles, proteins = zip(*fasta.read_fasta(database), strict=True)
    query, members, paths = directory / "seed.faa", directory / "members.faa", []
    families = find_families(executable, list(proteins), count, directory)
    for number, family in zip(range(1, count + 1), families, strict=False):
        title = f"gnl|family|{number} {titles[family[0]][:80]}"
        fasta.write_fasta(query, [(title, proteins[family[0]])])
        fasta.write_fasta(members, ((f"m{i}", proteins[i]) for i in family))
        paths.append(directory.resolve() / f"{number}.smp")
        harness.run_command(
            *(executable, "psiblast", "-query", query, "-subject", members, "-parse_deflines"),
            *("-save_pssm_after_last_round", "-out_pssm", paths[-1], "-outfmt", 6),
            *("-num_threads", 1),
        )
    listing = directory / "profiles.list"
    listing.write_text("".join(f"{path}\n" for path in paths if path.exists()))
    return listing


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database", type=Path)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--count", type=int, default=5000)
    parser.add_argument("--executable", default=str(harness.EXECUTABLE))
    arguments = parser.parse_args()
    build_profiles(arguments.executable, arguments.database, arguments.count, arguments.directory)


if __name__ == "__main__":
    main()
