"""The output does not depend on the number of ranks, their layout or the writer."""

import re

from cluster import read_record_texts
from determinism import SEARCHES, TABLE, DeterminismTest
from harness import DATA

# Ranks, threads and options, assigned to the searches round-robin.
LAYOUTS = [
    (1, 2, ""),
    (2, 1, "-fragments 2"),
    (2, 2, "-groups 2 -schedule static"),
    (3, 1, "-fragments 2 -master dedicated"),
    (3, 3, "-fragments 3 -max_memory 4M"),
    (4, 2, "-fragments 2 -groups 2"),
    (4, 1, "-groups 4 -db_load all -writer parallel"),
    (5, 1, ""),
    (5, 1, "-fragments 5"),
    (6, 1, "-fragments 2 -groups 2 -master dedicated -schedule static -writer parallel"),
    (6, 1, "-fragments 3 -db_load broadcast -max_memory 4M"),
    (7, 1, "-master dedicated"),
    (8, 1, "-fragments 8"),
    (8, 1, "-fragments 2 -groups 4 -writer parallel -max_memory 4M"),
]


class Layouts(DeterminismTest):
    def test_layouts(self) -> None:
        expected = [self.get_expected_output(row) for row in range(len(SEARCHES))]
        for index in range(max(len(LAYOUTS), 2 * len(SEARCHES))):
            row, (ranks, threads, options) = index % len(SEARCHES), LAYOUTS[index % len(LAYOUTS)]
            with self.subTest(search=SEARCHES[row], ranks=ranks, options=options):
                command = (*self.build_search(row), *options.split(), "-out", "out")
                result = self.run_scatterblast(
                    *command, ranks=ranks, env={"OMP_NUM_THREADS": str(threads)}
                )
                self.assertEqual(self.output_path.read_bytes(), expected[row])
                self.assertNotIn(b"scatterblast:", result.stderr)
                self.assertFalse(self.journal_path.exists())

    def test_formats(self) -> None:
        for output_format, writer in (0, "parallel"), (5, "single"), (15, "parallel"):
            with self.subTest(outfmt=output_format):
                search = (*self.build_search(2)[: -len(TABLE)], "-outfmt", output_format)
                self.run_scatterblast(
                    *search, "-groups", 2, "-writer", writer, "-out", "out", ranks=4
                )
                self.assertEqual(self.output_path.read_bytes(), self.run_baseline(*search))

    def test_sam_is_assembled_from_every_rank(self) -> None:
        search = (
            "blastn",
            "-query",
            DATA / "ests.fna",
            "-db",
            "db/ests.fna",
            "-outfmt",
            "17 SR SQ",
        )
        self.run_scatterblast(*search, "-groups", 2, "-writer", "parallel", "-out", "out", ranks=4)
        self.assertEqual(self.output_path.read_bytes(), self.run_baseline(*search))

    def test_pipes_and_fasta_subjects(self) -> None:
        queries, subjects = DATA / "proteins.faa", DATA / "swissprot.faa"
        expected = self.run_baseline("blastp", "-query", queries, "-subject", subjects, *TABLE)
        for piped, names in (queries, ("-", subjects)), (subjects, (queries, "-")):
            search = ("blastp", "-query", names[0], "-subject", names[1], "-groups", 2, *TABLE)
            result = self.run_scatterblast(
                *search, "-schedule", "static", ranks=4, stdin=piped.read_bytes()
            )
            self.assertEqual(result.stdout, expected)

    def test_more_ranks_than_queries_or_subjects(self) -> None:
        two = self.write_file("two.faa", "".join(read_record_texts(DATA / "proteins.faa")[:2]))
        for queries in two, self.write_file("none.faa", ""):
            search = ("blastp", "-query", queries, "-subject", two, "-outfmt", 7)
            expected = self.run_scatterblast(*search).stdout
            self.assertTrue(re.search(rb"processed [02] queries", expected))
            self.assertEqual(
                self.run_scatterblast(*search, "-fragments", 3, ranks=9).stdout, expected
            )
