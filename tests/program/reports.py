"""The fixture for tests that compare report text with BLAST+'s."""

import difflib
import itertools
import re
from pathlib import Path

import samples
from harness import ProgramTest
from support import blast_2_12

# The version after the program name. Remove it from both reports: the installed BLAST+ is 2.12.
VERSION_SUFFIX = re.compile(r" 2\.1[27]\.0\+( \(scatterblast [\d.]+\))?")
SAM_PROGRAM = re.compile(r"^@PG.*\n", re.MULTILINE)


class ReportTest(ProgramTest):
    def write_first_records(self, sample: str, count: int) -> Path:
        """Writes the first `count` records of tests/data/`sample`, and returns the path."""
        return self.write_file(
            f"first.{sample}", samples.format_fasta(samples.read_records(sample)[:count])
        )

    def make_database(
        self, name: str, source: object, *options: object, dbtype: str = "prot"
    ) -> None:
        self.run_command("makeblastdb", "-in", source, "-dbtype", dbtype, "-out", name, *options)

    def list_formats(self, program: str) -> list[object]:
        columns = re.findall(r"(\w+) means ", self.run_command(program, "-help").stdout.decode())
        return [0, 5, 15, f"7 {' '.join(columns)}"]

    def assert_same_text(self, *arguments: object) -> None:
        """Compares the output with BLAST+'s, ignoring the program's name and version."""
        expected, actual = (
            SAM_PROGRAM.sub("", VERSION_SUFFIX.sub("", run(*arguments).stdout.decode()))
            for run in (self.run_command, self.run_scatterblast)
        )
        expected = blast_2_12.upgrade_columns([str(argument) for argument in arguments], expected)
        self.assertTrue(expected, f"{arguments}: BLAST+ wrote no output")
        if expected != actual:
            diff = difflib.unified_diff(expected.split("\n"), actual.split("\n"), n=1, lineterm="")
            self.fail("\n".join([str(arguments), *itertools.islice(diff, 24)]))
