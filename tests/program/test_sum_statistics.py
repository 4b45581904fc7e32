"""E-values of linked HSPs, long translated queries and tblastn's subject length, against BLAST+."""

from random import Random

import samples
from harness import ProgramTest
from sequence_generators import (
    AMINO_ACIDS,
    BASES,
    back_translate,
    generate_dna,
    generate_protein,
    mutate,
)


class SumStatistics(ProgramTest):
    def assert_rows_match_blast(
        self, program: str, queries: list[str], subjects: list[str], *options: object
    ) -> None:
        self.write_file("query.fa", samples.format_numbered_fasta("q", queries))
        self.write_file("subject.fa", samples.format_numbered_fasta("s", subjects))
        arguments = program, "-query", "query.fa", "-subject", "subject.fa", "-outfmt", 6, *options
        expected = (
            self.run_command(*arguments, env={"BATCH_SIZE": "1"}).stdout.decode().splitlines()
        )
        actual = self.run_scatterblast(*arguments).stdout.decode().splitlines()
        self.assertTrue(expected)
        self.assertEqual(sorted(actual), sorted(expected))

    def test_tblastx_chains_include_random_hsps_far_from_seeds(self) -> None:
        random = Random(1)
        genes = [back_translate(random, generate_protein(random, 80)) for _ in range(4)]
        query = "".join(generate_dna(random, 10000) + gene for gene in genes)
        subject = "".join(
            generate_dna(random, 40000) + mutate(random, gene, BASES, 0.1) for gene in genes
        )
        self.assert_rows_match_blast("tblastx", [query], [subject], "-evalue", 1e-5)

    def test_subnormal_evalue_of_a_small_gap_chain_is_not_a_tie(self) -> None:
        """The small-gap chains of these lengths straddle the range of subnormal doubles."""
        random = Random(2)
        queries, subjects = [], []
        for length in range(200, 230, 3):
            exons = [generate_protein(random, size) for size in (length, length, 15)]
            queries.append("X" * 20 + ("X" * 20).join(exons))
            first, second, third = (back_translate(random, exon) for exon in exons)
            subjects.append(first + "TAA" * 25 + second + "TAA" * 200 + third)
        options = "-ungapped", "-comp_based_stats", 0, "-seg", "no", "-evalue", 1e-3
        self.assert_rows_match_blast("tblastn", queries, subjects, *options)

    def test_blastx_keeps_preliminary_hsps_by_the_length_of_their_chunk(self) -> None:
        """A weak HSP that survives widens the composition window of the strong one before it."""
        random = Random(3)
        query, subjects = "", []
        for weak_length in range(8, 20):
            strong, weak = generate_protein(random, 60), generate_protein(random, weak_length)
            query += generate_dna(random, 8300) + back_translate(
                random,
                strong + generate_protein(random, 300) + weak + generate_protein(random, 200),
            )
            subjects.append(
                mutate(random, strong, AMINO_ACIDS, 0.2) + generate_protein(random, 300) + weak
            )
        options = "-dbsize", 10**8, "-evalue", 1e-3
        self.assert_rows_match_blast("blastx", [query], subjects, *options)

    def test_tblastn_subject_length_is_the_end_of_a_partial_translation(self) -> None:
        random = Random(4)
        protein = generate_protein(random, 100)
        subjects = [
            generate_dna(random, flank)
            + back_translate(random, protein)
            + generate_dna(random, 2000 - flank)
            for flank in range(0, 2001, 125)
        ]
        for gap_options in ("-xdrop_gap_final", 15), ("-gapopen", 11, "-gapextend", 2), ():
            with self.subTest(gap_options):
                options = "-comp_based_stats", 0, "-evalue", 1e-3, *gap_options
                self.assert_rows_match_blast("tblastn", [protein], subjects, *options)

    def test_subject_stays_masked_for_an_identical_hsp_that_is_not_the_first(self) -> None:
        random = Random(5)
        protein = generate_protein(random, 300)
        subject = mutate(random, protein, AMINO_ACIDS, 0.3) + "QP" * 20 + protein[:60]
        self.assert_rows_match_blast("blastp", [protein], [subject], "-evalue", 1e-3)
