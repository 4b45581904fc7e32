"""makeblastdb, blastdbcmd and serve under a launcher."""

import os
from unittest import mock

from harness import DATA, EXECUTABLE, requires_mpi
from servers import ServerTest

MAKE = "makeblastdb", "-dbtype", "prot", "-in", DATA / "swissprot.faa"
DUMP = "blastdbcmd", "-entry", "all", "-db"
RANK_VARIABLES = (
    {"OMPI_COMM_WORLD_RANK": "1", "OMPI_COMM_WORLD_SIZE": "4"},
    {"PMIX_RANK": "3"},
    {"PMI_RANK": "1", "PMI_SIZE": "2"},
    {"SLURM_PROCID": "2", "SLURM_STEP_NUM_TASKS": "4"},
)


class LaunchedTools(ServerTest):
    def setUp(self) -> None:
        super().setUp()
        self.expected = self.run_scatterblast(*DUMP, "db/sp").stdout

    def test_tools_run_on_any_rank(self) -> None:
        for index, variables in enumerate(RANK_VARIABLES):
            with self.subTest(variables), mock.patch.dict(os.environ, variables):
                self.run_scatterblast(*MAKE, "-out", f"copy{index}")
                self.assertEqual(self.run_scatterblast(*DUMP, f"copy{index}").stdout, self.expected)
                self.assertTrue(self.start_server())
                self.assertTrue(self.run_scatterblast("-version").stdout)
                self.assert_one_error(self.run_scatterblast(*DUMP, "missing", status=2), "missing")
                self.assert_one_error(self.run_scatterblast(*MAKE, "-bogus", status=1), "bogus")

    def test_script_runs_tools_for_each_rank(self) -> None:
        script = (
            'name=part$OMPI_COMM_WORLD_RANK; "$@" -out $name && '
            '"$1" blastdbcmd -entry all -db $name >$name.faa'
        )
        self.run_command("mpirun", "-np", 3, "sh", "-c", script, "sh", EXECUTABLE, *MAKE)
        for rank in range(3):
            self.assertEqual((self.directory / f"part{rank}.faa").read_bytes(), self.expected)

    def test_identical_copies_leave_complete_results(self) -> None:
        for options in (), ("-fragments", 5), ():
            self.run_scatterblast(*MAKE, *options, "-out", "shared/sp", ranks=4)
            self.run_scatterblast(*DUMP, "shared/sp", "-out", self.output_path, ranks=4)
            self.assertEqual(self.output_path.read_bytes(), self.expected)
            self.assertEqual(list(self.directory.glob("shared/*staging*")), [])

    def test_identical_copies_share_standard_streams(self) -> None:
        fasta = b">a\nMKRISTTITT\n"
        self.run_scatterblast(
            "makeblastdb", "-dbtype", "prot", "-out", "piped", stdin=fasta, ranks=3
        )
        self.assertEqual(self.run_scatterblast(*DUMP, "piped", ranks=3).stdout, fasta)

    def test_rank_without_stdin_keeps_existing_output(self) -> None:
        self.write_file("out", "result of rank 0")
        command = EXECUTABLE, "blastdbcmd", "-db", "db/sp", "-entry_batch", "-", "-out", "out"
        shell = "sh", "-c", '"$@" </dev/null', "sh"
        result = self.run_command(*shell, *command, env=RANK_VARIABLES[0], status=1)
        self.assert_one_error(result, "rank 1 has no standard input")
        self.assertEqual(self.output_path.read_text(), "result of rank 0")

    @requires_mpi
    def test_search_without_mpi_reports_its_error_on_any_rank(self) -> None:
        variables = {**RANK_VARIABLES[2], "OMPI_MCA_ess_singleton_isolated": "1"}
        result = self.run_scatterblast("blastp", "-db", "db/sp", env=variables, status=1)
        self.assert_one_error(result, "not by a launcher of")
