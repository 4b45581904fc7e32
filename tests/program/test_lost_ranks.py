"""Ranks that stop responding. tests/launchers tests dead ranks, which need Open MPI 5."""

import signal

from cluster import WARNING
from harness import EXECUTABLE
from lost_ranks import LostRankTest

LAUNCH = "mpirun", "-np", 4, EXECUTABLE


class UnresponsiveRanks(LostRankTest):
    def setUp(self) -> None:
        super().setUp()
        self.search = *self.create_long_search(4), "-rank_timeout", 2

    def test_other_groups_search_the_queries(self) -> None:
        # With long titles, the queries exceed the 4 MB that are buffered, so they are read again.
        queries = self.directory / "many.faa"
        queries.write_text(queries.read_text().replace("\n>", f"\n>q {'t' * 50000} "))
        search = *self.search, "-outfmt", 6
        expected = self.run_baseline(*search)
        for rank, schedule in (1, "dynamic"), (2, "static"):
            with self.subTest(schedule):
                options = "-groups", 2, "-schedule", schedule, "-report", "report.json"
                launcher = self.start_search(*LAUNCH, *search, *options)
                self.wait_for_first_chunk()
                self.signal_rank(launcher, rank, signal.SIGSTOP)
                result = self.wait_for_exit(launcher, 0)
                self.assertEqual(self.output_path.read_bytes(), expected)
                self.assertFalse(self.journal_path.exists())
                self.assertEqual(result.stderr.count(WARNING), 1, result.stderr)
                self.assertIn(f"rank {rank} did not respond".encode(), result.stderr)
                has_statistics = [bool(count) for count in self.get_rank_values("query_letters")]
                self.assertEqual(has_statistics, [other != rank for other in range(4)])

    def test_loss_of_the_only_group_can_be_resumed(self) -> None:
        launcher = self.start_search(*LAUNCH, *self.search, "-groups", 1)
        self.wait_for_first_chunk()
        self.signal_rank(launcher, 3, signal.SIGSTOP)
        self.assert_one_error(self.wait_for_exit(launcher, 3), "rank 3 .* no other group remains")
        self.run_scatterblast(*self.search, "-out", "out", "-resume")
        self.assertEqual(self.output_path.read_bytes(), self.run_baseline(*self.search))
