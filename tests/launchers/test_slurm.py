"""The batch scripts of docs/cluster.md, and srun's modes."""

import os
import pty
import re
import signal
import subprocess
import textwrap
from pathlib import Path

from cluster import SEARCH, WARNING, read_record_texts
from harness import DATA, EXECUTABLE, ROOT
from other_mpis import select_mpi
from slurm import SlurmTest

SMALL_ALLOCATION = "--nodes=1", "--cpus-per-task=1"


class BatchScripts(SlurmTest):
    def setUp(self) -> None:
        super().setUp()
        self.run_scatterblast(
            "makeblastdb", "-in", DATA / "swissprot.faa", "-dbtype", "prot", "-out", "nr"
        )
        self.queries = (DATA / "proteins.faa").read_text()

    def run_reference(self, query: str) -> bytes:
        return self.run_scatterblast("blastp", "-query", query, "-db", "nr", "-outfmt", 6).stdout

    def submit_script(self, keyword: str, *options: object) -> None:
        """Submits the documented script that contains `keyword`."""
        page = (ROOT / "docs/cluster.md").read_text()
        [script] = (s for s in re.findall(r"    #!/bin/bash\n(?:    .*\n)+", page) if keyword in s)
        path = self.write_file("job", textwrap.dedent(script))
        self.run_command("sbatch", *SMALL_ALLOCATION, "--output=log", *options, path)

    def wait_for_jobs(self) -> None:
        self.wait_until(lambda: not self.run_command("squeue", "-h").stdout)
        jobs = self.run_command("scontrol", "show", "job").stdout
        log = (self.directory / "log").read_text()
        self.assertEqual(set(re.findall(rb"JobState=(\w+)", jobs)), {b"COMPLETED"}, log)

    def assert_search_is_complete(self) -> None:
        self.assertEqual((self.directory / "hits.tsv").read_bytes(), self.run_reference("q.faa"))
        self.assertFalse((self.directory / "hits.tsv.incomplete").exists())

    def test_mpirun(self) -> None:
        self.write_file("q.faa", self.queries)
        self.submit_script("exec mpirun")
        self.wait_for_jobs()
        self.assert_search_is_complete()
        self.assertEqual(self.read_report()["ranks"], 4)

    def test_job_array(self) -> None:
        records = read_record_texts(DATA / "proteins.faa")
        for index in range(3):
            self.write_file(f"part{index}.faa", "".join(records[index::3]))
        self.submit_script("--array", "--array=0-2")
        self.wait_for_jobs()
        for index in range(3):
            actual = (self.directory / f"part{index}.tsv").read_bytes()
            self.assertEqual(actual, self.run_reference(f"part{index}.faa"))

    def test_time_limit_and_requeue(self) -> None:
        self.write_file("q.faa", self.queries * 20)
        self.submit_script("--requeue", "--time=2")
        self.wait_until((self.directory / "hits.tsv.incomplete").exists)
        # Slurm checks time limits every 30 s. A suspended rank prolongs the search until then, when
        # Slurm sends SIGCONT and SIGUSR1.
        listing = self.run_command("scontrol", "listpids", "1.0").stdout.decode()
        processes = [Path(f"/proc/{pid}") for pid in re.findall(r"^\d+", listing, re.MULTILINE)]
        process = next(p for p in processes if (p / "exe").resolve() == EXECUTABLE.resolve())
        os.kill(int(process.name), signal.SIGSTOP)
        self.wait_until(lambda: self.run_command("squeue", "-ht", "pending").stdout)
        self.run_command("scontrol", "update", "JobId=1", "StartTime=now", "TimeLimit=10")
        self.wait_for_jobs()
        self.assert_search_is_complete()
        self.assertIn("stopped on request", (self.directory / "log").read_text())
        self.assertIn(b"Restarts=1", self.run_command("scontrol", "show", "job").stdout)


class Srun(SlurmTest):
    def assert_consecutive_searches_use_all_tasks(self, plugin: str) -> None:
        script = "sh", "-c", '"$@" && "$@"', "sh", "scatterblast"
        result = self.run_command(
            "srun", f"--mpi={plugin}", "-n3", *script, *SEARCH, "-report", "report.json"
        )
        self.assertEqual(result.stdout, self.run_baseline() * 2)
        self.assertEqual(self.read_report()["ranks"], 3)

    def test_pmix(self) -> None:
        self.assert_consecutive_searches_use_all_tasks("pmix")

    def test_pmix_with_open_mpi_5(self) -> None:
        select_mpi(self, "openmpi")
        self.assert_consecutive_searches_use_all_tasks("pmix")

    def test_pmi2_with_mpich(self) -> None:
        select_mpi(self, "mpich")
        launch = "srun", "--mpi=pmi2", "-n3", "scatterblast"
        result = self.run_command(*launch, *SEARCH, "-report", "report.json")
        self.assertEqual((result.stdout, self.read_report()["ranks"]), (self.run_baseline(), 3))

    def test_no_plugin(self) -> None:
        result = self.run_command("srun", "-n3", "scatterblast", *SEARCH, status=1)
        self.assertEqual(result.stdout, b"")
        self.assertIn(b"pass it --mpi=pmix", result.stderr)
        expected = self.run_baseline()
        self.assertEqual(self.run_command("srun", "-n1", "scatterblast", *SEARCH).stdout, expected)
        script = "sh", "-c", '"$@" -out out$SLURM_PROCID; exit', "sh", "scatterblast"
        result = self.run_command("srun", "-n2", *script, *SEARCH)
        self.assertEqual(result.stderr.count(WARNING), 1)
        for task in range(2):
            self.assertEqual((self.directory / f"out{task}").read_bytes(), expected)

    def test_interactive_shell(self) -> None:
        search = f"scatterblast blastp -query {DATA}/proteins.faa -db db/sp -report report.json"
        expected = self.run_baseline(*search.split()[1:])
        for plugin in "none", "pmix":
            with self.subTest(plugin):
                terminal, shell_terminal = pty.openpty()
                self.addCleanup(os.close, terminal)
                self.addCleanup(os.close, shell_terminal)
                os.write(terminal, f"{search} -out {plugin}; exit\n".encode())
                subprocess.run(
                    ["srun", f"--mpi={plugin}", "-n4", "--pty", "bash", "--norc"],
                    cwd=self.directory,
                    stdin=shell_terminal,
                    stdout=shell_terminal,
                    timeout=60,
                    check=True,
                )
                self.assertEqual((self.directory / plugin).read_bytes(), expected)
                self.assertEqual(self.read_report()["ranks"], 1)
