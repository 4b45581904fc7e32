"""The thresholds hold where nearly all hits are random, which are the hardest to find."""

import samples
from harness import DATA
from sensitivity import SensitivityTest
from sequence_generators import BASES, generate_dna, generate_protein, mutate

UNGAPPED = "-ungapped", "-comp_based_stats", 0


class RandomHits(SensitivityTest):
    def test_peptides(self) -> None:
        proteins = self.make_database("prot", samples.read_sequences("swissprot.faa"))
        contigs = self.make_database("nucl", [generate_dna(self.random, 20_000) for _ in range(10)])
        for evalue in 10, 200:
            search = "-query", DATA / "peptides.faa", "-evalue", evalue
            self.assert_meets_thresholds("blastp", *search, "-db", proteins)
            self.assert_meets_thresholds(
                "blastp", *search, "-db", proteins, "-task", "blastp-short"
            )
            self.assert_meets_thresholds("tblastn", *search, "-db", contigs)

    def test_a_high_threshold_adds_no_hits(self) -> None:
        search = "blastp", "-query", DATA / "proteins.faa", "-subject", DATA / "swissprot.faa"
        self.assert_meets_thresholds(*search, "-threshold", 999, "-dbsize", 10**7)

    def test_chains_among_the_repeats_of_one_long_subject(self) -> None:
        unit = generate_dna(self.random, 300)

        def generate_repeats(count: int, spacer_length: int) -> list[str]:
            parts = (mutate(self.random, unit, BASES, 0.2) for _ in range(count))
            return ["".join(part + generate_dna(self.random, spacer_length) for part in parts)]

        subject = self.write_sequences("subject", generate_repeats(40, 10_000))
        self.assert_meets_thresholds(
            "tblastx",
            "-query",
            self.write_sequences("q", generate_repeats(3, 500)),
            "-subject",
            subject,
        )

    def test_ungapped_chains(self) -> None:
        proteins = self.make_database(
            "prot", [generate_protein(self.random, 400) for _ in range(3000)]
        )
        contigs = self.make_database("nucl", [generate_dna(self.random, 20_000) for _ in range(50)])
        genes = self.write_sequences("genes", [generate_dna(self.random, 900) for _ in range(8)])
        long_genes = self.write_sequences("long", [generate_dna(self.random, 13_000)])
        queries = self.write_sequences("q", [generate_protein(self.random, 300) for _ in range(20)])
        self.assert_meets_thresholds("blastp", "-query", queries, "-db", proteins, *UNGAPPED)
        self.assert_meets_thresholds("tblastn", "-query", queries, "-db", contigs, *UNGAPPED)
        for bases in genes, long_genes:
            self.assert_meets_thresholds("blastx", "-query", bases, "-db", proteins, *UNGAPPED)
            self.assert_meets_thresholds("tblastx", "-query", bases, "-db", contigs)
