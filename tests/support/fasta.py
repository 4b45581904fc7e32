"""FASTA input and output, and the standard genetic code."""

import gzip
import itertools
import lzma
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TextIO

Record = tuple[str, str]  # title, letters
GENETIC_CODE = dict(
    zip(
        map("".join, itertools.product("TCAG", repeat=3)),
        "FFLLSSSSYY**CC*WLLLLPPPPHHQQRRRRIIIMTTTTNNKKSSRRVVVVAAAADDEEGGGG",
    )
)


def open_text(path: str) -> TextIO:
    if path.endswith(".gz"):
        return gzip.open(path, "rt")
    return lzma.open(path, "rt") if path.endswith(".xz") else open(path)


def read_fasta(path: Path) -> Iterator[Record]:
    with open_text(str(path)) as text:
        for record in ("\n" + text.read()).split("\n>")[1:]:
            title, _, letters = record.partition("\n")
            yield title.strip(), letters.replace("\n", "")


def write_fasta(path: Path, records: Iterable[Record]) -> None:
    with open(path, "w") as out:
        for title, letters in records:
            out.write(f">{title}\n")
            out.writelines(letters[i : i + 80] + "\n" for i in range(0, len(letters), 80))
