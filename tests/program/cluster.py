"""The fixture for tests of ranks, database sources and long runs: one small blastp search."""

import json
import os
import signal
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from harness import DATA, EXECUTABLE, MPI_ENVIRONMENT, ProgramTest, Result

ERROR = b"scatterblast: error: "
WARNING = b"scatterblast: warning: "
QUERIES = DATA / "proteins.faa"
SEARCH = ("blastp", "-query", QUERIES, "-db", "db/sp", "-outfmt", "7 std stitle")
MANY_BATCHES = ("-max_memory", "4M")

Process = subprocess.Popen[bytes]


def read_record_texts(path: Path) -> list[str]:
    return [">" + text for text in ("\n" + path.read_text()).replace("\n>", "\n\0").split("\0")[1:]]


def get_child_pids(pid: int) -> list[int]:
    paths = Path(f"/proc/{pid}/task").glob("*/children")
    return sorted(int(token) for path in paths for token in path.read_text().split())


def find_rank_pid(launcher: Process, rank: int) -> int:
    variables = {f"{name}={rank}".encode() for name in ("OMPI_COMM_WORLD_RANK", "PMI_RANK")}
    pids = get_child_pids(launcher.pid)
    for pid in pids:
        with suppress(ProcessLookupError, FileNotFoundError):  # another rank may have exited
            if variables & set(Path(f"/proc/{pid}/environ").read_bytes().split(b"\0")):
                return pid
            pids += get_child_pids(pid)  # MPICH's launcher starts the ranks through a proxy
    raise ProcessLookupError(f"rank {rank} is not running")


def stop_process(process: Process) -> None:
    """Terminates `process` and reaps it. mpirun can deadlock if it is signaled while it exits."""
    process.terminate()
    try:
        process.communicate(timeout=20)
    except subprocess.TimeoutExpired:
        with process:  # closes the pipes, which an orphaned rank may keep open
            for pid in *get_child_pids(process.pid), process.pid:
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)


class ClusterTest(ProgramTest):
    """Creates the database db/sp in the test's directory."""

    def setUp(self) -> None:
        super().setUp()
        self.output_path = self.directory / "out"
        self.journal_path = self.directory / "out.incomplete"
        self.make_database("db")

    def make_database(self, directory: str, source: Path = DATA / "swissprot.faa") -> None:
        (self.directory / directory).mkdir(exist_ok=True)
        self.run_scatterblast(
            "makeblastdb", "-in", source, "-dbtype", "prot", "-out", f"{directory}/sp"
        )

    def run_baseline(self, *search: object) -> bytes:
        """Returns the output of `search`, by default SEARCH, run in a single process."""
        output = self.run_scatterblast(*(search or SEARCH)).stdout
        self.assertGreater(len(output), 10000)
        return output

    def create_long_search(self, copy_count: int) -> tuple[object, ...]:
        self.write_file("many.faa", QUERIES.read_text() * copy_count)
        return ("blastp", "-query", "many.faa", "-db", "db/sp", "-num_threads", 1, *MANY_BATCHES)

    def read_report(self) -> dict[str, Any]:
        return json.loads((self.directory / "report.json").read_text())

    def get_rank_values(self, name: str) -> list[int]:
        return [rank[name] for rank in self.read_report()["by_rank"]]

    def start_command(self, *command: object) -> Process:
        process = subprocess.Popen(
            self.prepare_command(command),
            cwd=self.directory,
            env={**os.environ, **MPI_ENVIRONMENT},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
        self.addCleanup(stop_process, process)
        return process

    def start_scatterblast(self, *arguments: object, ranks: int = 0) -> Process:
        return self.start_command(
            *(["mpirun", "-np", ranks] if ranks else []), EXECUTABLE, *arguments
        )

    def wait_for_exit(self, process: Process, status: int) -> Result:
        stdout, stderr = process.communicate(timeout=120)
        self.assertEqual(process.returncode, status, stderr)
        return Result(process.args, status, stdout, stderr)

    def wait_until(self, condition: Callable[[], object]) -> None:
        deadline = time.monotonic() + 120
        while not condition():
            self.assertLess(time.monotonic(), deadline, "timed out waiting for the condition")
            time.sleep(0.002)

    def get_journal_size(self) -> int:
        try:
            return self.journal_path.stat().st_size
        except FileNotFoundError:
            return 0

    def assert_one_error(self, result: Result, pattern: str) -> None:
        self.assertEqual(result.stderr.count(ERROR), 1, result.stderr)
        self.assertRegex(result.stderr.split(ERROR)[1].splitlines()[0].decode(), pattern)
        self.assertNotIn(b"Signal", result.stderr)

    def assert_rejected(
        self, pattern: str, *arguments: object, status: int, ranks: int = 0
    ) -> None:
        """Asserts one error that matches `pattern`, and that an existing -out is unchanged."""
        self.write_file("out", "previous output")
        result = self.run_scatterblast(*arguments, "-out", "out", status=status, ranks=ranks)
        self.assert_one_error(result, pattern)
        self.assertEqual(self.output_path.read_text(), "previous output")
        self.assertFalse(self.journal_path.exists())
