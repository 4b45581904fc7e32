"""Edge cases of score range, length and composition give the same rows as BLAST+."""

from random import Random

import samples
from harness import BUILD, DATA, ProgramTest
from sequence_generators import AMINO_ACIDS, BASES, back_translate, generate_protein, mutate

BOUNDARIES = [2**7, 2**8, 2**15, 2**16]
SELF_SCORES = dict(zip(AMINO_ACIDS, [4, 9, 6, 5, 6, 6, 8, 4, 5, 4, 5, 6, 7, 5, 5, 4, 5, 4, 11, 7]))
COLUMNS = "6 std score"


def add_adjacent_values(boundaries: list[int]) -> list[int]:
    return [boundary + step for boundary in boundaries for step in (-1, 0, 1)]


def generate_protein_with_score(random: Random, score: int) -> str:
    """Returns a protein whose BLOSUM62 self-alignment has `score`."""
    letters = []
    while score >= 24:
        letters.append(random.choice(AMINO_ACIDS))
        score -= SELF_SCORES[letters[-1]]
    return "".join(letters) + "K" * (score % 4) + "A" * ((score - 5 * (score % 4)) // 4)


class EdgeCases(ProgramTest):
    def compare_with_blast(
        self, program: str, queries: list[str], subjects: list[str], *options: object
    ) -> list[list[str]]:
        """Returns the rows at E <= 1e-8, and asserts that they equal BLAST+'s."""
        for name, sequences in ("q", queries), ("s", subjects):
            self.write_file(name, samples.format_numbered_fasta(name, sequences))
        search = program, "-query", "q", "-subject", "s", "-evalue", 1e-8, "-outfmt", COLUMNS
        expected = self.run_command(*search, *options, env={"BATCH_SIZE": "1"}).stdout.decode()
        self.assertTrue(expected)
        self.assertEqual(self.run_scatterblast(*search, *options).stdout.decode(), expected)
        return [line.split("\t") for line in expected.splitlines()]

    def test_protein_scores_around_powers_of_two(self) -> None:
        random = Random(1)
        scores = add_adjacent_values(
            BOUNDARIES + [2**15 // 32, 2**16 // 32]
        )  # adjusted scores are scaled by 32
        proteins = [generate_protein_with_score(random, score) for score in scores]
        rows = self.compare_with_blast("blastp", proteins, proteins, "-comp_based_stats", 0)
        self.assertEqual([int(row[12]) for row in rows], scores)
        self.compare_with_blast("blastp", proteins, proteins)

    def test_protein_lengths_around_powers_of_two(self) -> None:
        random = Random(2)
        for lengths in add_adjacent_values(BOUNDARIES[:2]), [2**15 - 1, 2**15 + 1], [2**16 + 1]:
            proteins = [generate_protein(random, n) for n in lengths]
            homologs = [
                p[:20] + mutate(random, p[20:-20], AMINO_ACIDS, 0.1) + p[-20:] for p in proteins
            ]
            rows = self.compare_with_blast("blastp", proteins, homologs)
            self.assertEqual([(row[6], int(row[7])) for row in rows], [("1", n) for n in lengths])

    def test_base_lengths_and_scores_around_powers_of_two(self) -> None:
        random = Random(3)
        genes = [
            "".join(random.choices(BASES, k=n)) for n in add_adjacent_values(BOUNDARIES + [2**14])
        ]
        for task in "megablast", "blastn", "dc-megablast":
            rows = self.compare_with_blast("blastn", genes, genes, "-task", task)
            self.assertEqual([int(row[3]) for row in rows], list(map(len, genes)))

    def test_translations_longer_than_16_bits(self) -> None:
        random = Random(4)
        proteins = [generate_protein(random, n) for n in (2**15 // 3 + 1, 2**16 // 3 + 1)]
        genes = [back_translate(random, protein) for protein in proteins]
        for search in ("blastx", genes, proteins), ("tblastn", proteins, genes):
            self.assertEqual(
                [int(row[3]) for row in self.compare_with_blast(*search)], list(map(len, proteins))
            )

    def test_repeat_proteins(self) -> None:
        random = Random(5)
        units = ["GPP", "YSPTSPS", "GAGAGS", samples.read_sequences("proteins.faa")[0][:33], "Q"]
        repeats = [mutate(random, unit * (300 // len(unit)), AMINO_ACIDS, 0.1) for unit in units]
        homologs = [mutate(random, repeat, AMINO_ACIDS, 0.1) for repeat in repeats]
        self.compare_with_blast("blastp", repeats, homologs, "-comp_based_stats", 0)
        self.compare_with_blast("blastp", repeats, homologs)

    def test_translations_with_stops_and_ambiguous_residues(self) -> None:
        random = Random(6)
        proteins = [protein[:200] for protein in samples.read_sequences("proteins.faa")[:6]]
        with_stops = [mutate(random, protein, "*", 0.15) for protein in proteins]
        genes = [back_translate(random, protein) for protein in with_stops] + ["TAATAGTGA" * 50]
        ambiguous = [mutate(random, protein, "UOJBZ", 0.15) for protein in proteins]
        for mode in 0, 1, 2:
            self.compare_with_blast("blastx", genes, ambiguous, "-comp_based_stats", mode)
            self.compare_with_blast("tblastn", ambiguous, genes, "-comp_based_stats", mode)
            self.compare_with_blast(
                "blastp", ambiguous, with_stops + ambiguous, "-comp_based_stats", mode
            )

    def test_a_primer_gets_a_hint_except_under_a_blast_name(self) -> None:
        self.write_file("q", f">primer\n{samples.read_sequences('ests.fna')[0][100:119]}\n")
        search = "blastn", "-query", "q", "-subject", DATA / "ests.fna", "-outfmt", "6"
        result = self.run_scatterblast(*search)
        self.assertEqual(result.stdout, b"")
        self.assertIn(b"-task blastn-short", result.stderr)
        result = self.run_scatterblast(*search, "-task", "blastn-short")
        self.assertTrue(result.stdout)
        self.assertEqual(result.stderr, b"")
        result = self.run_command(BUILD / "blast-names/blastn", *search[1:])
        self.assertEqual((result.stdout, result.stderr), (b"", b""))
