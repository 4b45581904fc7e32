"""Names in SAM output are valid, and distinct for distinct sequences."""

import random

from harness import ProgramTest

# From the SAM specification, sections 1.2.1 and 1.4.
QNAME = r"^[!-?A-~]{1,254}$"
RNAME = r"^[0-9A-Za-z!#$%&+./:;?@^_|~-][0-9A-Za-z!#$%&*+./:;=?@^_|~-]{0,253}$"
UNIQUE_IDS = [
    *("plain", "a(b", "a)b", "a_b", "a%28b", "a@b", "@a", "*", "=a", "a,b", "a\\b", "<'\"`[{", "é"),
    *("x" * 254, "x" * 300, "x" * 300 + "y", "(" * 200, "gnl|db|tag", "db:tag"),
]


class SamNames(ProgramTest):
    def write_sequences(self, ids: list[str]) -> None:
        """Each sequence has its own length, which identifies it in the output."""
        generator = random.Random(1)
        sequences = ["".join(generator.choices("ACGT", k=60 + i)) for i in range(len(ids))]
        self.write_file(
            "in.fna", "".join(f">{name}\n{bases}\n" for name, bases in zip(ids, sequences))
        )

    def check_search(self, count: int, *options: object) -> list[list[str]]:
        """Returns the QNAMEs and the RNAMEs of a search in which each sequence hits itself."""
        self.run_scatterblast(
            "blastn", "-query", "in.fna", "-parse_deflines", "-out", "out.sam", *options
        )
        result = self.run_command("samtools", "view", "-b", "-o", "out.bam", "out.sam")
        self.assertEqual(result.stderr, b"")
        lines = [line.split("\t") for line in (self.directory / "out.sam").read_text().splitlines()]
        header = [fields[1:] for fields in lines if fields[0] == "@SQ"]
        rows = [fields for fields in lines if not fields[0].startswith("@")]
        self.assertEqual(header, [[f"SN:{row[2]}", f"LN:{60 + i}"] for i, row in enumerate(rows)])
        columns = [[row[index] for row in rows] for index in (0, 2)]
        for names, pattern in zip(columns, (QNAME, RNAME)):
            self.assertEqual(len(set(names)), count)
            for name in names:
                self.assertRegex(name, pattern)
        return columns

    def test_parsed_deflines(self) -> None:
        ids = ["d", "d#3", "d", "d", "", "Query_5", "Subject_5", "lcl|", *UNIQUE_IDS]
        self.write_sequences(ids)
        for outfmt in "17", "17 SR SQ":
            for names in self.check_search(len(ids), "-subject", "in.fna", "-outfmt", outfmt):
                self.assertEqual(names[:4], ["d", "d#3", "d#3.2", "d#4"])
                self.assertLessEqual({"plain", "a_b", "x" * 254}, set(names))

    def test_databases_with_the_same_parsed_ids(self) -> None:
        self.write_sequences(UNIQUE_IDS * 2)
        lines = (self.directory / "in.fna").read_bytes().splitlines(keepends=True)
        for name, half in ("a", lines[: len(lines) // 2]), ("b", lines[len(lines) // 2 :]):
            make = "makeblastdb", "-dbtype", "nucl", "-parse_seqids", "-out", name
            self.run_scatterblast(*make, stdin=b"".join(half))
        for outfmt in "17", "17 SR":
            self.check_search(2 * len(UNIQUE_IDS), "-db", "a b", "-outfmt", outfmt)

    def test_repeated_sequence_keeps_its_name(self) -> None:
        self.write_sequences(["d", "d"])
        self.write_file("twice.fna", (self.directory / "in.fna").read_text() * 2)
        search = "blastn", "-query", "twice.fna", "-subject", "in.fna", "-parse_deflines"
        lines = self.run_scatterblast(*search, "-outfmt", "17 SR").stdout.decode().splitlines()
        self.assertEqual(sum(line.startswith("@SQ") for line in lines), 2)
        self.assertEqual(
            [line.split("\t")[0:3:2] for line in lines if not line.startswith("@")],
            [["d", "d"], ["d#2", "d#2"], ["d#3", "d"], ["d#4", "d#2"]],
        )
