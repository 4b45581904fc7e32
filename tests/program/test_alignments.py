"""For the pairs that both find, the protein programs print the same rows as BLAST+."""

import random

import samples
from harness import DATA, ProgramTest
from sequence_generators import generate_dna, generate_protein, get_codons, reverse_complement
from support import compare

COLUMNS = "6 qseqid sseqid positive length btop gapopen qstart qend sstart send evalue bitscore"
UNADJUSTED = ("-comp_based_stats", 0)


def generate_gene(generator: random.Random, protein: str) -> str:
    """Encodes `protein` on either strand, with two of: a frameshift, introns, ambiguous bases."""
    codons = [generator.choice(get_codons(residue)) for residue in protein]
    for insertion in generator.sample(
        ["A", generate_dna(generator, 100), generate_dna(generator, 700), "NNRNYN"], 2
    ):
        codons.insert(generator.randrange(len(codons)), insertion)
    forward = "".join(codons)
    return generator.choice([forward, reverse_complement(forward)])


class Alignments(ProgramTest):
    def setUp(self) -> None:
        super().setUp()
        self.write_file(
            "proteins.faa", samples.format_fasta(samples.read_records("proteins.faa")[:12])
        )
        self.write_file("ests.fna", samples.format_fasta(samples.read_records("ests.fna")[:20]))
        self.run_command(
            "makeblastdb", "-in", DATA / "swissprot.faa", "-dbtype", "prot", "-out", "db"
        )

    def make_genome(self) -> None:
        generator = random.Random(4)
        genes = [
            generate_gene(generator, letters) + generate_dna(generator, generator.randrange(600))
            for _, letters in samples.read_records("swissprot.faa")[::8]
        ]
        records = [(f"contig{i}", "".join(genes[i::5])) for i in range(5)]
        self.write_file("genome.fna", samples.format_fasta(records))
        self.run_command("makeblastdb", "-in", "genome.fna", "-dbtype", "nucl", "-out", "db")

    def assert_same_rows(self, program: str, query: str, *options: object) -> None:
        """Requires identical rows at E <= 1e-3, and the thresholds for the other rows."""
        links_hsps = "-ungapped" in options or program == "tblastx"
        search = (program, "-query", query, "-db", "db", *options, "-outfmt", COLUMNS)
        with self.subTest(search=search):
            # With more than one query in a batch, BLAST+'s chains depend on their mean length.
            self.run_command(
                *search, "-out", "expected.tsv", env={"BATCH_SIZE": "1"} if links_hsps else {}
            )
            self.run_scatterblast(*search, "-out", "actual.tsv")
            expected, actual = (
                compare.read_table(str(self.directory / n)) for n in ("expected.tsv", "actual.tsv")
            )
            counts = compare.compare_tables(expected, actual, 500, open_lists=False)
            self.assertGreater(counts["same_row"][1], 10)
            self.assertEqual(*counts["same_row"])
            counts.pop("found_10", None)  # measures the seed filters, and needs a larger sample
            self.assertEqual(compare.find_violations(counts), [], counts)

    def test_composition_modes(self) -> None:
        for mode in range(4):
            self.assert_same_rows("blastp", "proteins.faa", "-comp_based_stats", mode)
            self.assert_same_rows("blastx", "ests.fna", "-comp_based_stats", mode)

    def test_matrices_and_gap_costs(self) -> None:
        for matrix in "BLOSUM45 BLOSUM50 BLOSUM80 BLOSUM90 PAM30 PAM70".split():
            self.assert_same_rows("blastp", "proteins.faa", "-matrix", matrix)
        self.assert_same_rows("blastp", "proteins.faa", "-matrix", "PAM250", "-gapopen", 14)
        self.assert_same_rows("blastx", "ests.fna", "-gapopen", 7, "-gapextend", 2)

    def test_words_and_masks(self) -> None:
        for options in (
            ("-word_size", 2),
            ("-threshold", 15),
            ("-window_size", 0),
            ("-window_size", 10),
            ("-seg", "yes"),
            ("-seg", "yes", "-soft_masking", "true"),
            ("-word_size", 6, "-threshold", 21),
        ):
            self.assert_same_rows("blastp", "proteins.faa", *options)

    def test_xdrops_above_the_range_of_the_default_kernels(self) -> None:
        xdrop_options = ("-xdrop_ungap", 100, "-xdrop_gap", 60, "-xdrop_gap_final", 500)
        self.assert_same_rows("blastp", "proteins.faa", *xdrop_options, "-evalue", 1e-40)

    def test_ungapped(self) -> None:
        self.assert_same_rows("blastp", "proteins.faa", "-ungapped", *UNADJUSTED)
        self.assert_same_rows("blastx", "ests.fna", "-ungapped", *UNADJUSTED)

    def test_tblastn(self) -> None:
        self.make_genome()
        for options in (
            (),
            UNADJUSTED,
            ("-sum_stats", "false"),
            ("-max_intron_length", 1000),
            ("-db_gencode", 4),
            ("-ungapped", *UNADJUSTED),
            ("-dbsize", 10**9),  # only regions around seeds are searched
            ("-dbsize", 10**9, *UNADJUSTED),
        ):
            self.assert_same_rows("tblastn", "proteins.faa", *options)

    def test_tblastx(self) -> None:
        self.make_genome()
        self.assert_same_rows("tblastx", "ests.fna")

    def test_alignment_that_leaves_its_initial_region_is_complete(self) -> None:
        generator = random.Random(5)
        protein = generate_protein(generator, 6000)
        coded = ["".join(get_codons(r)[0] for r in p) for p in samples.wrap_letters(protein, 100)]
        inserted = "".join(segment + generate_dna(generator, 45) for segment in coded)
        self.write_file("q.faa", samples.format_fasta([("q", protein)]))
        self.write_file(
            "s.fna", samples.format_fasta([("s", generate_dna(generator, 30000) + inserted)])
        )
        search = ("tblastn", "-query", "q.faa", "-subject", "s.fna", "-dbsize", 10**9)
        for mode in 0, 2:
            options = ("-comp_based_stats", mode, "-evalue", 1e-9, "-outfmt", "6 qstart qend score")
            rows = self.run_scatterblast(*search, *options).stdout
            self.assertEqual(rows, self.run_command(*search, *options).stdout)
            self.assertRegex(rows, rb"^1\t6000\t\d+\n$")

    def test_identical_subjects_are_reported_in_reverse_order(self) -> None:
        _, protein = samples.read_records("proteins.faa")[0]
        variants = [protein, protein, protein[:-1] + "W", protein, protein]
        self.write_file(
            "s.faa", samples.format_fasta([(f"s{i}", s) for i, s in enumerate(variants)])
        )
        search = ("blastp", "-query", "proteins.faa", "-subject", "s.faa", "-evalue", 1e-9)
        rows = self.run_scatterblast(*search, "-outfmt", 6).stdout
        self.assertEqual(rows, self.run_command(*search, "-outfmt", 6).stdout)
        self.assertEqual(len(rows.splitlines()), len(variants))
