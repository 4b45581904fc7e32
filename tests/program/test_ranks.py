"""Launchers, layouts, threads, plans and reports."""

import math
import os
import unittest
from contextlib import suppress
from pathlib import Path
from unittest import mock

from cluster import QUERIES, SEARCH, WARNING, ClusterTest, find_rank_pid
from harness import BUILD, EXECUTABLE, requires_mpi

LAUNCHER_VARIABLES = {"OMPI_COMM_WORLD_RANK": "1", "OMPI_COMM_WORLD_SIZE": "4", "PMIX_RANK": "1"}


def count_usable_cpus() -> int:
    """Returns the size of the affinity mask, limited by the quota of every enclosing cgroup."""
    cpu_count = len(os.sched_getaffinity(0))
    for line in Path("/proc/self/cgroup").read_text().splitlines():
        _, controllers, path = line.split(":", 2)
        names = ("cpu.cfs_quota_us", "cpu.cfs_period_us") if controllers else ("cpu.max",)
        for cgroup in Path(path), *Path(path).parents:
            directory = Path(f"/sys/fs/cgroup/{controllers}{cgroup}")
            with suppress(OSError):
                quota, period = " ".join((directory / name).read_text() for name in names).split()
                if quota.isdigit():  # otherwise "max" or -1
                    cpu_count = min(cpu_count, math.ceil(int(quota) / int(period)))
    return cpu_count


class Ranks(ClusterTest):
    def get_plan(
        self, *options: object, ranks: int, env: dict[str, str] | None = None
    ) -> dict[str, str]:
        result = self.run_scatterblast(
            *SEARCH, *options, "-dry_run", "-out", "out", ranks=ranks, env=env
        )
        self.assertFalse(self.output_path.exists())
        return dict(line.split() for line in result.stdout.decode().splitlines())

    def test_dry_run_prints_the_plan(self) -> None:
        plan = self.get_plan("-groups", 2, "-master", "dedicated", ranks=6)
        self.assertEqual(
            (plan["fragments"], plan["queries"], plan["master"]), ("2", "24", "dedicated")
        )

    def test_invalid_layout_lists_the_valid_ones(self) -> None:
        valid_layouts = "-fragments 4 -groups 1, -fragments 2 -groups 2, -fragments 1 -groups 4"
        self.assert_rejected(valid_layouts, *SEARCH, "-fragments", 3, ranks=4, status=1)
        self.assert_rejected("1 rank:.*-master shared", *SEARCH, "-master", "dedicated", status=1)

    def test_precedence_of_thread_counts(self) -> None:
        environment = {"OMP_NUM_THREADS": "3"}
        self.assertEqual(self.get_plan(ranks=0, env=environment)["threads"], "3")
        self.assertEqual(self.get_plan("-num_threads", 5, ranks=2, env=environment)["threads"], "5")
        expected = max(count_usable_cpus() // 2, 1)
        with mock.patch.dict(os.environ):
            os.environ.pop("OMP_NUM_THREADS", None)  # LLVM's OpenMP aborts on an empty one
            self.assertEqual(self.get_plan(ranks=2)["threads"], str(expected))

    def test_a_blast_name_has_one_thread_and_no_mpi(self) -> None:
        blastp = BUILD / "blast-names/blastp"
        environment = {**LAUNCHER_VARIABLES, "OMP_NUM_THREADS": "3"}
        result = self.run_command(blastp, *SEARCH[1:], "-report", "report.json", env=environment)
        self.assertEqual((result.stdout, result.stderr), (self.run_baseline(), b""))
        self.assertEqual((self.read_report()["threads"], self.read_report()["ranks"]), (1, 1))

    @requires_mpi
    def test_launcher_of_another_mpi_is_rejected(self) -> None:
        variables = {"PMI_RANK": "0", "PMI_SIZE": "2", "OMPI_MCA_ess_singleton_isolated": "1"}
        self.assert_one_error(
            self.run_scatterblast(*SEARCH, env=variables, status=1), "not by a launcher of"
        )
        serial = self.run_scatterblast(*SEARCH, env={**variables, "SCATTERBLAST_MPI": "no"})
        self.assertEqual(serial.stdout, self.run_baseline())

    def get_affinity_during_search(self, *binding: str) -> tuple[set[int], bytes]:
        search = ("blastp", "-query", QUERIES, "-db", "db/sp", "-num_threads", 2, "-out", "fifo")
        os.mkfifo(self.directory / "fifo")
        launcher = self.start_command("mpirun", *binding, "-np", 1, EXECUTABLE, *search)
        with open(
            self.directory / "fifo", "rb"
        ) as output:  # the output exceeds the pipe's capacity
            pid = find_rank_pid(launcher, 0)
            cpus = os.sched_getaffinity(pid)
            output.read()
        Path(self.directory / "fifo").unlink()
        return cpus, self.wait_for_exit(launcher, 0).stderr

    @unittest.skipIf(len(os.sched_getaffinity(0)) < 2, "requires two CPUs")
    def test_only_a_default_binding_is_widened(self) -> None:
        cpus, warnings = self.get_affinity_during_search()
        self.assertGreaterEqual(len(cpus), 2)
        self.assertNotIn(WARNING, warnings)
        cpus, warnings = self.get_affinity_during_search("--bind-to", "hwthread")
        self.assertEqual(len(cpus), 1)
        self.assertIn(b"--bind-to none", warnings)

    def test_help_and_warnings_are_printed_once(self) -> None:
        self.assertEqual(
            self.run_scatterblast("blastp", "-version", ranks=3).stdout.count(b"blastp:"), 1
        )
        self.write_file("gaps.faa", ">q\nMKRISTTITT--QITIAGNGAG\n")
        result = self.run_scatterblast(
            "blastp", "-query", "gaps.faa", "-db", "db/sp", "-groups", 3, ranks=3
        )
        self.assertEqual(result.stderr.count(WARNING), 1)

    def test_final_alignments_do_not_grow_with_fragments(self) -> None:
        search = (*SEARCH, "-comp_based_stats", 0, "-max_target_seqs", 5, "-report", "report.json")
        self.run_scatterblast(*search)
        [serial], [scored] = (
            self.get_rank_values("final_alignments"),
            self.get_rank_values("scored_pairs"),
        )
        self.assertLess(serial, scored)
        self.run_scatterblast(*search, "-fragments", 6, ranks=6)
        self.assertEqual(sum(self.get_rank_values("final_alignments")), serial)
        self.assertTrue(all(self.get_rank_values("formatted_bytes")), "every rank formats")

    def test_static_partitions_have_equal_lengths(self) -> None:
        self.write_file("uneven.faa", QUERIES.read_text() * 2 + ">short\nMKRISTTITTQITIAG\n" * 500)
        search = ("blastp", "-query", "uneven.faa", "-db", "db/sp", "-outfmt", 6, "-evalue", 1e-9)
        self.run_scatterblast(
            *search, "-groups", 3, "-schedule", "static", "-report", "report.json", ranks=3
        )
        letters = self.get_rank_values("query_letters")
        self.assertLess(max(letters), 1.25 * min(letters))

    def test_progress_ends_at_100_percent(self) -> None:
        result = self.run_scatterblast(*SEARCH, "-progress", "yes", "-groups", 2, ranks=2)
        self.assertRegex(result.stderr, rb"scatterblast: 100% searched in 0:\d\d:\d\d\n")
