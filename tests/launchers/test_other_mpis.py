"""Open MPI 5 and MPICH, under their own launchers."""

import os
import subprocess
import sys

from cluster import SEARCH, WARNING, ClusterTest
from harness import EXECUTABLE, ROOT
from other_mpis import get_build, select_mpi


class ProgramTests(ClusterTest):
    def run_program_tests(self, mpi_name: str, *test_names: str) -> None:
        select_mpi(self, mpi_name)
        subprocess.run(
            [sys.executable, "-B", "-m", "unittest", *test_names],
            cwd=ROOT / "tests/program",
            env={**os.environ, "SB_BUILD": str(get_build(mpi_name))},
            check=True,
        )

    def test_open_mpi_5(self) -> None:
        self.run_program_tests(
            "openmpi",
            "test_launched_scripts.LaunchedScripts",
            "test_lost_ranks",
            "test_ranks.Ranks.test_only_a_default_binding_is_widened",
            "test_ranks.Ranks.test_final_alignments_do_not_grow_with_fragments",
            "test_faults.StartupFaults.test_a_long_path_through_mpi_io",
        )

    def test_mpich(self) -> None:
        self.run_program_tests(
            "mpich",
            "test_launched_scripts.LaunchedScripts.test_distinct_searches_run_independently",
            "test_lost_ranks",
            "test_ranks.Ranks.test_final_alignments_do_not_grow_with_fragments",
            "test_faults.StartupFaults.test_a_long_path_through_mpi_io",
        )


class Hydra(ClusterTest):
    twice = "sh", "-c", '"$@" && "$@"', "sh", "scatterblast", *SEARCH, "-report", "report.json"

    def setUp(self) -> None:
        super().setUp()
        select_mpi(self, "mpich")

    def test_port_mode_runs_consecutive_searches(self) -> None:
        result = self.run_command("mpiexec", "-pmi-port", "-n", 3, *self.twice)
        self.assertEqual(result.stdout, self.run_baseline() * 2)
        self.assertEqual(self.read_report()["ranks"], 3)
        self.assertNotIn(WARNING, result.stderr)

    def test_default_mode_refuses_a_second_search(self) -> None:
        result = self.run_command("mpiexec", "-n", 3, *self.twice, status=1)
        self.assertIn(b"pass mpiexec -pmi-port", result.stderr)

    def test_build_for_another_mpi_is_refused(self) -> None:
        for mode in (), ("-pmi-port",):
            result = self.run_command("mpiexec", *mode, "-n", 2, EXECUTABLE, *SEARCH, status=1)
            self.assertIn(b"not by a launcher of", result.stderr)
            self.assertNotIn(b"# Query", result.stdout)
