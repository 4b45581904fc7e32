"""Small FASTA files for the tests of input, databases and their tools."""

import functools
import random
import struct
from collections.abc import Iterable

from harness import DATA
from sequence_generators import generate_protein
from support.fasta import Record, read_fasta

IDS = (
    "s1 lcl|s2 123456789 007 sp|P12345|NAME_ECOLI tr|A0A023GPI8|A0A023GPI8_CANBL "
    "gi|123|ref|NP_000001.2| NP_414542.1 gnl|mydb|77 gnl|mydb|abc pdb|1ABC|A 2XYZ_b "
    "pdb|3ABC|AA pir||S12345 prf||1234567A pat|US|RE33188|1 gb|AAA12345.1|LOCUS CAA12345.1 "
    "Q9XYZ2.3 ref|XP_1.1|gnl|x|y gi|2000000000|gb|AAB1.1|"
).split()


def read_records(name: str) -> list[Record]:
    return list(read_fasta(DATA / name))


@functools.cache
def read_sequences(*names: str) -> list[str]:
    return [letters.upper() for name in names for _, letters in read_records(name)]


def wrap_letters(letters: str, width: int) -> list[str]:
    return [letters[i : i + width] for i in range(0, len(letters), width)]


def format_fasta(records: list[Record], width: int = 60) -> str:
    return "".join("\n".join([">" + title, *wrap_letters(s, width)]) + "\n" for title, s in records)


def format_numbered_fasta(prefix: str, sequences: Iterable[str]) -> str:
    """Returns FASTA whose titles are `prefix` followed by the record's index."""
    return format_fasta([(f"{prefix}{i}", s) for i, s in enumerate(sequences)])


def generate_homologs(titles: list[str]) -> list[Record]:
    """Returns a protein for each of `titles`. The first is a prefix of all the others."""
    generator = random.Random(1)
    common = generate_protein(generator, 60 + 3 * len(titles))
    return [(title, common[: 60 + 3 * i]) for i, title in enumerate(titles)]


def generate_ambiguous_dna() -> list[Record]:
    """Covers every length modulo 4, every ambiguity code, and long runs of N."""
    generator = random.Random(2)
    ids = ["U00096.3", "NC_000913.3", "NZ_CP012345.1", "AB123456.1", "ABCD01000001.1", "contig7"]
    records = []
    for i, name in enumerate(ids):
        letters = "".join(generator.choices("ACGT" * 30 + "RYKMSWBDHVN", k=200 + i))
        records.append((f"{name} piece {i}", letters[:99] + "N" * 1000 * i + letters[99:]))
    return records


def build_taxdb(taxa: list[int]) -> dict[str, bytes]:
    index, names = struct.pack(">6I", 0x8739, len(taxa), 0, 0, 0, 0), b""
    for taxid in sorted(taxa):
        index += struct.pack(">2I", taxid, len(names))
        names += f"Genus s{taxid}\tcommon {taxid}\tgroup{taxid}\tBacteria".encode()
    return {"taxdb.bti": index, "taxdb.btd": names}
