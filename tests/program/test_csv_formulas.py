"""No text column of format 10 is a spreadsheet formula."""

import csv
import io
import random

from harness import ProgramTest

NAMES = ["=1+1", "+a", "-2", "@SUM(A1)", '=HYPERLINK("x","y;z")']
COLUMNS = "qseqid qacc qaccver sseqid sacc saccver sallseqid sallacc stitle salltitles"


class CsvFormulas(ProgramTest):
    def test_text_is_escaped_and_numbers_are_not(self) -> None:
        generator = random.Random(1)
        sequences = {name: "".join(generator.choices("ACGT", k=80)) for name in NAMES}
        complement = str.maketrans("ACGT", "TGCA")
        self.write_file(
            "query", "".join(f">{name}\n{bases}\n" for name, bases in sequences.items())
        )
        self.write_file(
            "db",
            "".join(
                f">{n}\n{bases[::-1].translate(complement)}\n" for n, bases in sequences.items()
            ),
        )
        search = "blastn", "-query", "query", "-db", "db", "-outfmt"
        for delimiter in ",;'":
            output = self.run_scatterblast(
                *search, f"10 delim={delimiter} {COLUMNS} sframe"
            ).stdout.decode()
            self.assertEqual(
                list(csv.reader(io.StringIO(output), delimiter=delimiter)),
                [[f"'{name}"] * len(COLUMNS.split()) + ["-1"] for name in NAMES],
            )
        self.assertEqual(
            self.run_scatterblast(*search, "6 qseqid").stdout.decode().splitlines(), NAMES
        )
