"""A fault on any rank ends the job with one message and the correct status, and loses no data."""

import itertools
import os
import shutil
import signal
import unittest

import harness
from cluster import QUERIES, SEARCH, ClusterTest, Process, find_rank_pid, read_record_texts
from harness import DATA, EXECUTABLE
from support import hosts

RANK_COUNTS = (0, 4)
DATA_LIMIT = 80 << 20


class StartupFaults(ClusterTest):
    def test_invalid_input_preserves_the_output(self) -> None:
        self.write_file(
            "late.faa", QUERIES.read_text() + ">last\n{\\rtf1 \x01\x02 not a sequence}\n"
        )
        self.write_file("db/loop.pal", "DBLIST loop\n")
        for name, suffix in ("a", "pin"), ("b", "psq"):
            self.make_database(name)
            os.truncate(self.directory / name / f"sp.{suffix}", 1000)
        cases = [
            (2, r"sp\.pin is truncated", ("-query", QUERIES, "-db", "a/sp")),
            (2, r"sp\.psq is truncated", ("-query", QUERIES, "-db", "b/sp")),
            (1, "evalue", ("-evalue", "soon", *SEARCH[1:])),
            (1, r"late\.faa:\d+", ("-query", "late.faa", "-db", "db/sp")),
            (2, "nowhere", ("-query", QUERIES, "-db", "nowhere")),
            (2, "loop.*cycle", ("-query", QUERIES, "-db", "db/loop")),
            (1, "Is a directory", ("-report", ".", *SEARCH[1:])),
            (1, "nowhere/report", ("-report", "nowhere/report", *SEARCH[1:])),
        ]
        for ranks in RANK_COUNTS:
            for status, pattern, options in cases:
                with self.subTest(ranks=ranks, pattern=pattern):
                    self.assert_rejected(pattern, "blastp", *options, status=status, ranks=ranks)

    def test_output_that_is_an_input_is_rejected(self) -> None:
        shutil.copy(QUERIES, self.directory / "q.faa")
        os.link(self.directory / "q.faa", self.directory / "same.faa")
        for option, name in ("-out", "same.faa"), ("-out", "db/sp.psq"), ("-report", "db/sp.pin"):
            before = (self.directory / name).read_bytes()
            result = self.run_scatterblast(
                "blastp", "-query", "q.faa", "-db", "db/sp", option, name, status=1
            )
            self.assert_one_error(result, f"will not write to {name}")
            self.assertEqual((self.directory / name).read_bytes(), before)

    def test_per_query_files_do_not_overwrite_inputs(self) -> None:
        text = ">contig\nGATTACAGGCTTAACCGTATGCAAGTCC\n"
        for outfmt, name, out in (13, "k_1.json", "k"), (14, "k_2.xml", "./k.xml"):
            path = self.write_file(name, text)
            self.write_file("other", text * 2)
            search = ("blastn", "-outfmt", outfmt, "-out", out)
            for query, subject in (name, "other"), ("other", name):
                result = self.run_scatterblast(
                    *search, "-query", query, "-subject", subject, status=1
                )
                self.assert_one_error(result, f"{name}, which")
                self.assertEqual(path.read_text(), text)
                self.assertFalse((self.directory / out).exists())
            search += ("-query", "other", "-subject", "other")
            result = self.run_scatterblast(*search, "-report", name, status=1)
            self.assert_one_error(result, "name the same file")
            self.run_scatterblast(*search)
            self.assertIn("BlastOutput2", path.read_text())

    def test_two_paths_to_one_new_output_are_rejected(self) -> None:
        result = self.run_scatterblast(*SEARCH, "-out", "new", "-report", "db/../new", status=1)
        self.assert_one_error(result, "name the same file")

    def test_journal_and_intermediate_paths_are_reserved(self) -> None:
        self.assert_rejected(
            "-report and the jour", *SEARCH, "-report", self.journal_path, status=1
        )
        genome = self.write_file("out.incomplete.draft", ">contig\nGATTACAGGCTTAACCGTATGCAAGTCC\n")
        search = ("blastn", "-query", genome, "-subject", genome, "-outfmt", 17)
        self.assert_rejected("will not write to out.incomplete.draft", *search, status=1)

    def test_sam_output_preserves_an_input_named_out_draft(self) -> None:
        text = ">contig\nGATTACAGGCTTAACCGTATGCAAGTCCGATAGCTTGACCA\n"
        genome = self.write_file("out.draft", text)
        self.run_scatterblast(
            "blastn", "-query", genome, "-subject", genome, "-outfmt", 17, "-out", "out"
        )
        self.assertEqual(genome.read_text(), text)

    def test_the_output_is_written_in_place(self) -> None:
        with open(self.write_file("out", "old " * 100000), "rb") as open_file:
            self.run_scatterblast(*SEARCH, "-out", "out")
            self.assertEqual(open_file.read(), self.run_baseline())

    def test_a_long_path_through_mpi_io(self) -> None:
        out = self.directory / ("d" * 250) / "out"
        out.parent.mkdir()
        self.run_scatterblast(*SEARCH, "-out", out, "-writer", "parallel", ranks=2)
        self.assertEqual(out.read_bytes(), self.run_baseline())

    def test_closed_standard_descriptors_are_not_reused(self) -> None:
        wrapper = "sh", "-c", 'exec "$@" >&- 2>&-', "sh", EXECUTABLE
        self.run_command(*wrapper, *SEARCH, "-out", "out", "-progress", "yes")
        self.assertEqual(self.output_path.read_bytes(), self.run_baseline())
        self.run_command(*wrapper, *SEARCH, status=6)

    def run_with_wrapped_rank(
        self, wrapper: tuple[object, ...], *options: object, status: int
    ) -> harness.Result:
        """Starts rank 2 of 3 with `wrapper`, a command prefix that runs scatterblast."""
        self.write_file("out", "previous output")
        search = (*SEARCH, "-out", "out", *options)
        launch = ("mpirun", "-np", 2, EXECUTABLE, *search, ":", "-np", 1, *wrapper, *search)
        result = self.run_command(*launch, status=status)
        self.assertEqual(self.output_path.read_text() == "previous output", status != 0)
        return result

    def test_a_failure_on_another_rank(self) -> None:
        result = self.run_with_wrapped_rank(("env", "SCATTERBLAST_ISA=z80", EXECUTABLE), status=1)
        self.assert_one_error(result, "z80")
        other_options = ("sh", "-c", f'exec "{EXECUTABLE}" "$@" -evalue 1', "sh")
        self.assert_one_error(
            self.run_with_wrapped_rank(other_options, status=1),
            "rank 2 differs from rank 0 in its options",
        )

    def test_rank_with_a_missing_or_different_database(self) -> None:
        (self.directory / "elsewhere").mkdir()
        chdir_wrapper = ("env", "-C", "elsewhere", EXECUTABLE)
        result = self.run_with_wrapped_rank(
            chdir_wrapper, "-fragments", 3, "-db_load", "all", status=2
        )
        self.assert_one_error(result, "rank 2 on .*db/sp")
        self.run_with_wrapped_rank(chdir_wrapper, "-fragments", 3, status=0)
        self.assertEqual(self.output_path.read_bytes(), self.run_baseline())
        subset = self.write_file(
            "fewer.faa", "".join(read_record_texts(DATA / "swissprot.faa")[1:])
        )
        self.make_database("elsewhere/db", subset)
        self.assert_one_error(
            self.run_with_wrapped_rank(chdir_wrapper, "-fragments", 3, status=2),
            "mismatch between copies",
        )


class RuntimeFaults(ClusterTest):
    def start_long_search(self, ranks: int, *options: object) -> Process:
        self.make_database("db")
        self.journal_path.unlink(missing_ok=True)
        run = self.start_scatterblast(
            *self.create_long_search(400), "-out", "out", *options, ranks=ranks
        )
        self.wait_until(lambda: self.get_journal_size() > 200)
        return run

    def test_truncated_database(self) -> None:
        for ranks in RANK_COUNTS:
            run = self.start_long_search(ranks)
            os.truncate(self.directory / "db/sp.psq", 100)
            self.assert_one_error(self.wait_for_exit(run, 2), r"sp\.psq")
            self.assertTrue(self.journal_path.exists())

    def test_a_database_that_is_overwritten(self) -> None:
        for ranks, name in itertools.product(RANK_COUNTS, ("sp.psq", "sp.pin")):
            run = self.start_long_search(ranks)
            with open(self.directory / "db" / name, "r+b") as file:
                file.seek(1000)
                file.write(b"\x7f" * 2000)
            self.assert_one_error(self.wait_for_exit(run, 2), name)

    def test_a_database_that_changes_under_blastdbcmd(self) -> None:
        for size in 100, 10**6:
            self.make_database("db")
            dump = self.start_scatterblast("blastdbcmd", "-db", "db/sp", "-entry", "all")
            dump.stdout.read(1)  # blocks: the rest exceeds the pipe's capacity
            os.truncate(self.directory / "db/sp.psq", size)
            self.assert_one_error(self.wait_for_exit(dump, 2), r"sp\.psq changed")

    def test_corrupt_headers(self) -> None:
        headers = self.directory / "db/sp.phr"
        original = headers.read_bytes()
        headers.write_bytes(original[: len(original) // 2].ljust(len(original), b"\xff"))
        for ranks in RANK_COUNTS:
            result = self.run_scatterblast(*SEARCH, "-out", "out", ranks=ranks, status=2)
            self.assert_one_error(result, "header")
            self.assertTrue(self.journal_path.exists())

    def test_two_runs_with_one_output(self) -> None:
        for ranks in RANK_COUNTS:
            first = self.start_long_search(ranks)
            writer = find_rank_pid(first, 0) if ranks else first.pid
            os.kill(writer, signal.SIGSTOP)
            try:
                before = self.output_path.read_bytes()
                second = self.run_scatterblast(*SEARCH, "-out", "out", ranks=ranks, status=6)
                self.assert_one_error(second, "another run is writing")
                self.assertTrue(self.output_path.read_bytes().startswith(before))
                self.assertTrue(self.journal_path.exists())
            finally:
                os.kill(writer, signal.SIGKILL)
            first.communicate()

    def test_closed_pipe_prints_no_error(self) -> None:
        run = self.start_command(
            "sh",
            "-c",
            'trap "" PIPE; "$@" | head -c 1',
            "sh",
            EXECUTABLE,
            *self.create_long_search(400),
        )
        self.assertEqual(self.wait_for_exit(run, 0).stderr, b"")

    def test_a_closed_pipe_ends_every_rank(self) -> None:
        """Unlike a shell, the launcher reports a rank that SIGPIPE terminated."""
        os.mkfifo(self.output_path)
        run = self.start_scatterblast(*self.create_long_search(400), "-out", "out", ranks=4)
        with open(self.output_path, "rb") as pipe:
            pipe.read(1)
        self.assertNotIn(b"scatterblast:", self.wait_for_exit(run, 128 + signal.SIGPIPE).stderr)

    def test_a_full_device(self) -> None:
        for ranks in RANK_COUNTS:
            result = self.run_scatterblast(*SEARCH, "-out", "/dev/full", ranks=ranks, status=6)
            self.assert_one_error(result, "/dev/full: No space")

    @harness.skip_if_sanitized
    def test_a_failed_allocation(self) -> None:
        """On rank 0, or on all the others at once."""
        self.write_file("huge.faa", ">huge\n" + "ACDEFGHIKLMNPQRSTVWY" * 2_000_000)
        search = ("blastp", "-query", "huge.faa", "-db", "db/sp", "-num_threads", 1)
        limited = "prlimit", f"--data={DATA_LIMIT}", EXECUTABLE, *search
        layout = "-master", "dedicated", "-groups", 1
        unlimited_master = "mpirun", "-np", 1, EXECUTABLE, *search, *layout, ":", "-np", 3
        for command in (
            limited,
            ("mpirun", "-np", 4, *limited),
            (*unlimited_master, *limited, *layout),
        ):
            self.assert_one_error(self.run_command(*command, status=4), "out of memory")

    @harness.skip_if_sanitized
    def test_a_database_that_cannot_be_mapped(self) -> None:
        os.truncate(self.directory / "db/sp.psq", 1 << 30)
        result = self.run_command("prlimit", f"--as={500 << 20}", EXECUTABLE, *SEARCH, status=4)
        self.assert_one_error(result, r"cannot map db/sp\.psq")


@unittest.skipUnless(hosts.are_namespaces_available(), "namespaces are not available")
class FullDisk(ClusterTest):
    def run_on_small_disk(
        self, *arguments: object, ranks: int, used_kib: int = 0, stdin: bytes = b""
    ) -> harness.Result:
        (self.directory / "small").mkdir(exist_ok=True)
        mount = f"mount -t tmpfs -o size=32k none small; head -c {used_kib}k /dev/zero >small/old"
        launcher = ("mpirun", "-np", ranks) if ranks else ()
        command = ("sh", "-c", f'{mount}; "$@"; s=$?; wc -c small/*; exit $s', "sh", *launcher)
        return self.run_command(
            "unshare", "--mount", *command, EXECUTABLE, *arguments, status=6, stdin=stdin
        )

    def test_output(self) -> None:
        for ranks, writer in (0, "single"), (4, "single"), (4, "parallel"):
            with self.subTest(ranks=ranks, writer=writer):
                result = self.run_on_small_disk(
                    *SEARCH, "-out", "small/out", "-writer", writer, ranks=ranks
                )
                self.assert_one_error(result, "cannot write to .*small/out")
                self.assertIn(b"small/out.incomplete", result.stdout)

    def test_output_that_only_rank_0_writes_in_parallel(self) -> None:
        options = "-out", "small/out", "-writer", "parallel", "-groups", 1
        result = self.run_on_small_disk(*self.create_long_search(3), *options, ranks=2)
        self.assert_one_error(result, "cannot write to .*small/out")

    def test_journal(self) -> None:
        for ranks in RANK_COUNTS:
            result = self.run_on_small_disk(*SEARCH, "-out", "small/old", ranks=ranks, used_kib=32)
            self.assert_one_error(result, r"old\.incomplete: No space")
            self.assertEqual(result.stdout.split(), [b"32768", b"small/old"])

    def test_scratch(self) -> None:
        piped = ("blastp", "-db", "db/sp", "-scratch", "small")
        for ranks in RANK_COUNTS:
            result = self.run_on_small_disk(*piped, ranks=ranks, stdin=QUERIES.read_bytes() * 500)
            self.assert_one_error(result, "small: No space")
        inputs = ("-query", QUERIES, "-subject", DATA / "swissprot.faa", "-fragments", 2)
        result = self.run_on_small_disk(
            "blastp", *inputs, "-max_memory", "100K", "-scratch", "small", ranks=2
        )
        self.assert_one_error(result, "cannot store a fragment of the database in small: No space")
