"""Ranks that are killed under Open MPI 5's fault tolerance. SB_TRIALS sets the number of kills."""

import os
import random
import signal

from cluster import WARNING, Process
from lost_ranks import LostRankTest
from other_mpis import select_mpi

TRIAL_COUNT = int(os.environ.get("SB_TRIALS", "100"))
LAYOUTS = (
    ("-groups", 4),
    ("-groups", 2),
    ("-groups", 2, "-master", "dedicated"),
    ("-groups", 4, "-schedule", "static"),
    ("-groups", 2, "-schedule", "static"),
)


class DeadRanks(LostRankTest):
    def setUp(self) -> None:
        super().setUp()
        select_mpi(self, "openmpi")
        self.search = self.create_long_search(2)
        self.expected = self.run_baseline(*self.search)

    def start_tolerant_search(self, *options: object) -> Process:
        launch = "mpirun", "--with-ft", "ulfm", "-np", 4, "scatterblast"
        return self.start_search(*launch, *self.search, *options)

    def wait_for_progress(self, fraction: float) -> None:
        """The journal holds the output that has arrived out of order."""
        size = fraction * len(self.expected)
        self.wait_until(lambda: self.output_path.stat().st_size + self.get_journal_size() >= size)

    def assert_recovers(self, launcher: Process, warning_count: int) -> None:
        result = self.wait_for_exit(launcher, 0)
        self.assertEqual(self.output_path.read_bytes(), self.expected)
        self.assertEqual(result.stderr.count(WARNING), warning_count, result.stderr)
        self.assertFalse(self.journal_path.exists())
        self.output_path.unlink()

    def test_random_kills(self) -> None:
        for seed in range(TRIAL_COUNT):
            with self.subTest(seed=seed):
                generator = random.Random(seed)
                launcher = self.start_tolerant_search(*LAYOUTS[seed % len(LAYOUTS)])
                self.wait_for_progress(generator.uniform(0, 0.7))
                self.signal_rank(launcher, generator.randint(1, 3), signal.SIGKILL)
                self.assert_recovers(launcher, 1)

    def test_one_group_of_four_suffices(self) -> None:
        launcher = self.start_tolerant_search("-groups", 4)
        for rank in 1, 2, 3:
            self.wait_for_progress(0.1 * rank)
            self.signal_rank(launcher, rank, signal.SIGKILL)
        self.assert_recovers(launcher, 3)

    def test_iterations_and_assembled_formats(self) -> None:
        psiblast = "psiblast", *self.search[1:], "-num_iterations", 2, "-outfmt", 5
        for search in (*self.search, "-max_target_seqs", 5, "-outfmt", 15), psiblast:
            with self.subTest(search[0]):
                self.search = search
                self.expected = self.run_baseline(*self.search)
                launcher = self.start_tolerant_search("-groups", 2)
                self.wait_for_first_chunk()
                self.signal_rank(launcher, 1, signal.SIGKILL)
                self.assert_recovers(launcher, 1)

    def test_stop_request_after_a_loss_can_be_resumed(self) -> None:
        launcher = self.start_tolerant_search("-groups", 4)
        self.wait_for_first_chunk()
        self.signal_rank(launcher, 3, signal.SIGKILL)
        self.wait_for_first_chunk()
        self.signal_rank(launcher, 1, signal.SIGUSR1)
        self.assert_one_error(self.wait_for_exit(launcher, 75), "stopped on request")
        self.run_command("scatterblast", *self.search, "-out", "out", "-resume")
        self.assertEqual(self.output_path.read_bytes(), self.expected)

    def test_suspended_rank_times_out(self) -> None:
        launcher = self.start_tolerant_search("-groups", 2, "-rank_timeout", 2)
        self.wait_for_first_chunk()
        self.signal_rank(launcher, 2, signal.SIGSTOP)
        launcher.wait(timeout=120)
        self.assert_recovers(launcher, 1)

    def test_fatal_loss_can_be_resumed(self) -> None:
        for rank, options, pattern in (
            (0, ("-groups", 4), "rank 0 died"),
            (2, ("-groups", 1), "rank 2 died, and no other group remains"),
            (2, ("-groups", 4, "-writer", "parallel"), "rank 2 died, and -writer parallel"),
        ):
            with self.subTest(pattern):
                launcher = self.start_tolerant_search(*options)
                self.wait_for_first_chunk()
                self.signal_rank(launcher, rank, signal.SIGKILL)
                self.assert_one_error(self.wait_for_exit(launcher, 3), pattern)
                self.run_command("scatterblast", *self.search, "-out", "out", "-resume")
                self.assertEqual(self.output_path.read_bytes(), self.expected)
