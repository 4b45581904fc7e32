"""Converts Python values to the library's options and queries."""

import ctypes
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from io import IOBase
from typing import Protocol, SupportsBytes, TypeGuard

from . import _native
from ._errors import InputError


class Record(Protocol):
    """A Biopython SeqRecord, a fetched Sequence, or any object with these attributes."""

    @property
    def id(self) -> str | None: ...
    @property
    def seq(self) -> object: ...


Path = str | os.PathLike[str]
Letters = str | bytes | SupportsBytes  # the last is Biopython's Seq
Query = Letters | Record | tuple[str, Letters]
Queries = Path | Letters | Record | Mapping[str, Letters | Record] | Iterable[Query]
OptionValue = Path | bool | float | Iterable[Path | float] | None


def encode_text(text: str) -> bytes:
    if "\0" in text:
        raise InputError(f"{text[:80]!r} contains a NUL character")
    return text.encode(errors="surrogateescape")


def create_string_array(strings: list[str]) -> "ctypes.Array[ctypes.c_char_p]":
    """Returns a NULL-terminated array, which owns its strings."""
    return (ctypes.c_char_p * (len(strings) + 1))(*map(encode_text, strings))


def format_value(name: str, value: OptionValue) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, str | bytes | os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, Iterable):
        items = [format_value(name, item) for item in value]
        if name.endswith(("taxids", "mirrors")):
            return ",".join(items)
        return " ".join(f'"{item}"' if " " in item else item for item in items)
    return str(value)


def format_arguments(program: str, options: Mapping[str, OptionValue]) -> list[str]:
    arguments = ["scatterblast", program]
    for name, value in options.items():
        if value is not None:
            arguments.append(f"-{name}={format_value(name, value)}")
    return arguments


def is_record(value: object) -> TypeGuard[Record]:
    return hasattr(value, "id") and hasattr(value, "seq")


def convert_letters(letters: object) -> str:
    if isinstance(letters, bytes | bytearray | SupportsBytes):
        letters = _native.decode_text(bytes(letters))
    if not isinstance(letters, str):
        raise TypeError(f"a sequence must be str, bytes or Seq, got {type(letters).__name__}")
    return "".join(letters.split())


def get_defline(record: Record) -> str:
    """Biopython's description and an unparsed database's title already start with the id."""
    title = str(getattr(record, "description", None) or getattr(record, "title", ""))
    if title.split(maxsplit=1)[:1] == [record.id]:
        return title
    return f"{record.id or ''} {title}".removesuffix("<unknown description>")


def split_query(query: object) -> tuple[str, str]:
    """Returns the defline, which may be empty, and the letters."""
    defline, letters = "", query
    if is_record(query):
        defline = get_defline(query)
    elif isinstance(query, tuple) and len(query) == 2:
        defline, letters = query
    letters = letters.seq if is_record(letters) else letters
    return " ".join(str(defline).strip().splitlines()), convert_letters(letters)


def split_queries(queries: Queries) -> Iterator[tuple[str, str]]:
    if isinstance(queries, Mapping):
        return map(split_query, queries.items())
    if is_record(queries) or isinstance(queries, str | bytes | SupportsBytes):
        return map(split_query, [queries])
    if isinstance(queries, IOBase) or not isinstance(queries, Iterable):
        raise TypeError(f"expected sequences or a path, got {type(queries).__name__}")
    return map(split_query, queries)


def is_fasta_text(queries: Queries) -> bool:
    return isinstance(queries, str) and queries.lstrip("\ufeff \t\r\n").startswith(">")


def find_path(queries: Queries) -> str | None:
    """A sequence has no dot or slash, so such a string is a path even if the file is missing."""
    if isinstance(queries, os.PathLike):
        return os.fsdecode(queries)
    if not isinstance(queries, str) or is_fasta_text(queries):
        return None
    return queries if "." in queries or "/" in queries or os.path.isfile(queries) else None


def write_fasta_file(sequences: Queries, cleanup: ExitStack) -> str:
    """Returns the path of an unnamed file, which exists until `cleanup` is closed."""
    import tempfile  # slow to import. os.memfd_create is missing in conda-forge's Python.

    file = cleanup.enter_context(tempfile.TemporaryFile())
    if is_fasta_text(sequences):
        file.write(encode_text(str(sequences)))
    else:
        for number, (defline, letters) in enumerate(split_queries(sequences), 1):
            if ">" in letters:
                raise InputError(f"sequence {number - 1} contains '>'")
            file.write(encode_text(f">{defline or f'Subject_{number}'}\n{letters}\n"))
    file.flush()
    return f"/dev/fd/{file.fileno()}"


def convert_queries(queries: Queries, cleanup: ExitStack) -> _native.Queries:
    path = write_fasta_file(queries, cleanup) if is_fasta_text(queries) else find_path(queries)
    if path:
        if not os.path.isabs(path) and path != "-":  # the handle has its own working directory
            path = os.path.join(os.getcwd(), path)
        return _native.Queries(path=encode_text(path))
    pairs = list(split_queries(queries))
    return _native.Queries(
        deflines=create_string_array([defline for defline, _ in pairs]),
        sequences=create_string_array([letters for _, letters in pairs]),
        count=len(pairs),
    )
