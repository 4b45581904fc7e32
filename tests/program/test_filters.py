"""The options that filter alignments remove the same ones as in BLAST+."""

from harness import DATA
from reports import ReportTest


class Filters(ReportTest):
    def setUp(self) -> None:
        super().setUp()
        self.make_database("db", DATA / "swissprot.faa")
        self.search = ["blastx", "-query", DATA / "ests.fna", "-db", "db", "-outfmt", 6]

    def assert_filter_matches_blast(self, search: list[object], *options: object) -> None:
        self.assert_same_text(*search, *options)
        self.assertLess(
            len(self.run_scatterblast(*search, *options).stdout),
            len(self.run_scatterblast(*search).stdout),
        )

    def test_filters_of_one_subject(self) -> None:
        search = [*self.search, "-evalue", 1e-10]
        self.assert_filter_matches_blast(search, "-qcov_hsp_perc", 40)
        self.assert_filter_matches_blast(search, "-num_alignments", 2)

    def test_subject_below_the_coverage_cutoff_counts_toward_the_list_size(self) -> None:
        """Prokka's command: a short, high-identity match displaces a long, low-identity one."""
        protein = self.write_first_records("proteins.faa", 1)
        letters = "".join(protein.read_text().split("\n")[1:])
        distant = "".join(letters[i] if i % 5 < 3 else letters[-i] for i in range(len(letters)))
        self.write_file("s.faa", f">close\n{letters[:220]}\n>distant\n{distant}\n")
        search = ["blastp", "-query", protein, "-subject", "s.faa", "-qcov_hsp_perc", 80]
        for count, found in ((1, False), (2, True)):
            options = [*search, "-num_descriptions", count, "-num_alignments", count]
            self.assert_same_text(*options)
            self.assertEqual(b"distant" in self.run_scatterblast(*options).stdout, found)

    def test_overlap_filters(self) -> None:
        for composition in 0, 2:
            search = [*self.search, "-evalue", 1e-10, "-comp_based_stats", composition]
            self.assert_filter_matches_blast(search, "-culling_limit", 1)
            self.assert_filter_matches_blast(search, "-culling_limit", 2)
            self.assert_filter_matches_blast(search, "-best_hit_overhang", 0.2)
            self.assert_filter_matches_blast(search, "-best_hit_score_edge", 0.05)

    def test_list_filters_precede_the_filters_of_one_subject(self) -> None:
        search = [
            "tblastx",
            "-query",
            self.write_first_records("ests.fna", 1),
            "-subject",
            DATA / "ests.fna",
        ]
        self.assert_same_text(*search, "-outfmt", 6, "-culling_limit", 2, "-max_hsps", 1)
        search = [*self.search, "-evalue", 1e-10, "-culling_limit", 3]
        self.assert_filter_matches_blast(search, "-qcov_hsp_perc", 40)

    def test_best_hit_of_a_subject(self) -> None:
        protein = self.write_first_records("proteins.faa", 1)
        letters = "".join(protein.read_text().split("\n")[1:])
        segments = [letters[:200], letters[50:150], letters[180:]]
        self.write_file("s.faa", f">repeats\n{letters[::-1].join(segments)}\n")
        search = ["blastp", "-query", protein, "-subject", "s.faa", "-evalue", 1e-10, "-outfmt", 6]
        search += ["-comp_based_stats", 0]
        self.assert_filter_matches_blast(search, "-subject_besthit")
        self.assert_filter_matches_blast(search, "-max_hsps", 2)

    def test_truncated_list_is_a_prefix_of_the_filtered_list(self) -> None:
        search = [*self.search, "-culling_limit", 1]
        best_subjects: dict[bytes, bytes] = {}
        for row in self.run_scatterblast(*search).stdout.splitlines():
            best_subjects.setdefault(*row.split()[:2])
        rows = self.run_scatterblast(*search, "-max_target_seqs", 1).stdout.splitlines()
        self.assertEqual({tuple(row.split()[:2]) for row in rows}, set(best_subjects.items()))
