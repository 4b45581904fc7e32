"""-exact gives the scores of parasail and SSEARCH, and the same reports as a seeded search."""

import random
import re

from harness import DATA, EXECUTABLE, ProgramTest, skip_if_sanitized
from sequence_generators import GENETIC_CODE, generate_dna, reverse_complement
from support import compare
from support.fasta import Record, read_fasta, write_fasta

Scores = dict[tuple[str, str], int]

UNADJUSTED = ("-comp_based_stats", 0, "-seg", "no")
BLOSUM62 = ("-m", "blosum62", "-o", 12, "-e", 1)  # parasail's first gap letter includes the opening


def read_sample(name: str) -> list[Record]:
    return [(title.split()[0], letters) for title, letters in read_fasta(DATA / name)]


def concatenate(records: list[Record]) -> str:
    return "".join(letters for _, letters in records)


def add_reverse_strands(records: list[Record]) -> list[Record]:
    return records + [(name, reverse_complement(letters)) for name, letters in records]


def translate_frames(records: list[Record]) -> list[Record]:
    return [
        (
            name,
            "".join(
                GENETIC_CODE[bases[offset : offset + 3]]
                for offset in range(frame, len(bases) - 2, 3)
            ),
        )
        for name, bases in add_reverse_strands(records)
        for frame in range(3)
    ]


def mutate_letters(letters: str, seed: int) -> str:
    """Substitutes, deletes or duplicates about 10% of `letters`."""
    rng = random.Random(seed)
    return "".join(
        letter if rng.random() > 0.1 else rng.choice([rng.choice(letters)] * 6 + ["", 2 * letter])
        for letter in letters
    )


class Exact(ProgramTest):
    def write_inputs(self, queries: list[Record], subjects: list[Record]) -> tuple[str, ...]:
        write_fasta(self.directory / "q.fa", queries)
        write_fasta(self.directory / "s.fa", subjects)
        return ("-query", "q.fa", "-db", "s.fa")

    def run_exact_search(self, *search: object) -> Scores:
        table = ("-outfmt", "6 qseqid sseqid score", "-max_target_seqs", 1000)
        scores: Scores = {}
        for line in self.run_scatterblast(*search, "-exact", *table).stdout.decode().splitlines():
            query, subject, score = line.split("\t")
            scores[query, subject] = max(int(score), scores.get((query, subject), 0))
        return scores

    def run_parasail(
        self, queries: list[Record], subjects: list[Record], *scoring: object
    ) -> Scores:
        """Returns the maximum score for each pair of record names."""
        write_fasta(self.directory / "pq.fa", queries)
        write_fasta(self.directory / "ps.fa", subjects)
        files = ("-q", "pq.fa", "-f", "ps.fa", "-g", "parasail.csv")
        closed_input = ("sh", "-c", '"$@" <&-', "sh")  # parasail reads an open stdin
        self.run_command(
            *closed_input, "parasail_aligner", "-a", "sw_scan_32", "-xt1", *scoring, *files
        )
        scores: Scores = {}
        for line in (self.directory / "parasail.csv").read_text().splitlines():
            query, subject, _, _, score = map(int, line.split(",")[:5])
            pair = queries[query][0], subjects[subject][0]
            scores[pair] = max(score, scores.get(pair, 0))
        return scores

    def assert_same_scores(self, actual: Scores, expected: Scores, min_score: int) -> None:
        self.assertEqual(actual, {pair: expected[pair] for pair in actual})
        required_pairs = {pair for pair, score in expected.items() if score >= min_score}
        self.assertGreater(len(required_pairs), 20)
        self.assertEqual(required_pairs - set(actual), set())

    def test_proteins(self) -> None:
        subjects = read_sample("swissprot.faa")
        longest = max(subjects, key=lambda record: len(record[1]))
        queries = [*read_sample("proteins.faa")[::2], longest, ("peptide", longest[1][100:114])]
        actual = self.run_exact_search(
            "blastp", *self.write_inputs(queries, subjects), *UNADJUSTED, "-evalue", 100
        )
        self.assert_same_scores(
            actual, self.run_parasail(queries, subjects, *BLOSUM62), min_score=55
        )

        scoring = ("-s", "BP62", "-f", -11, "-g", -1)
        listing = ("-q", "-p", "-T", 1, "-z", -1, "-d", 0, "-b", len(subjects))
        report = self.run_command("ssearch36", *scoring, *listing, "q.fa", "s.fa").stdout.decode()
        expected = {
            (part.split()[0], subject): int(score)
            for part in re.split(r"\d>>>", report)[1:]
            for subject, score in re.findall(r"^(\S+) +\( *\d+\) +(\d+)$", part, re.MULTILINE)
        }
        self.assert_same_scores(actual, expected, min_score=55)

    def test_long_proteins_with_high_scores(self) -> None:
        subjects = read_sample("swissprot.faa")[::12]
        concatenated = concatenate(subjects)
        queries = [("long", concatenated)]
        subjects += [("homolog", mutate_letters(concatenated[:9000] + concatenated[9700:], 1))]
        actual = self.run_exact_search("blastp", *self.write_inputs(queries, subjects), *UNADJUSTED)
        self.assert_same_scores(
            actual, self.run_parasail(queries, subjects, *BLOSUM62), min_score=70
        )
        self.assertGreater(actual["long", "homolog"], 2**16)

    def test_translations(self) -> None:
        ests, proteins = read_sample("ests.fna")[::2], read_sample("swissprot.faa")[::2]
        ests += [("all", concatenate(ests))]
        expected = self.run_parasail(translate_frames(ests), proteins, *BLOSUM62)
        actual = self.run_exact_search("blastx", *self.write_inputs(ests, proteins), *UNADJUSTED)
        self.assert_same_scores(actual, expected, min_score=65)
        actual = self.run_exact_search("tblastn", *self.write_inputs(proteins, ests), *UNADJUSTED)
        self.assert_same_scores({(q, s): n for (s, q), n in actual.items()}, expected, min_score=65)

    def test_nucleotides(self) -> None:
        ests = read_sample("ests.fna")
        long = [("long", mutate_letters(concatenate(add_reverse_strands(ests)), 2))]
        short = [(name, mutate_letters(letters[:120], 3)) for name, letters in ests]
        # At this memory limit the long sequence is split into chunks, as query and as subject.
        options = ("-dust", "no", "-max_memory", "4M")
        for task, scale, scoring in (
            ("blastn", 1, ("-d", "-M", 2, "-X", 3, "-o", 7, "-e", 2)),
            ("megablast", 2, ("-d", "-M", 2, "-X", 4, "-o", 5, "-e", 5)),
        ):
            for queries, subjects in (short, long + ests), (long, short):
                with self.subTest(task=task, queries=len(queries)):
                    files = self.write_inputs(queries, subjects)
                    actual = self.run_exact_search("blastn", "-task", task, *files, *options)
                    expected = self.run_parasail(add_reverse_strands(queries), subjects, *scoring)
                    expected = {pair: score // scale for pair, score in expected.items()}
                    self.assert_same_scores(actual, expected, min_score=40 // scale)

    @skip_if_sanitized
    def test_traceback_of_a_long_gap_uses_linear_memory(self) -> None:
        rng = random.Random(4)
        left, gap, right = (generate_dna(rng, n) for n in (12000, 6000, 12000))
        files = self.write_inputs([("q", left + right)], [("s", left + gap + right)])
        search = ("blastn", "-task", "blastn", "-exact", "-strand", "plus", "-num_threads", 1)
        table = ("-evalue", 1e-9, "-outfmt", "6 score length nident gapopen")
        result = self.run_command("time", "-f", "%M", EXECUTABLE, *search, *files, *table)
        self.assertEqual(result.stdout, b"%d\t30000\t24000\t1\n" % (2 * 24000 - 5 - 2 * 6000))
        self.assertLess(
            int(result.stderr), 180_000
        )  # kB: the size of a traceback at 2 bits per cell

    def test_finds_what_blast_finds(self) -> None:
        for program, queries, subjects in (
            ("blastp", "proteins.faa", "swissprot.faa"),
            ("blastx", "ests.fna", "swissprot.faa"),
            ("tblastn", "swissprot.faa", "ests.fna"),
            ("blastn", "ests.fna", "ests.fna"),
        ):
            with self.subTest(program=program):
                files = self.write_inputs(read_sample(queries), read_sample(subjects))
                self.run_command(
                    program, *files[:2], "-subject", "s.fa", "-outfmt", 6, "-out", "expected"
                )
                self.run_scatterblast(program, *files, "-exact", "-outfmt", 6, "-out", "actual")
                expected, actual = (
                    compare.read_table(str(self.directory / n)) for n in ("expected", "actual")
                )
                counts = compare.compare_tables(expected, actual, 500, open_lists=False)
                violations = compare.find_violations(counts)
                self.assertEqual(
                    [n for n in violations if n.startswith(("found", "best"))], [], counts
                )

    def test_reports_match_a_seeded_search(self) -> None:
        """For close homologs without gaps, the seeded alignment is optimal."""
        protein, bases = read_sample("proteins.faa")[0][1], read_sample("ests.fna")[0][1][:300]
        translation = translate_frames([("t", bases)])[4][1]
        for program, query, subject, formats in (
            ("blastp", protein, protein[:50] + "W" + protein[51:], (0, 5, 7, 15)),
            ("blastx", bases, translation, (0,)),
            ("tblastn", translation, bases, (0,)),
            ("blastn", bases, add_reverse_strands([("s", bases)])[1][1], (0, 17)),
        ):
            search = (
                program,
                *self.write_inputs([("q", query)], [("s", subject)]),
                "-evalue",
                1e-20,
            )
            for output_format in formats:
                with self.subTest(program=program, outfmt=output_format):
                    seeded = self.run_scatterblast(*search, "-outfmt", output_format).stdout
                    exact = self.run_scatterblast(
                        *search, "-outfmt", output_format, "-exact"
                    ).stdout
                    self.assertNotIn(b"No hits", seeded)
                    self.assertEqual(exact.replace(b" -exact", b""), seeded)

    def test_seeding_options_are_rejected(self) -> None:
        search = ("-query", DATA / "ests.fna", "-subject", DATA / "ests.fna", "-exact")
        for option in ("-word_size", 11), ("-xdrop_gap_final", 50), ("-ungapped",):
            result = self.run_scatterblast("blastn", *search, *option, status=1)
            self.assertIn(option[0].encode(), result.stderr)
        self.assertIn(b"-exact", self.run_scatterblast("tblastx", *search, status=1).stderr)
