"""Long sequences are partitioned among threads and ranks without changing the output."""

from random import Random

import samples
from cluster import ClusterTest
from harness import skip_if_sanitized
from sequence_generators import back_translate, generate_protein, mutate, reverse_complement

LENGTH = 2_300_000  # long enough for a subgroup of ranks
# The offsets at which seeding splits a subject, its frames, and a query.
CHUNK_BOUNDARIES = 1 << 20, 3 << 18, 1 << 21
BAND_START = 1 << 14  # the first diagonal of a diagonal band
COLUMNS = "6 qstart qend sstart send score btop"
LAYOUTS = [
    (0, 3, ""),
    (2, 1, "-fragments 2"),
    (4, 2, "-fragments 3 -master dedicated -max_memory 4M"),
]


def generate_long_dna(random: Random, length: int) -> str:
    return random.randbytes(length).translate(b"ACGT" * 64).decode()


def overwrite_ranges(letters: str, replacements: dict[int, str]) -> str:
    result = bytearray(letters.encode())
    for offset, replacement in replacements.items():
        result[offset : offset + len(replacement)] = replacement.encode()
    return result.decode()


class LongSequences(ClusterTest):
    def setUp(self) -> None:
        super().setUp()
        self.random = Random(1)

    def write_sequences(self, name: str, *sequences: str) -> None:
        self.write_file(name, samples.format_numbered_fasta(name, sequences))

    def search_in_every_layout(self, *search: object) -> list[list[int]]:
        search = (*search, "-outfmt", COLUMNS)
        expected = self.run_scatterblast(*search, "-num_threads", 1).stdout
        for ranks, threads, options in LAYOUTS:
            with self.subTest(search=search, ranks=ranks):
                layout = *options.split(), "-num_threads", threads, "-report", "report.json"
                self.assertEqual(
                    self.run_scatterblast(*search, *layout, ranks=ranks).stdout, expected
                )
                self.assertEqual(self.read_report()["crew"], self.read_report()["fragments"])
        return [[int(field) for field in row.split()[:4]] for row in expected.splitlines()]

    def test_genes_across_chunk_boundaries(self) -> None:
        protein = generate_protein(self.random, 300)
        gene = back_translate(self.random, protein)
        starts = sorted(boundary - 450 for boundary in CHUNK_BOUNDARIES)
        self.write_sequences(
            "long",
            overwrite_ranges(generate_long_dna(self.random, LENGTH), dict.fromkeys(starts, gene)),
        )
        self.write_sequences("gene", gene)
        self.write_sequences("protein", protein)
        gene_ranges = [[start + 1, start + 900] for start in starts]
        strict = "-evalue", 1e-100, "-sum_stats", "false"
        for program, short, length, options in (
            ("blastn", "gene", 900, ()),
            ("tblastn", "protein", 300, ()),
            ("tblastn", "protein", 300, ("-dbsize", 10**9)),
        ):
            search = program, "-query", short, "-subject", "long", *strict, *options
            self.assertEqual(
                sorted(self.search_in_every_layout(*search)), [[1, length, *p] for p in gene_ranges]
            )
        for program, short, length, options in (
            ("blastn", "gene", 900, ()),
            ("blastx", "protein", 300, ()),
            ("blastx", "protein", 300, ("-dbsize", 10**9)),
        ):
            search = program, "-query", "long", "-subject", short, *strict, *options
            self.assertEqual(
                sorted(self.search_in_every_layout(*search)), [[*p, 1, length] for p in gene_ranges]
            )
        for query, subject in ("gene", "long"), ("long", "gene"):
            rows = self.search_in_every_layout(
                "tblastx", "-query", query, "-subject", subject, *strict
            )
            self.assertEqual(
                rows.count([1, 900, *gene_ranges[0]]) + rows.count([*gene_ranges[0], 1, 900]), 1
            )

    def test_repeats_and_an_alignment_across_diagonal_bands(self) -> None:
        unit, left, right = (generate_long_dna(self.random, n) for n in (100, 2000, 2000))
        copies = {
            offset: mutate(self.random, unit, "ACGT", 0.03)
            for offset in range(30_000, LENGTH, 1500)
        }
        copies = {
            offset: reverse_complement(c) if offset % 9 else c for offset, c in copies.items()
        }
        copies[BAND_START - 4] = left + "ACGTTGCA" + right
        self.write_sequences(
            "long", overwrite_ranges(generate_long_dna(self.random, LENGTH), copies), unit
        )
        self.write_sequences("query", left + right + "N" * 50 + unit)
        for task in "megablast", "blastn":
            search = "blastn", "-task", task, "-query", "query", "-subject", "long"
            rows = self.search_in_every_layout(*search)
            self.assertEqual(
                [row for row in rows if row[0] < 4000 and row[1] - row[0] > 200],
                [[1, 4000, BAND_START - 3, BAND_START + 4004]],
            )
            self.assert_meets_thresholds(*search)

    def test_long_translated_query_meets_the_thresholds(self) -> None:
        proteins = [
            letters for _, letters in samples.read_records("proteins.faa") if len(letters) < 900
        ]
        genes = [back_translate(self.random, protein) for protein in proteins[:12]]
        spacers = [generate_long_dna(self.random, 700 + i) for i in range(len(genes))]
        oriented = [reverse_complement(g) if i % 2 else g for i, g in enumerate(genes)]
        self.write_sequences("contig", "".join(map(str.__add__, spacers, oriented)))
        search = "blastx", "-query", "contig", "-db", "db/sp", "-comp_based_stats", 0
        self.assert_meets_thresholds(*search)
        self.assert_meets_thresholds(*search, "-dbsize", 200_000_000)

    def test_a_dense_tandem_repeat(self) -> None:
        unit = generate_protein(self.random, 40)
        gene = back_translate(self.random, unit)
        self.write_sequences("protein", unit * 3)
        self.write_sequences(
            "array", "".join(mutate(self.random, gene, "ACGT", 0.04) for _ in range(80))
        )
        for statistics in 0, 2:
            options = "-comp_based_stats", statistics
            self.assert_meets_thresholds(
                "tblastn", "-query", "protein", "-subject", "array", *options
            )
            self.assert_meets_thresholds(
                "blastx", "-query", "array", "-subject", "protein", *options
            )

    @skip_if_sanitized
    def test_a_million_hits_stay_within_max_memory(self) -> None:
        unit = generate_long_dna(self.random, 32)
        self.write_sequences("query", "".join(unit + "N" * 60 for _ in range(100)))
        self.write_sequences(
            "long",
            "".join(unit + generate_long_dna(self.random, 100 + i % 50) for i in range(10_000)),
        )
        search = "blastn", "-query", "query", "-subject", "long", "-outfmt", 6, "-num_threads", 2
        self.run_scatterblast(
            *search, "-max_memory", "200M", "-out", "out", "-report", "report.json"
        )
        self.assertEqual(self.output_path.read_bytes().count(b"\n"), 1_000_000)
        self.assertLess(self.get_rank_values("peak_memory_bytes")[0], 200 << 20)
