"""Searches for few subjects, which take their thresholds from each query's cutoff."""

import json

import samples
from sensitivity import SensitivityTest
from sequence_generators import AMINO_ACIDS, back_translate, generate_protein, mutate

HitLists = dict[bytes, dict[bytes, list[bytes]]]


def group_rows(output: bytes) -> HitLists:
    lists: HitLists = {}
    for row in output.splitlines():
        query, subject = row.split(b"\t")[:2]
        lists.setdefault(query, {}).setdefault(subject, []).append(row)
    return lists


class ShortLists(SensitivityTest):
    def setUp(self) -> None:
        """Builds a redundant database, and queries at several distances from its families."""
        super().setUp()
        proteins = [letters for _, letters in samples.read_records("swissprot.faa")]
        ancestors = [protein for protein in proteins if 150 < len(protein) < 400][::16]
        rates = [0, 0, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7]
        subjects = proteins + [self.mutate(a, rate) for a in ancestors for rate in 2 * rates]
        self.random.shuffle(subjects)
        self.database = self.make_database("prot", subjects)
        queries = [self.mutate(a, rate) for a in ancestors for rate in (0.02, 0.55)]
        queries += [generate_protein(self.random, 200), ancestors[0][:14]]
        reads = [back_translate(self.random, query[40:90] or query) for query in queries]
        self.queries = {
            "blastp": self.write_sequences("proteins", queries),
            "blastx": self.write_sequences("reads", reads),
        }

    def mutate(self, protein: str, rate: float) -> str:
        return mutate(self.random, protein, AMINO_ACIDS, rate)

    def run_search(self, program: str, *options: object, ranks: int = 0) -> bytes:
        search = program, "-query", self.queries[program], "-db", self.database
        return self.run_scatterblast(
            *search, "-evalue", 1e-3, "-outfmt", 6, "-report", "report.json", *options, ranks=ranks
        ).stdout

    def count_aligned_pairs(self) -> int:
        report = json.loads((self.directory / "report.json").read_text())
        return sum(rank["final_alignments"] for rank in report["by_rank"])

    def test_short_list_is_a_prefix_of_the_default_list(self) -> None:
        for program in self.queries:
            default_lists = group_rows(self.run_search(program))
            default_pair_count = self.count_aligned_pairs()
            self.assertGreater(len(default_lists), 20)
            for limit in 25, 5, 1:
                expected = [
                    row
                    for subjects in default_lists.values()
                    for rows in list(subjects.values())[:limit]
                    for row in rows
                ]
                actual = self.run_search(program, "-max_target_seqs", limit).splitlines()
                self.assertEqual(actual, expected, (program, limit))
            self.assertLess(self.count_aligned_pairs(), 0.7 * default_pair_count)

    def test_output_is_the_same_in_every_layout(self) -> None:
        for program, sensitivity in ("blastp", "full"), ("blastx", "medium"), ("blastp", "low"):
            options = "-max_target_seqs", 3, "-sensitivity", sensitivity
            expected = self.run_search(program, *options, "-num_threads", 1)
            self.assertEqual(
                self.run_search(program, *options, "-num_threads", 3, "-max_memory", "8M"), expected
            )
            self.assertEqual(self.run_search(program, *options, "-fragments", 3, ranks=3), expected)

    def test_every_preset_finds_close_homologs(self) -> None:
        expected = group_rows(self.run_search("blastp", "-max_target_seqs", 5))
        close_queries = [query for query in expected if query.endswith((b"0", b"2", b"4"))]
        self.assertGreater(len(close_queries), 5)
        for sensitivity in "high", "medium", "low":
            actual = group_rows(
                self.run_search("blastp", "-max_target_seqs", 5, "-sensitivity", sensitivity)
            )
            for query in close_queries:
                self.assertEqual(list(actual[query]), list(expected[query]), sensitivity)

    def test_read_with_a_nearly_masked_first_frame_is_seeded(self) -> None:
        self.queries["blastx"] = self.write_sequences("masked", ["AAA" * 49 + "TCT"])
        self.run_search("blastx", "-dbsize", 2 * 10**8)
        report = json.loads((self.directory / "report.json").read_text())
        self.assertLess(report["by_rank"][0]["scored_pairs"], 100)


class BiasedQueries(SensitivityTest):
    def test_score_bounds_do_not_change_the_list(self) -> None:
        """One fragment has enough candidates for Smith-Waterman bounds; each of three does not."""

        def generate_biased(length: int) -> str:
            return "".join(self.random.choices("EKQLRS", [3, 3, 3, 3, 2, 2], k=length))

        database = self.make_database("prot", [generate_biased(120) for _ in range(3000)])
        queries = self.write_sequences("q", [generate_biased(150)])
        search = "blastp", "-query", queries, "-db", database, "-outfmt", 6, "-comp_based_stats", 0
        search += "-dbsize", 10**9, "-evalue", 1
        expected = self.run_scatterblast(*search, "-fragments", 3, ranks=3).stdout
        self.assertEqual(len(group_rows(expected)[b"q0"]), 500)
        self.assertEqual(self.run_scatterblast(*search, "-report", "report.json").stdout, expected)
        report = json.loads((self.directory / "report.json").read_text())
        self.assertLess(report["by_rank"][0]["scored_pairs"], 2000)
