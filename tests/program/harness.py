"""The base of the whole-program tests: runs scatterblast, mpirun and BLAST+."""

import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

import oracle_cache
from support import compare

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("SB_BUILD", ROOT / "build"))
EXECUTABLE = BUILD / "scatterblast"
DATA = ROOT / "tests/data"
SANITIZED = "SB_SANITIZED" in os.environ
# A sanitizer reserves terabytes of address space and inflates the resident size.
skip_if_sanitized = unittest.skipIf(SANITIZED, "the build uses a sanitizer")
WITHOUT_MPI = os.environ.get("SB_WITHOUT_MPI") == "1"
requires_mpi = unittest.skipIf(WITHOUT_MPI, "the build has no MPI")
MPI_ENVIRONMENT = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
    # Reading the PCI configuration space takes a third of a short job's time on a virtual machine.
    "HWLOC_COMPONENTS": "-pci,-linuxio",
    "OMP_WAIT_POLICY": "passive",
}

Result = subprocess.CompletedProcess[bytes]


def get_blast_executable(program: str) -> str:
    """Returns the name of BLAST+'s `program`. In Debian, rpsblast is the legacy program."""
    return "rpsblast+" if program == "rpsblast" and shutil.which("rpsblast+") else program


class ProgramTest(unittest.TestCase):
    """Each test runs its commands in its own temporary directory."""

    def setUp(self) -> None:
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.directory = Path(directory.name)

    def write_file(self, name: str, content: str | bytes) -> Path:
        path = self.directory / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def prepare_command(self, command: tuple[object, ...]) -> list[str]:
        """Converts `command` to strings. Skips the test if it uses mpirun and MPI is absent."""
        argv = [str(argument) for argument in command]
        if WITHOUT_MPI and any("mpirun" in argument.split() for argument in argv):
            self.skipTest("the build has no MPI")
        return argv

    def run_command(
        self,
        *command: object,
        status: int = 0,
        stdin: bytes = b"",
        env: dict[str, str] | None = None,
    ) -> Result:
        """Runs `command`, such as a BLAST+ program, and asserts that it exits with `status`."""
        argv = self.prepare_command(command)
        result = oracle_cache.run_command(
            argv, self.directory, MPI_ENVIRONMENT | (env or {}), stdin
        )
        self.assertEqual(result.returncode, status, f"{argv}: {result.stderr[-2000:]!r}")
        return result

    def run_scatterblast(
        self,
        *arguments: object,
        ranks: int = 0,
        status: int = 0,
        stdin: bytes = b"",
        env: dict[str, str] | None = None,
    ) -> Result:
        """Runs scatterblast, under mpirun if `ranks` is nonzero."""
        launcher = ["mpirun", "-np", ranks] if ranks else []
        return self.run_command(
            *launcher, EXECUTABLE, *arguments, status=status, stdin=stdin, env=env
        )

    def assert_meets_thresholds(self, *arguments: object, limit: int = 500) -> None:
        """Runs one search with BLAST+ and scatterblast, and checks the thresholds of compare.py."""
        blast = get_blast_executable(str(arguments[0]))
        self.run_command(blast, *arguments[1:], "-outfmt", 6, "-out", "expected.tsv")
        self.run_scatterblast(*arguments, "-outfmt", 6, "-out", "actual.tsv")
        expected, actual = (
            compare.read_table(str(self.directory / n)) for n in ("expected.tsv", "actual.tsv")
        )
        self.assertTrue(expected, "BLAST+ found no hits")
        counts = compare.compare_tables(expected, actual, limit, open_lists=False)
        self.assertEqual(compare.find_violations(counts), [], f"{arguments}: {counts}")
