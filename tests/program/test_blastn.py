"""blastn against BLAST+: tasks, options, long sequences and repeats."""

import random

import samples
from harness import DATA, ProgramTest
from sequence_generators import generate_dna, reverse_complement


def mutate_fraction(
    generator: random.Random, letters: str, fraction: float, substitutes: str = "ACGT"
) -> str:
    """Changes `fraction` of `letters`; one change in eight is a short gap."""
    result = list(letters)
    for offset in generator.sample(range(len(letters)), int(len(letters) * fraction)):
        result[offset] = generator.choice(
            ["", generate_dna(generator, 3), *generator.choices(substitutes, k=14)]
        )
    return "".join(result)


class Blastn(ProgramTest):
    def run_blastn(self, *arguments: object) -> list[list[str]]:
        output = self.run_scatterblast("blastn", *arguments, "-outfmt", 6).stdout.decode()
        return [line.split("\t") for line in output.splitlines()]

    def write_homologs(self) -> None:
        """Writes real transcripts as queries, and homologs of 72% to 99% identity as subjects."""
        generator = random.Random(1)
        queries, subjects = [], []
        for i, (title, letters) in enumerate(samples.read_records("ests.fna")[:40]):
            letters = letters[:150] + "AT" * (i % 4 * 8) + letters[150:]
            query = mutate_fraction(generator, letters, 0.005 * (i % 2), "NRYKW")
            queries.append((title, query[:60] + query[60:120].lower() + query[120:]))
            for percent in 1, 5, 10, 18, 28:
                copy = mutate_fraction(generator, letters, percent / 100)
                copy = mutate_fraction(generator, copy, 0.004 * (i % 3), "NNMS")
                copy = (
                    generate_dna(generator, i) + copy + generate_dna(generator, 200) + copy[40:200]
                )
                subjects.append(
                    (f"s{i}.{percent}", reverse_complement(copy) if percent % 2 else copy)
                )
        self.write_file("q.fna", samples.format_fasta(queries))
        self.write_file("s.fna", samples.format_fasta(subjects))
        self.run_command("makeblastdb", "-in", "s.fna", "-dbtype", "nucl", "-out", "db")

    def test_ungapped_score_far_from_the_word_reaches_the_trigger(self) -> None:
        generator = random.Random(2)
        pattern = 11 * "=" + 9 * "xx===" + "x====x====" + 9 * "x"
        queries = [generate_dna(generator, len(pattern)) for _ in range(20)]
        subjects = [
            generate_dna(generator, 40 + i)
            + "".join(
                base if symbol == "=" else reverse_complement(base)
                for base, symbol in zip(query, pattern)
            )
            for i, query in enumerate(queries)
        ]
        self.write_file("q.fna", samples.format_numbered_fasta("q", queries))
        self.write_file("s.fna", samples.format_numbered_fasta("s", subjects))
        search = "blastn -task blastn -query q.fna -subject s.fna -dbsize 100000000"
        self.assert_meets_thresholds(*search.split())

    def test_tasks_and_options(self) -> None:
        self.write_homologs()
        template = "-task dc-megablast -template_type {} -template_length {} -word_size {}"
        for options in (
            "-task megablast",
            "-task blastn",
            "-task dc-megablast",
            "-task blastn-short -evalue 1e-3 -dust yes",
            "-word_size 12 -strand minus",
            "-word_size 16 -window_size 50",
            "-word_size 48 -dust no",
            "-word_size 16 -gapopen 2 -gapextend 2",
            "-word_size 16 -gapopen 2 -gapextend 2 -no_greedy",
            "-word_size 16 -reward 2 -penalty -3 -gapopen 0 -gapextend 0",
            "-word_size 16 -perc_identity 90",
            "-ungapped",
            "-task blastn -ungapped -evalue 1e-3",
            "-task blastn -perc_identity 85 -dbsize 1000000000",
            "-task blastn -reward 1 -penalty -1 -gapopen 2 -gapextend 1",
            "-task blastn -reward 4 -penalty -6 -gapopen 10 -gapextend 4",
            "-task blastn -lcase_masking -soft_masking false",
            "-task blastn -xdrop_ungap 10 -xdrop_gap 50 -xdrop_gap_final 150",
            "-task dc-megablast -window_size 0",
            template.format("optimal", 16, 12),
            template.format("coding_and_optimal", 21, 11),
        ):
            with self.subTest(options):
                self.assert_meets_thresholds(
                    "blastn", "-query", "q.fna", "-db", "db", *options.split()
                )

    def test_subject_file(self) -> None:
        ests = DATA / "ests.fna"
        for task in "megablast", "blastn", "dc-megablast":
            with self.subTest(task):
                self.assert_meets_thresholds(
                    "blastn", "-query", ests, "-subject", ests, "-task", task
                )

    def test_primers(self) -> None:
        self.write_homologs()
        primers = [
            (f"p{i}", s[20 : 35 + i])
            for i, (_, s) in enumerate(samples.read_records("ests.fna")[:12])
        ]
        self.write_file("primers.fna", samples.format_fasta(primers))
        search = ("-query", "primers.fna", "-db", "db")
        self.assertEqual(self.run_blastn(*search), [])
        short_task = "-task", "blastn-short", "-evalue", 1000, "-dust", "no"  # 2.17's defaults
        expected = self.run_command("blastn", *search, *short_task, "-outfmt", 6).stdout.decode()
        actual = ["\t".join(row) for row in self.run_blastn(*search, "-task", "blastn-short")]
        self.assertEqual(sorted(actual), sorted(expected.splitlines()))

    def test_ties_between_strands_are_ordered_as_in_blast(self) -> None:
        generator = random.Random(4)
        queries = [
            (
                f"q{i}",
                mutate_fraction(generator, generate_dna(generator, 60 + i), 0.01 * (i % 3), "NRY"),
            )
            for i in range(60)
        ]
        self.write_file("q.fna", samples.format_fasta(queries))
        self.write_file(
            "s.fna",
            samples.format_fasta([(f"s{i}", generate_dna(generator, 200)) for i in range(1000)]),
        )
        for options in (
            "-task blastn-short -evalue 10 -dust yes",
            "-task blastn -ungapped",
            "-task blastn -ungapped -sum_stats true",
            "-task blastn -gapopen 6 -gapextend 4",
            "-task blastn -reward 4 -penalty -6 -ungapped",
        ):
            with self.subTest(options):
                search = ("-query", "q.fna", "-subject", "s.fna", *options.split())
                self.assert_meets_thresholds("blastn", *search)

    def test_long_alignment_is_reported_complete_and_once(self) -> None:
        """The alignment spans several chunks of both sequences and, at 8M, several indexes."""
        generator = random.Random(2)
        genome = generate_dna(generator, 2_300_000)
        ends = genome[:50], genome[-50:]
        copy = ends[0] + mutate_fraction(generator, genome[50:-50], 0.002) + ends[1]
        self.write_file("a.fna", samples.format_fasta([("a", genome)]))
        self.write_file("b.fna", samples.format_fasta([("b", reverse_complement(copy))]))
        search = ("-query", "a.fna", "-subject", "b.fna", "-evalue", 1e-9)
        for options in (), ("-no_greedy", "-gapopen", 2, "-gapextend", 2):
            rows = self.run_blastn(*search, *options, "-num_threads", 1)
            self.assertEqual([row[6:10] for row in rows], [["1", "2300000", str(len(copy)), "1"]])
            self.assertEqual(
                self.run_blastn(*search, *options, "-num_threads", 3, "-max_memory", "8M"), rows
            )
        self.assert_meets_thresholds("blastn", *search, "-ungapped")

    def test_repeats(self) -> None:
        generator = random.Random(3)
        unit = generate_dna(generator, 200)
        for name, spacer in ("a", 100), ("b", 70), ("tandem", 0):
            copies = [
                mutate_fraction(generator, unit, 0.04) + generate_dna(generator, spacer)
                for _ in range(50)
            ]
            self.write_file(f"{name}.fna", samples.format_fasta([(name, "".join(copies))]))
        for query, subject, task in (
            ("a", "b", "megablast"),
            ("a", "b", "blastn"),
            ("tandem", "tandem", "megablast"),
        ):
            with self.subTest(query=query, task=task):
                search = ("-query", f"{query}.fna", "-subject", f"{subject}.fna", "-task", task)
                self.assert_meets_thresholds("blastn", *search)
                self.assertEqual(
                    self.run_blastn(*search, "-num_threads", 3),
                    self.run_blastn(*search, "-num_threads", 1),
                )

    def test_invalid_options_are_rejected(self) -> None:
        ests = DATA / "ests.fna"
        for options, message in (
            ("-reward 3 -penalty -7", "no statistics"),
            ("-reward 5 -penalty -1 -ungapped", "below 0 on average"),
            ("-task blastn -gapopen 1", "at least 6/4"),
            ("-task blastn -gapopen 0 -gapextend 0", "greedy"),
            ("-template_type coding -template_length 18", "-word_size 11 or 12"),
            ("-word_size 11 -template_type coding -template_length 17", "16, 18 or 21"),
            ("-gapopen 2000000000 -gapextend 2", "at most 1000"),
            ("-sum_stats true", "-sum_stats"),
        ):
            with self.subTest(options):
                result = self.run_scatterblast(
                    "blastn", "-query", ests, "-subject", ests, *options.split(), status=1
                )
                self.assertIn(message, result.stderr.decode())
