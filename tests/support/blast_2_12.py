"""Adapts the commands and reports of BLAST+ 2.12, the installed oracle, where 2.17 differs."""

import struct
from pathlib import Path

LIBRARY = Path("/usr/lib/ncbi-blast+/libblast.so")
STANDARD_COLUMNS = (
    "qaccver saccver pident length mismatch gapopen qstart qend sstart send evalue bitscore"
).split()


def get_changed_defaults(options: dict[str, str]) -> dict[str, str]:
    """Returns 2.12's value of each changed default that `options` leaves unset."""
    task = options.get("task", "")
    defaults = {}
    if task.endswith("-short"):
        defaults["evalue"] = "10"
    if task == "blastn-short":
        defaults["dust"] = "yes"
    if task.endswith("-fast"):
        defaults |= {"word_size": "6", "threshold": "21"}
    if options.get("matrix") == "PAM250":
        defaults["gapopen"] = "14"
    return {name: value for name, value in defaults.items() if name not in options}


def write_upgraded_library(directory: Path) -> None:
    """Copies Debian's libblast.so to `directory`, with the near-identity limit of 2.17.

    No option sets that limit. With `directory` in LD_LIBRARY_PATH, BLAST+ loads the copy.
    """
    old_limit, new_limit = struct.pack("d", 0.96), struct.pack("d", 0.95)
    code = LIBRARY.read_bytes()
    if code.count(old_limit) != 1:
        raise ValueError(f"{LIBRARY} does not contain the constant 0.96 exactly once")
    (directory / LIBRARY.name).write_bytes(code.replace(old_limit, new_limit))


def upgrade_row(command: list[str], row: dict[str, str]) -> dict[str, str]:
    """Returns the fields of `row` whose value differs in 2.17, computed from its other fields."""
    fields = {}
    if command[0] in ("tblastn", "tblastx") and "sstrand" in row:
        fields["sstrand"] = "minus" if int(row["sstart"]) > int(row["send"]) else "plus"
    if command[0] == "blastx" and "qcovhsp" in row and "-ungapped" not in command:
        covered = (abs(int(row["qend"]) - int(row["qstart"])) + 1) // 3
        total = int(row["qlen"]) // 3
        percent = 100 if covered >= total else min((200 * covered + total) // (2 * total), 99)
        fields["qcovhsp"] = str(percent)
    return fields


def upgrade_columns(command: list[str], report: str) -> str:
    """Returns `report`, 2.12's output of `command`, with the values of 2.17 in formats 6 and 7."""
    outfmt = command[command.index("-outfmt") + 1] if "-outfmt" in command else "0"
    number, *names = outfmt.replace("std", " ".join(STANDARD_COLUMNS)).split()
    if number not in ("6", "7") or command[0] not in ("blastx", "tblastn", "tblastx"):
        return report
    names = names or STANDARD_COLUMNS
    lines = report.split("\n")
    for index, line in enumerate(lines):
        if line and not line.startswith("#"):
            row = dict(zip(names, line.split("\t"), strict=True))
            lines[index] = "\t".join((row | upgrade_row(command, row))[name] for name in names)
    return "\n".join(lines)
