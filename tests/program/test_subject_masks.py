"""-lcase_masking excludes seeds from the lowercase ranges of -subject, as in BLAST+."""

import re
from random import Random

from harness import ProgramTest
from samples import format_fasta, format_numbered_fasta
from sequence_generators import (
    AMINO_ACIDS,
    BASES,
    back_translate,
    generate_dna,
    generate_protein,
    mutate,
    reverse_complement,
)

SEARCHES = (
    "blastn -query q.fna -subject s.fna",
    "blastn -query q.fna -subject s.fna -task blastn",
    "blastn -query q.fna -subject s.fna -task dc-megablast",
    "blastn -query q.fna -subject s.fna -task blastn -subject_loc 20-250",
    "blastp -query q.faa -subject s.faa",
    "blastp -query q.faa -subject s.faa -task blastp-fast -word_size 6 -threshold 21",
    "blastx -query q.fna -subject s.faa",
    "psiblast -query q.faa -subject s.faa",
    "tblastn -query q.faa -subject s.fna",
    "tblastx -query q.fna -subject s.fna",
)


def mask_randomly(random: Random, letters: str, max_window_length: int) -> str:
    """Returns `letters` in lowercase, except in up to two windows."""
    masked = letters.lower()
    for _ in range(random.randrange(3)):
        start = random.randrange(len(letters))
        end = start + random.randrange(max_window_length)
        masked = masked[:start] + letters[start:end] + masked[end:]
    return masked


class SubjectMaskTest(ProgramTest):
    def setUp(self) -> None:
        super().setUp()
        random = Random(1)
        protein = generate_protein(random, 90)
        gene = back_translate(random, protein)
        self.write_file("q.faa", format_fasta([("q", protein)]))
        self.write_file("q.fna", format_fasta([("q", gene)]))
        # Adjacent proteins are identical but for their masks.
        proteins = [mutate(random, protein, AMINO_ACIDS, 0.1) for _ in range(20)]
        copies = [mask_randomly(random, letters, 14) for letters in proteins for _ in range(3)]
        self.write_file("s.faa", format_numbered_fasta("s", [protein, protein.lower(), *copies]))
        genes = [
            generate_dna(random, index % 3)
            + mutate(random, gene, BASES, 0.02)
            + generate_dna(random, index % 5)
            for index in range(60)
        ]
        genes[::2] = map(reverse_complement, genes[::2])
        masked_genes = [mask_randomly(random, letters, 45) for letters in genes]
        self.write_file("s.fna", format_numbered_fasta("s", [gene, gene.lower(), *masked_genes]))

    def test_every_program_reports_the_subjects_of_blast(self) -> None:
        for search in SEARCHES:
            with self.subTest(search):
                command = [*search.split(), "-evalue", "1e-15", "-outfmt", "6 sseqid score sseq"]
                expected = self.run_command(*command, "-lcase_masking").stdout.splitlines()
                actual = self.run_scatterblast(*command, "-lcase_masking").stdout.splitlines()
                self.assertEqual(sorted(actual), sorted(expected))
                self.assertLess(
                    len(actual), len(self.run_scatterblast(*command).stdout.splitlines())
                )

    def test_format_0_shows_masks_in_lower_case(self) -> None:
        pattern = re.compile(rb"^Sbjct.*", re.MULTILINE)
        for search in (SEARCHES[0], SEARCHES[1], SEARCHES[4], SEARCHES[8]):
            with self.subTest(search):
                command = [*search.split(), "-evalue", "1e-15", "-lcase_masking"]
                expected = pattern.findall(self.run_command(*command).stdout)
                self.assertEqual(pattern.findall(self.run_scatterblast(*command).stdout), expected)

    def test_ranks_give_identical_output(self) -> None:
        for search in (SEARCHES[1], SEARCHES[4], SEARCHES[8]):
            command = [*search.split(), "-lcase_masking", "-num_threads", "1"]
            actual = self.run_scatterblast(*command, "-fragments", 3, ranks=3).stdout
            self.assertEqual(actual, self.run_scatterblast(*command).stdout, search)

    def test_masks_are_sent_to_ranks_that_cannot_read_the_subjects(self) -> None:
        subjects = (self.directory / "s.faa").read_bytes()
        command = ("blastp", "-query", "q.faa", "-subject", "-", "-lcase_masking", "-outfmt", 6)
        actual = self.run_scatterblast(
            *command, "-fragments", 2, "-num_threads", 1, ranks=2, stdin=subjects
        )
        self.assertEqual(actual.stdout, self.run_scatterblast(*command, stdin=subjects).stdout)

    def test_exact_search_skips_a_masked_subject(self) -> None:
        for search in (SEARCHES[0], SEARCHES[4], SEARCHES[8]):
            command = [*search.split(), "-exact", "-evalue", "1e-15", "-outfmt", "6 sseqid"]
            self.assertIn(b"s1", self.run_scatterblast(*command).stdout.split())
            subjects = self.run_scatterblast(*command, "-lcase_masking").stdout.split()
            self.assertIn(b"s0", subjects)
            self.assertNotIn(b"s1", subjects)

    def test_a_fasta_database_is_not_masked(self) -> None:
        command = ("blastp", "-query", "q.faa", "-db", "s.faa", "-outfmt", 6)
        self.assertEqual(
            self.run_scatterblast(*command, "-lcase_masking").stdout,
            self.run_scatterblast(*command).stdout,
        )
