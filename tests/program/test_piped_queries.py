"""Queries from a pipe are searched as they arrive, and give the output of a query file."""

import json
import os
import select
import signal
import subprocess
import time

import samples
from harness import DATA, EXECUTABLE, ProgramTest

TIMEOUT = 120  # seconds


class PipedQueries(ProgramTest):
    def setUp(self) -> None:
        super().setUp()
        self.records = samples.read_records("swissprot.faa")[:3]
        self.write_file("q.faa", samples.format_fasta(self.records))
        self.search = ["blastp", "-subject", "q.faa", "-evalue", "1e-20"]

    def start_search(self, *options: str) -> subprocess.Popen[bytes]:
        pipe = subprocess.PIPE
        process = self.enterContext(
            subprocess.Popen(
                [EXECUTABLE, *self.search, *options],
                cwd=self.directory,
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                bufsize=0,
            )
        )
        self.addCleanup(process.kill)
        return process

    def send_query(self, process: subprocess.Popen[bytes], index: int) -> None:
        """As in BLAST+, a record is complete once the next defline, or the end, has been read."""
        assert process.stdin
        deflines = [f">{title}\n" for title, _ in self.records] + [""]
        text = deflines[0] * (index == 0) + self.records[index][1] + "\n" + deflines[index + 1]
        process.stdin.write(text.encode())

    def read_until(self, process: subprocess.Popen[bytes], marker: bytes) -> bytes:
        assert process.stdout
        text = b""
        while marker not in text:
            self.assertTrue(select.select([process.stdout], [], [], TIMEOUT)[0], text)
            chunk = os.read(process.stdout.fileno(), 1 << 16)
            self.assertTrue(chunk, text)
            text += chunk
        return text

    def wait_for_output_file(self, line_count: int) -> None:
        path, deadline = self.directory / "out", time.monotonic() + TIMEOUT
        while not path.exists() or path.read_bytes().count(b"\n") < line_count:
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.02)

    def test_each_query_is_answered_before_the_next_is_written(self) -> None:
        for outfmt, marker in ("0", b"search space"), ("5", b"</Iteration>"), ("7", b"hits found"):
            with self.subTest(outfmt):
                process, actual = self.start_search("-outfmt", outfmt), b""
                for index in 0, 1:
                    self.send_query(process, index)
                    actual += self.read_until(process, marker)
                self.send_query(process, 2)
                rest, errors = process.communicate(timeout=TIMEOUT)
                expected = self.run_scatterblast(*self.search, "-outfmt", outfmt, "-query", "q.faa")
                self.assertEqual((actual + rest, errors), (expected.stdout, b""))
                self.assertEqual(process.returncode, 0)

    def test_a_later_invalid_record_fails_the_run(self) -> None:
        process = self.start_search("-outfmt", "6")
        self.send_query(process, 0)
        self.read_until(process, b"\n")
        _, errors = process.communicate(b"MKV\n>a\0b\nMKV\n", timeout=TIMEOUT)
        self.assertEqual(process.returncode, 1)
        self.assertRegex(errors, rb"standard input:5: .*NUL byte")

    def test_a_stop_request_ends_the_wait_for_queries(self) -> None:
        options = "-outfmt", "6", "-out", "out"
        process = self.start_search(*options)
        self.send_query(process, 0)
        self.wait_for_output_file(1)
        process.send_signal(signal.SIGUSR1)
        self.assertNotEqual(process.wait(TIMEOUT), 0)
        result = self.run_scatterblast(
            *self.search, *options, "-query", "q.faa", "-resume", status=1
        )
        self.assertIn(b"before the end of its piped queries", result.stderr)

    def test_a_run_can_resume_once_the_pipe_has_ended(self) -> None:
        options = "-outfmt", "6", "-out", "out"
        process = self.start_search(*options)
        self.send_query(process, 0)
        self.wait_for_output_file(1)
        os.link(self.directory / "out.incomplete", self.directory / "journal")
        self.send_query(process, 1)
        self.send_query(process, 2)
        process.communicate(timeout=TIMEOUT)
        expected = (self.directory / "out").read_bytes()
        (self.directory / "journal").rename(self.directory / "out.incomplete")
        self.write_file("out", expected[:-5])
        result = self.run_scatterblast(*self.search, *options, "-query", "q.faa", "-resume")
        self.assertEqual((result.stderr, (self.directory / "out").read_bytes()), (b"", expected))

    def test_a_fast_pipe_gets_large_batches(self) -> None:
        queries = (DATA / "swissprot.faa").read_bytes() * 3
        search = *self.search, "-outfmt", 6
        actual = self.run_scatterblast(*search, "-report", "report.json", stdin=queries)
        expected = self.run_scatterblast(*search, "-query", self.write_file("all.faa", queries))
        self.assertEqual(actual.stdout, expected.stdout)
        report = json.loads((self.directory / "report.json").read_text())
        self.assertLess(report["by_rank"][0]["batches"], 20)
