"""The fast tasks on a database large enough for them to extend only from anchors."""

import random

import samples
from harness import DATA, ProgramTest
from sequence_generators import generate_protein
from support import compare


class FastTasks(ProgramTest):
    def setUp(self) -> None:
        super().setUp()
        self.generator = random.Random(1)
        self.domains = [self.generate_protein(150), self.generate_protein(150)]
        swapped = self.generate_protein(300).join(
            self.generate_homolog(part) for part in reversed(self.domains)
        )
        filler = [(f"filler{i}", self.generate_protein(1000)) for i in range(10_000)]
        records = [*samples.read_records("swissprot.faa"), ("swapped", swapped), *filler]
        self.write_file("db.faa", samples.format_fasta(records, width=1000))
        self.run_scatterblast("makeblastdb", "-in", "db.faa", "-dbtype", "prot", "-out", "db")

    def generate_protein(self, length: int) -> str:
        return generate_protein(self.generator, length)

    def generate_homolog(self, protein: str) -> str:
        """Returns a homolog of about 40% identity, which does not saturate the coarse filter."""
        return "".join(
            a if self.generator.random() < 0.37 else self.generate_protein(1) for a in protein
        )

    def run_search(self, program: str, queries: object, *options: object, ranks: int = 0) -> bytes:
        return self.run_scatterblast(
            program, "-query", queries, "-db", "db", "-outfmt", 6, *options, ranks=ranks
        ).stdout

    def test_sensitivity_and_output_in_every_layout(self) -> None:
        for program, queries in (("blastp", "proteins.faa"), ("blastx", "ests.fna")):
            fast = (program, DATA / queries, "-task", f"{program}-fast")
            actual = self.run_search(*fast, "-num_threads", 1)
            self.assertEqual(
                self.run_search(*fast, "-num_threads", 3, "-max_memory", "32M"), actual
            )
            self.assertEqual(self.run_search(*fast, "-fragments", 2, ranks=2), actual)

            expected = self.write_file("expected.tsv", self.run_search(program, DATA / queries))
            tables = [
                compare.read_table(str(path))
                for path in (expected, self.write_file("fast.tsv", actual))
            ]
            found_count, total_count = compare.compare_tables(*tables, 500, open_lists=False)[
                "found_1e-10"
            ]
            self.assertGreater(total_count, 100)
            self.assertGreaterEqual(found_count, 0.99 * total_count)

    def test_each_domain_is_reported(self) -> None:
        queries = self.write_file(
            "q.faa", samples.format_fasta([("q", self.generate_protein(100).join(self.domains))])
        )
        actual = self.run_search("blastp", queries, "-task", "blastp-fast", "-evalue", 1e-5)
        rows = [line.split("\t") for line in actual.decode().splitlines()]
        self.assertEqual(
            sorted((row[1], int(row[6]) > 200) for row in rows),
            [("swapped", False), ("swapped", True)],
        )
