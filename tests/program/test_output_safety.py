"""A finished output survives another submission, and a journal identifies its search by content."""

import os
import re
import resource
import shutil
import subprocess
from pathlib import Path
from random import Random

from cluster import MANY_BATCHES, QUERIES, ClusterTest, read_record_texts
from harness import DATA, EXECUTABLE, Result
from samples import build_taxdb
from sequence_generators import generate_dna
from servers import ServerTest

NOBODY = 65534


class InterruptedRuns(ServerTest):
    def setUp(self) -> None:
        super().setUp()
        self.intermediate_path = self.directory / "out.incomplete.draft"
        self.write_file("queries.fna", (DATA / "ests.fna").read_text() * 20)
        inputs = ("-query", "queries.fna", "-db", DATA / "ests.fna")
        self.search = ("blastn", *inputs, "-num_threads", 1, *MANY_BATCHES)

    def run_until_file_limit(self, max_size: int, *arguments: object) -> None:
        result = subprocess.run(
            [str(argument) for argument in (EXECUTABLE, *arguments, "-out", "out")],
            cwd=self.directory,
            capture_output=True,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (max_size, max_size)),
            check=False,
        )
        self.assertEqual(result.returncode, 6, result.stderr)
        self.assertTrue(self.journal_path.exists())

    def assert_resume_is_rejected(self, pattern: str, *command: object) -> None:
        before = self.output_path.read_bytes(), self.journal_path.read_bytes()
        self.assert_one_error(
            self.run_command(*command, "-out", "out", "-resume", status=1), pattern
        )
        self.assertEqual((self.output_path.read_bytes(), self.journal_path.read_bytes()), before)

    def test_finished_output_survives_failed_submissions(self) -> None:
        for output_format, ranks, layout in (
            (6, 0, ()),
            (17, 0, ()),
            (7, 2, ("-groups", 2, "-writer", "parallel")),
        ):
            search = (*self.search, "-outfmt", output_format)
            expected = self.run_baseline(*search)
            finished = expected + b"a longer, earlier result\n"
            with (
                self.subTest(output_format),
                self.write_file("out", finished).open("rb") as open_file,
            ):
                for max_size in 1000, len(expected) * 3 // 4:
                    self.run_until_file_limit(max_size, *search, "-resume")
                    self.assertEqual(self.output_path.read_bytes(), finished)
                options = ("-out", "out", "-resume", "-report", "report.json")
                self.run_scatterblast(*search, *layout, *options, ranks=ranks)
                self.assertEqual(open_file.read(), expected)
                self.assertLess(sum(self.get_rank_values("formatted_bytes")), len(expected))
                self.assertFalse(self.journal_path.exists() or self.intermediate_path.exists())

    def test_finished_pssm_survives_a_failed_submission(self) -> None:
        self.write_file("one.faa", read_record_texts(QUERIES)[0])
        inputs = ("-query", "one.faa", "-db", "db/sp", "-num_iterations", 2, "-outfmt", 6)
        search = ("psiblast", *inputs, "-out_pssm", "pssm", "-resume")
        self.run_scatterblast(*search, "-out", "out")
        expected = (self.directory / "pssm").read_bytes()
        self.run_until_file_limit(len(expected) // 2, *search)
        self.assertEqual((self.directory / "pssm").read_bytes(), expected)

    def test_restart_without_resume_removes_the_intermediate_file(self) -> None:
        self.write_file("out", "finished")
        self.run_until_file_limit(5000, *self.search, "-outfmt", 6, "-resume")
        self.run_scatterblast(*self.search, "-outfmt", 6, "-out", "out")
        self.assertEqual(
            self.output_path.read_bytes(), self.run_baseline(*self.search, "-outfmt", 6)
        )
        self.assertFalse(self.journal_path.exists() or self.intermediate_path.exists())

    def test_another_build_is_rejected(self) -> None:
        self.run_until_file_limit(5000, *self.search)
        copy = Path(shutil.copy(EXECUTABLE, self.directory / "scatterblast"))
        original = copy.read_bytes()
        copy.write_bytes(original.replace(b"Altschul", b"ALTSCHUL"))
        self.assert_resume_is_rejected("another version or build", copy, *self.search)
        copy.write_bytes(original)
        self.run_command(copy, *self.search, "-out", "out", "-resume")

    def test_database_that_differs_in_one_byte_is_rejected(self) -> None:
        """The files exceed 1 MiB, so that the fingerprint samples only their ends."""
        random = Random(1)
        filler = "".join(
            f">f{i} {'x' * 600}\n{generate_dna(random, 50) * 50}\n" for i in range(2000)
        )
        self.write_file("large.fna", filler + (DATA / "ests.fna").read_text())
        self.run_scatterblast("makeblastdb", "-in", "large.fna", "-dbtype", "nucl", "-out", "large")
        search = ("blastn", "-query", "queries.fna", "-db", "large", "-outfmt", 6, *MANY_BATCHES)
        expected = self.run_baseline(*search)
        for name in "large.nsq", "large.nhr":
            self.run_until_file_limit(len(expected) * 3 // 4, *search)
            original = (self.directory / name).read_bytes()
            changed = bytearray(original)
            changed[len(changed) // 2] ^= 4
            self.write_file(name, bytes(changed))
            self.assert_resume_is_rejected("another database", EXECUTABLE, *search)
            self.assert_resume_is_rejected(
                "another database", "mpirun", "-np", 2, EXECUTABLE, *search
            )
            server = ("-db_servers", self.start_server(db="large"))
            self.assert_resume_is_rejected("another database", EXECUTABLE, *search, *server)
            self.write_file(name, original)
        server = ("-db_servers", self.start_server(db="large"))
        options = ("-groups", 2, "-out", "out", "-resume", "-report", "report.json")
        self.run_scatterblast(*search, *server, *options, ranks=4)
        self.assertEqual(self.output_path.read_bytes(), expected)
        self.assertLess(sum(self.get_rank_values("formatted_bytes")), len(expected))

    def test_journal_without_a_database_checksum_is_not_trusted(self) -> None:
        """A short search without -resume does not read 60 MB of titles."""
        filler = f">f {'x' * 100000}\nA\n" * 600
        self.write_file("large.fna", filler + (DATA / "ests.fna").read_text())
        self.run_scatterblast("makeblastdb", "-in", "large.fna", "-dbtype", "nucl", "-out", "large")
        search = ("blastn", "-query", "queries.fna", "-db", "large", "-outfmt", 6, *MANY_BATCHES)
        expected = self.run_baseline(*search)
        self.run_until_file_limit(len(expected) * 3 // 4, *search)
        self.run_scatterblast(*search, "-out", "out", "-resume", "-report", "report.json")
        self.assertEqual(self.output_path.read_bytes(), expected)
        self.assertEqual(self.get_rank_values("formatted_bytes"), [len(expected)])

    def test_alias_with_another_title_is_rejected(self) -> None:
        search = ("blastp", "-query", QUERIES, "-db", "alias")
        self.write_file("alias.pal", "TITLE first\nDBLIST db/sp\n")
        self.run_until_file_limit(5000, *search)
        self.write_file("alias.pal", "TITLE other\nDBLIST db/sp\n")
        self.assert_resume_is_rejected("another database", EXECUTABLE, *search)

    def test_another_taxdb_is_rejected(self) -> None:
        search = ("blastp", "-query", QUERIES, "-db", "db/sp", "-outfmt", "6 std sscinames")
        for name, content in build_taxdb([562]).items():
            self.write_file(name, content)
        self.run_until_file_limit(5000, *search)
        self.write_file("taxdb.btd", build_taxdb([562])["taxdb.btd"].swapcase())
        self.assert_resume_is_rejected("taxdb", EXECUTABLE, *search)

    def test_xml_iterations_are_numbered_as_in_blast_plus(self) -> None:
        queries = read_record_texts(QUERIES)[:3]
        self.write_file("three.faa", "".join(queries))
        for iteration_count in 4, 0:
            inputs = ("-query", "three.faa", "-db", "db/sp", "-evalue", 1e-3)
            search = ("psiblast", *inputs, "-num_iterations", iteration_count, "-outfmt")
            for output_format, pattern in (15, rb'iter_num": (\d+)'), (5, rb"iter-num>(\d+)"):
                output = self.run_baseline(*search, output_format)
                expected = re.findall(pattern, self.run_command(*search, output_format).stdout)
                self.assertEqual(re.findall(pattern, output), expected)
            self.run_until_file_limit(len(output) * 3 // 4, *search, 5, *MANY_BATCHES)
            layout = ("-groups", 2, "-writer", "parallel")
            self.run_scatterblast(*search, 5, *layout, "-out", "out", "-resume", ranks=2)
            self.assertEqual(self.output_path.read_bytes(), output)


class ReadOnlyDirectory(ClusterTest):
    def run_unprivileged(self, *arguments: object) -> Result:
        return subprocess.run(
            [str(argument) for argument in ("./scatterblast", *arguments, "-scratch", "scratch")],
            cwd=self.directory,
            capture_output=True,
            user=None if os.geteuid() else NOBODY,
            check=False,
        )

    def test_writable_file_supports_every_format(self) -> None:
        for path in EXECUTABLE, DATA / "ests.fna":
            shutil.copy(path, self.directory)
        (self.directory / "scratch").mkdir()
        (self.directory / "scratch").chmod(0o777)
        self.write_file("out", "").chmod(0o666)
        self.directory.chmod(0o555)
        self.addCleanup(self.directory.chmod, 0o755)
        for output_format in 0, 5, 6, 7, 10, 15, 17:
            search = ("blastn", "-query", "ests.fna", "-db", "ests.fna", "-outfmt", output_format)
            expected = self.run_scatterblast(*search).stdout
            for options in (), ("-resume",):
                self.write_file("out", expected + b"an earlier result")
                result = self.run_unprivileged(*search, "-out", "out", *options)
                self.assertEqual(result.returncode, 0, result.stderr)
                self.assertEqual(self.output_path.read_bytes(), expected)
