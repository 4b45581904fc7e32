#!/usr/bin/env python3
"""Print the fraction of a single-threaded blastp run spent on formatting and writing."""

import argparse
import json
import tempfile
from pathlib import Path

import harness

FORMATS = ["0", "5", "6", "7", "10", "15"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("queries")
    parser.add_argument("database")
    parser.add_argument("formats", nargs="*", default=FORMATS)
    arguments = parser.parse_args()
    search = [harness.EXECUTABLE, "blastp", "-query", arguments.queries, "-db", arguments.database]
    print("format  megabytes  seconds  fraction of the run")
    for outfmt in arguments.formats:
        with tempfile.TemporaryDirectory() as directory:
            out, report = Path(directory, "out"), Path(directory, "report")
            harness.run_command(
                *search, "-num_threads", 1, "-outfmt", outfmt, "-out", out, "-report", report
            )
            phases = json.loads(report.read_text())["by_rank"][0]["seconds"]
            seconds = phases["format"] + phases["write"]
            megabytes = out.stat().st_size / 1e6
        print(f"{outfmt:6}  {megabytes:9.1f}  {seconds:7.2f}  {seconds / phases['total']:.1%}")


if __name__ == "__main__":
    main()
