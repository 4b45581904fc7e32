"""Gapped blastx of genes that cross a boundary of BLAST+'s query chunks, against BLAST+."""

from random import Random

import samples
from harness import ProgramTest
from sequence_generators import (
    AMINO_ACIDS,
    back_translate,
    generate_dna,
    generate_protein,
    mutate,
    reverse_complement,
)

CHUNK_STRIDE = 9705  # bases between the starts of adjacent chunks, which overlap by 297


class QueryChunks(ProgramTest):
    def assert_rows_match_blast(self, *options: object) -> None:
        arguments = "blastx", "-query", "query.fa", "-subject", "subject.fa", "-outfmt", 6
        command = *arguments, "-evalue", 1e-5, *options
        expected = self.run_command(*command, env={"BATCH_SIZE": "1"}).stdout.splitlines()
        self.assertTrue(expected)
        self.assertEqual(
            sorted(self.run_scatterblast(*command).stdout.splitlines()), sorted(expected)
        )

    def test_hsp_suppresses_seeds_on_distant_diagonals(self) -> None:
        """The repeat's second HSP would leave the main HSP through a gap and a seedless flank."""
        random = Random(2)
        spacer, repeat = generate_protein(random, 500), generate_protein(random, 100)
        gene = back_translate(random, "CAA" * 6 + "DDDD" + repeat + spacer + "CGG" * 6 + repeat)
        subject = repeat + spacer + "CGG" * 6 + repeat
        self.write_file(
            "query.fa", samples.format_numbered_fasta("q", [generate_dna(random, 15000) + gene])
        )
        self.write_file("subject.fa", samples.format_numbered_fasta("s", [subject]))
        self.assert_rows_match_blast("-seg", "no", "-comp_based_stats", 0, "-dbsize", 10**8)

    def test_genes_across_chunk_boundaries_match_blast(self) -> None:
        """On the minus strand, the composition comes from the better half of the split HSP."""
        random = Random(1)
        query, subjects = "", []
        for index, offset in enumerate(range(-1150, 300, 245), start=1):
            protein = generate_protein(random, 400)
            gene = back_translate(random, protein) + "TAA"
            query += generate_dna(random, index * CHUNK_STRIDE + offset - len(query))
            query += reverse_complement(gene) if index % 2 else gene
            subjects += [mutate(random, protein, AMINO_ACIDS, rate) for rate in (0.1, 0.3, 0.5)]
        query += generate_dna(random, CHUNK_STRIDE)
        self.write_file(
            "query.fa", samples.format_numbered_fasta("q", [query, query + "A", query + "AA"])
        )
        self.write_file("subject.fa", samples.format_numbered_fasta("s", subjects))
        for options in (), ("-comp_based_stats", 0), ("-strand", "minus"):
            with self.subTest(options):
                self.assert_rows_match_blast(*options)
