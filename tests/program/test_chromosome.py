"""A 100 Mb sequence as subject and as query: alignments are complete, with correct coordinates."""

import json
from random import Random

import samples
from harness import ProgramTest, skip_if_sanitized
from sequence_generators import back_translate, generate_protein

LENGTH = 100_000_000
RESIDUE_COUNT = 400
GENE_OFFSET = LENGTH - 5_000


class Chromosome(ProgramTest):
    def setUp(self) -> None:
        super().setUp()
        random = Random(1)
        protein = generate_protein(random, RESIDUE_COUNT)
        gene = back_translate(random, protein)
        bases = bytearray(random.randbytes(LENGTH).translate(b"ACGT" * 64))
        bases[GENE_OFFSET : GENE_OFFSET + len(gene)] = gene.encode()
        self.write_file("chromosome", b">chromosome\n" + bases + b"\n")
        self.write_file("gene", samples.format_fasta([("gene", gene)]))
        self.write_file("protein", samples.format_fasta([("protein", protein)]))

    def search_coordinates(self, program: str, query: str, subject: str) -> list[int]:
        search = program, "-query", query, "-subject", subject, "-evalue", 1e-20
        rows = self.run_scatterblast(*search, "-outfmt", "6 qstart qend sstart send").stdout
        return [int(number) for number in rows.split()]

    def test_as_subject(self) -> None:
        gene_range = [GENE_OFFSET + 1, GENE_OFFSET + 3 * RESIDUE_COUNT]
        self.assertEqual(
            self.search_coordinates("blastn", "gene", "chromosome"),
            [1, 3 * RESIDUE_COUNT, *gene_range],
        )
        self.assertEqual(
            self.search_coordinates("tblastn", "protein", "chromosome"),
            [1, RESIDUE_COUNT, *gene_range],
        )

    def test_as_query(self) -> None:
        gene_range = [GENE_OFFSET + 1, GENE_OFFSET + 3 * RESIDUE_COUNT]
        self.assertEqual(
            self.search_coordinates("blastn", "chromosome", "gene"),
            [*gene_range, 1, 3 * RESIDUE_COUNT],
        )

    @skip_if_sanitized
    def test_a_translated_query_stays_within_the_default_memory(self) -> None:
        search = "blastx", "-query", "chromosome", "-subject", "protein", "-evalue", 1e-20
        rows = self.run_scatterblast(
            *search, "-outfmt", "6 qstart qend", "-report", "report"
        ).stdout
        self.assertEqual(rows, f"{GENE_OFFSET + 1}\t{GENE_OFFSET + 3 * RESIDUE_COUNT}\n".encode())
        rank = json.loads((self.directory / "report").read_text())["by_rank"][0]
        self.assertLess(rank["peak_memory_bytes"], 1700 << 20)
