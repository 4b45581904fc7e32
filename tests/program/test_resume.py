"""A run that is killed or stopped, and then resumed, gives the output of an uninterrupted run.

SB_TRIALS is the number of random trials, and SB_SEED the seed of the first.
"""

import os
import random
import signal
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from unittest import mock

from cluster import (
    MANY_BATCHES,
    QUERIES,
    WARNING,
    ClusterTest,
    Process,
    find_rank_pid,
    get_child_pids,
    read_record_texts,
)
from harness import DATA

TRIAL_COUNT = int(os.environ.get("SB_TRIALS", "7"))
SEED = int(os.environ.get("SB_SEED", "1"))
STATUS_STOPPED = 75
FORMATS = [0, 5, 6, 7, 10, 15, 17]
LAYOUTS = [
    (0, ""),
    (2, "-fragments 2"),
    (3, "-groups 3"),
    (3, "-groups 3 -schedule static"),
    (4, "-fragments 2 -writer parallel"),
    (4, "-groups 2 -master dedicated -schedule static -writer parallel"),
]


def is_running(pid: int) -> bool:
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


class ResumeTest(ClusterTest):
    def setUp(self) -> None:
        super().setUp()
        self.search = (*self.create_long_search(4), "-evalue", 1e-3)
        self.intermediate_path = self.directory / "out.incomplete.draft"
        # The files that a killed launcher leaves are then deleted with the test's directory.
        variables = dict.fromkeys(
            ("TMPDIR", "OMPI_MCA_btl_vader_backing_directory"), str(self.directory)
        )
        patch = mock.patch.dict(os.environ, variables)
        patch.start()
        self.addCleanup(patch.stop)

    def has_written(self, size: int) -> bool:
        with suppress(FileNotFoundError):
            written = (
                self.intermediate_path if self.intermediate_path.exists() else self.output_path
            )
            return self.get_journal_size() > 0 and written.stat().st_size >= size
        return False

    def start_until_written(self, size: int, *options: object, ranks: int = 0) -> Process:
        run = self.start_scatterblast(*self.search, *options, "-out", "out", ranks=ranks)
        self.wait_until(lambda: self.has_written(size) or run.poll() is not None)
        return run


class RandomKills(ResumeTest):
    def setUp(self) -> None:
        super().setUp()
        self.kills: Counter[str] = Counter()
        self.write_file("many.fna", (DATA / "ests.fna").read_text() * 20)
        self.searches = {
            output_format: (*self.search, "-outfmt", output_format) for output_format in FORMATS
        }
        blastn = "blastn", "-query", "many.fna", "-db", DATA / "ests.fna", "-num_threads", 1
        self.searches[17] = (*blastn, *MANY_BATCHES, "-outfmt", "17 SQ")

    def kill_at_random(self, generator: random.Random, size: int, *options: str) -> bool:
        """Starts a run and kills one of its processes. Returns False if it finished first."""
        ranks, layout = generator.choice(LAYOUTS)
        arguments = *options, *layout.split()
        if generator.random() < 0.15:  # in the start-up, or soon after
            run = self.start_scatterblast(*self.search, *arguments, "-out", "out", ranks=ranks)
            time.sleep(generator.random() * (0.4 if ranks else 0.02))
        else:
            run = self.start_until_written(generator.randrange(size), *arguments, ranks=ranks)
            time.sleep(generator.random() * 0.02)
        if run.poll() is not None:
            self.wait_for_exit(run, 0)
            return False
        workers = get_child_pids(run.pid)
        target_pid = generator.choice([run.pid, *workers])
        with suppress(ProcessLookupError):
            os.kill(target_pid, signal.SIGKILL)
        run.communicate(timeout=120)
        self.addCleanup(self.wait_until, lambda: not any(map(is_running, workers)))
        role = "rank" if target_pid != run.pid else "launcher" if ranks else "single process"
        self.kills[f"{role}{', resuming' if options else ''}"] += run.returncode != 0
        return run.returncode != 0

    def run_trial(self, generator: random.Random, expected: bytes) -> None:
        killed = False
        while not killed:
            self.output_path.unlink(missing_ok=True)
            killed = self.kill_at_random(generator, len(expected))
        while generator.random() < 0.3 and self.kill_at_random(generator, len(expected), "-resume"):
            pass
        ranks, layout = generator.choice(LAYOUTS)
        self.run_scatterblast(*self.search, "-resume", "-out", "out", *layout.split(), ranks=ranks)
        self.assertEqual(self.output_path.read_bytes(), expected)
        self.assertFalse(self.journal_path.exists() or self.intermediate_path.exists())

    def test_trials(self) -> None:
        expected: dict[int, bytes] = {}
        for seed in range(SEED, SEED + TRIAL_COUNT):
            output_format = FORMATS[seed % len(FORMATS)]
            self.search = self.searches[output_format]
            if output_format not in expected:
                expected[output_format] = self.run_baseline(*self.search)
            with self.subTest(seed=seed):
                self.run_trial(random.Random(seed), expected[output_format])
        print(f"{TRIAL_COUNT} trials; kills: {dict(sorted(self.kills.items()))}")


class Resume(ResumeTest):
    def interrupt_long_run(self, *options: object, ranks: int = 0, rank: int | None = None) -> None:
        """Interrupts a search of 9,600 queries with SIGUSR1, which leaves a journal."""
        self.search = (*self.create_long_search(400), "-evalue", 1e-3, "-outfmt", 6)
        self.output_path.unlink(missing_ok=True)
        run = self.start_until_written(5000, *options, ranks=ranks)
        os.kill(run.pid if rank is None else find_rank_pid(run, rank), signal.SIGUSR1)
        result = self.wait_for_exit(run, STATUS_STOPPED)
        self.assert_one_error(result, r"stopped on request, with \d+ of 9600 .*-resume continues")
        self.assertNotIn(b"MPI_ABORT", result.stderr)
        self.assertTrue(self.journal_path.exists())

    def test_sigusr1_stops_cleanly(self) -> None:
        self.interrupt_long_run("-fragments", 2, ranks=4)
        self.interrupt_long_run("-groups", 3, "-writer", "parallel", ranks=3, rank=2)

    def test_finished_work_is_not_repeated(self) -> None:
        expected = self.run_baseline(*self.search)
        run = self.start_until_written(len(expected) // 2)
        run.kill()
        run.communicate()
        if not self.journal_path.exists():
            self.skipTest("the run finished before it could be killed")
        self.run_scatterblast(*self.search, "-out", "out", "-resume", "-report", "report.json")
        self.assertEqual(self.output_path.read_bytes(), expected)
        self.assertLess(self.get_rank_values("formatted_bytes")[0], len(expected) * 2 // 3)

    def test_another_search_is_rejected(self) -> None:
        self.interrupt_long_run()
        before = self.output_path.read_bytes(), self.journal_path.read_bytes()

        def assert_rejected(pattern: str, *options: object) -> None:
            result = self.run_scatterblast(
                *self.search, *options, "-out", "out", "-resume", status=1
            )
            self.assert_one_error(result, pattern)
            self.assertEqual(
                (self.output_path.read_bytes(), self.journal_path.read_bytes()), before
            )

        assert_rejected("other options", "-seg", "yes")
        self.make_database(
            "db",
            self.write_file("fewer.faa", "".join(read_record_texts(DATA / "swissprot.faa")[1:])),
        )
        assert_rejected("another database")
        self.write_file("many.faa", (QUERIES.read_text() * 400).replace("W", "F", 1))
        assert_rejected("other queries")

    def test_resume_with_nothing_to_resume(self) -> None:
        first = self.run_scatterblast(*self.search, "-out", "out", "-resume")
        expected = self.output_path.read_bytes()
        self.write_file("out", "unrelated output")
        second = self.run_scatterblast(*self.search, "-out", "out", "-resume")
        self.assertEqual((first.stderr, second.stderr.count(WARNING)), (b"", 1))
        self.assertEqual(self.output_path.read_bytes(), expected)
        self.assert_one_error(
            self.run_scatterblast(*self.search, "-resume", status=1),
            "-resume (needs|requires) -out",
        )
