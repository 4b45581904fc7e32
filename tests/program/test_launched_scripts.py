"""Searches that a launched script starts, or that only inherit a launcher's variables."""

import socket
import subprocess
import sys

from cluster import QUERIES, SEARCH, WARNING, ClusterTest, read_record_texts
from harness import EXECUTABLE, requires_mpi

SRUN_WITHOUT_PMI = {"SLURM_PROCID": "0", "SLURM_STEP_NUM_TASKS": "4"}
SEARCH_WITHOUT_QUERY = (SEARCH[0], *SEARCH[3:])


class LaunchedScripts(ClusterTest):
    def run_script(self, script: str, *search: object) -> subprocess.CompletedProcess[bytes]:
        """In `script`, "$@" is the search and $rank the rank."""
        prefix = "set -e; rank=$OMPI_COMM_WORLD_RANK$PMI_RANK; "
        command = (
            "mpirun",
            "-np",
            2,
            "sh",
            "-c",
            f"{prefix}{script}; true",
            "sh",
            EXECUTABLE,
            *search,
        )
        return self.run_command(*command, env={"TMPDIR": str(self.directory)})

    def test_consecutive_searches_each_use_all_ranks(self) -> None:
        result = self.run_script('"$@" -out out; "$@" -report report.json', *SEARCH)
        expected = self.run_baseline()
        self.assertEqual((self.output_path.read_bytes(), result.stdout), (expected, expected))
        self.assertEqual(self.read_report()["ranks"], 2)
        self.assertNotIn(WARNING, result.stderr)

    def test_script_may_start_only_some_ranks(self) -> None:
        result = self.run_script('[ $rank = 0 ] || exec "$@"; "$@"', *SEARCH)
        self.assertEqual(result.stdout, self.run_baseline())

    def test_next_search_waits_for_a_rank_that_disconnects_late(self) -> None:
        delay = "strace -o /dev/null -e inject=shutdown:delay_enter=400ms"
        script = f'[ $rank = 0 ] && delay="{delay}"; $delay "$@" -out out; timeout 30 "$@"'
        self.assertEqual(self.run_script(script, *SEARCH).stdout, self.run_baseline())

    def test_distinct_searches_run_independently(self) -> None:
        expected = []
        for rank, record in enumerate(read_record_texts(QUERIES)[:2]):
            (self.directory / str(rank)).mkdir()
            (self.directory / f"{rank}/db").symlink_to("../db")
            query = self.write_file(f"{rank}/query", record)
            expected.append(self.run_scatterblast(*SEARCH_WITHOUT_QUERY, "-query", query).stdout)
        for script in (
            '"$@" -query $rank/query -out $rank/out',
            '"$@" <$rank/query >$rank/out',
            'cat $rank/query | "$@" | cat >$rank/out',
            'cd $rank; "$@" -query query -out out',
            'for _ in $(seq 0 $rank); do "$@" -query $rank/query -out $rank/out; done',
        ):
            with self.subTest(script):
                result = self.run_script(script, *SEARCH_WITHOUT_QUERY)
                self.assertEqual(result.stderr.count(WARNING), 1, result.stderr)
                for rank in range(2):
                    output = self.directory / f"{rank}/out"
                    self.assertEqual(output.read_bytes(), expected[rank])
                    output.unlink()

    def test_each_independent_search_exports_its_strategy(self) -> None:
        self.run_script('"$@" -out out$rank -export_search_strategy strategy$rank', *SEARCH)
        first, second = ((self.directory / f"strategy{rank}").read_bytes() for rank in range(2))
        self.assertEqual(first, second)


class InheritedVariables(ClusterTest):
    def test_srun_without_pmi_is_refused_unless_a_script_starts_the_search(self) -> None:
        result = self.run_scatterblast(*SEARCH, env=SRUN_WITHOUT_PMI, status=1)
        self.assert_one_error(result, "--mpi=pmix")
        script = "sh", "-c", '"$@"; true', "sh", EXECUTABLE
        result = self.run_command(*script, *SEARCH, env=SRUN_WITHOUT_PMI)
        self.assertEqual((result.stdout, result.stderr.count(WARNING)), (self.run_baseline(), 1))

    def test_search_in_an_interactive_step_runs_alone(self) -> None:
        result = self.run_scatterblast(*SEARCH, env={**SRUN_WITHOUT_PMI, "SLURM_PTY_PORT": "1"})
        self.assertEqual((result.stdout, result.stderr), (self.run_baseline(), b""))

    @requires_mpi
    def test_child_of_an_mpi_program_runs_alone(self) -> None:
        parent = (
            "import ctypes, ctypes.util, subprocess, sys;"
            "ctypes.CDLL(ctypes.util.find_library('mpi'));"
            "sys.exit(subprocess.call(sys.argv[1:]))"
        )
        variables = {"OMPI_COMM_WORLD_RANK": "1", "OMPI_COMM_WORLD_SIZE": "4"}
        result = self.run_command(sys.executable, "-c", parent, EXECUTABLE, *SEARCH, env=variables)
        self.assertEqual((result.stdout, result.stderr), (self.run_baseline(), b""))

    def test_closed_pmi_connection_is_reported(self) -> None:
        connection, peer = socket.socketpair()
        peer.close()
        with connection:
            result = subprocess.run(
                [str(argument) for argument in (EXECUTABLE, *SEARCH)],
                env={"PMI_RANK": "0", "PMI_SIZE": "2", "PMI_FD": str(connection.fileno())},
                pass_fds=[connection.fileno()],
                capture_output=True,
                check=False,
            )
        self.assertEqual(result.returncode, 1)
        self.assert_one_error(result, "-pmi-port")
