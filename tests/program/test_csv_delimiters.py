"""Formats 6 and 7 with a comma or semicolon delimiter are escaped as format 10 is."""

import random

from harness import ProgramTest


class CsvDelimiters(ProgramTest):
    def search_lines(self, defline: str, outfmt: str) -> list[str]:
        bases = "".join(random.Random(1).choices("ACGT", k=80))
        self.write_file("sequence", f">{defline}\n{bases}\n")
        result = self.run_scatterblast(
            "blastn", "-query", "sequence", "-subject", "sequence", "-outfmt", outfmt
        )
        return result.stdout.decode().splitlines()

    def test_rows_are_escaped(self) -> None:
        for number in (6, 7, 10):
            for delimiter in ",;":
                outfmt = f"{number} delim={delimiter} qseqid sseqid"
                for name, field in (
                    ("=cmd|x", "'=cmd|x"),
                    (f"a{delimiter}=1", f'"a{delimiter}=1"'),
                ):
                    with self.subTest(outfmt=outfmt, name=name):
                        self.assertIn(field + delimiter + field, self.search_lines(name, outfmt))

    def test_comment_cells_are_escaped(self) -> None:
        self.assertIn(
            "# Query: a b, c,'=1; '@2,\"'+3\"",
            self.search_lines('a b, c,=1; @2,"+3"', "7 delim=, qseqid"),
        )

    def test_other_delimiters_leave_text_unchanged(self) -> None:
        for option, delimiter in (("", "\t"), ("delim=@", "@")):
            lines = self.search_lines("=cmd|x a,=1", f"7 {option} qseqid sseqid")
            self.assertIn("# Query: =cmd|x a,=1", lines)
            self.assertIn(f"=cmd|x{delimiter}=cmd|x", lines)
