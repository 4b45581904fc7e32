#!/usr/bin/env python3
"""Compare a database of ten times sprot under -max_memory 1G with sprot at the default limit.

The large database is an alias of ten copies of sprot (2.2 GB). -dbsize gives both searches sprot's
statistics and thresholds, so the work per residue is equal.
"""

import shutil
from pathlib import Path

import harness
import timing

COPY_COUNT = 10


def build_tenfold_database(database: str) -> str:
    if not Path("db/tenfold.pal").exists():
        for copy in range(COPY_COUNT):
            for suffix in "pin", "phr", "psq":
                shutil.copy(f"{database}.{suffix}", f"db/tenfold.{copy:02}.{suffix}")
        volumes = " ".join(f"tenfold.{copy:02}" for copy in range(COPY_COUNT))
        Path("db/tenfold.pal").write_text(f"TITLE ten times sprot\nDBLIST {volumes}\n")
    return "db/tenfold"


def measure(database: str, memory: str) -> harness.Metrics:
    search = ["blastp", "-query", "prot100.faa", "-db", database, "-dbsize", 178_000_000]
    memory_option = ["-max_memory", memory] if memory != "default" else []
    before = timing.get_children_cpu_time()
    harness.run_command(
        harness.EXECUTABLE,
        *search,
        *memory_option,
        "-outfmt",
        6,
        "-out",
        "out.tsv",
        *harness.REPORT,
    )
    return {
        "letters": harness.read_report()["database_letters"] / 1e6,
        "seconds": timing.get_children_cpu_time() - before,
        "mebibytes": harness.get_rank_values("peak_memory_bytes")[0] / 2**20,
    }


def send_database() -> float:
    """Returns the bytes that rank 0 sends to rank 1, which cannot read the database."""
    search = [
        harness.EXECUTABLE,
        "blastp",
        "-query",
        "prot1.faa",
        "-db",
        "db/tenfold",
        "-outfmt",
        6,
    ]
    harness.run_command(*search, "-out", "expected.tsv")
    search += ["-master", "dedicated", "-max_memory", "1G", "-out", "out.tsv", *harness.REPORT]
    harness.run_command(
        *harness.MPIRUN, "-np", 1, *search, ":", "-np", 1, "env", "-C", "db", *search
    )
    if Path("out.tsv").read_bytes() != Path("expected.tsv").read_bytes():
        raise SystemExit("sending the fragment changed the output")
    if max(harness.get_rank_values("peak_memory_bytes")) > 2**30:
        raise SystemExit("sending the fragment exceeded -max_memory")
    return harness.get_rank_values("broadcast_received_bytes")[1]


def main() -> None:
    cache = harness.ResultCache("memory_limit", __doc__)
    rows = []
    for database, memory in (
        (harness.build_sprot_database(1), "default"),
        (build_tenfold_database(harness.build_sprot_database(1)), "1G"),
    ):
        letters, seconds, mebibytes = cache.get(measure, database, memory).values()
        nanoseconds = f"{1e3 * seconds / letters:.1f}"
        rows.append(
            [f"{letters:,.0f} M", memory, f"{mebibytes:.0f}", f"{seconds:.1f}", nanoseconds]
        )
    print(f"One fragment of {send_database() / 2**30:.2f} GiB was sent, with identical output.\n")
    harness.print_table(
        ["Residues", "`-max_memory`", "Peak MiB", "CPU seconds", "ns per residue"], rows
    )


if __name__ == "__main__":
    main()
