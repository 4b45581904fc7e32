"""The Python package, from an installation: its rows equal the command's, and it fails cleanly."""

import contextlib
import importlib
import multiprocessing
import os
import pickle
import random
import signal
import subprocess
import sys
import tempfile
import threading
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import samples
from harness import BUILD, DATA, SANITIZED, ProgramTest
from profiles import DomainTest

DATABASE, PROTEINS, ESTS = DATA / "swissprot.faa", DATA / "proteins.faa", DATA / "ests.fna"
COLUMNS = {
    "qaccver": "query_id",
    "saccver": "subject_id",
    "length": "length",
    "mismatch": "mismatches",
    "gapopen": "gap_opens",
    "qstart": "query_start",
    "qend": "query_end",
    "sstart": "subject_start",
    "send": "subject_end",
    "score": "score",
    "nident": "identities",
    "positive": "positives",
    "gaps": "gaps",
    "qlen": "query_length",
    "slen": "subject_length",
    "qcovs": "query_coverage",
    "stitle": "subject_title",
    "qseq": "aligned_query",
    "sseq": "aligned_subject",
}
scatterblast: Any
package_directory: str


def setUpModule() -> None:
    global scatterblast, package_directory
    if SANITIZED:
        raise unittest.SkipTest("Python cannot load a library that needs a sanitizer runtime")
    prefix = unittest.enterModuleContext(tempfile.TemporaryDirectory())
    subprocess.run(
        ["cmake", "--install", BUILD, "--prefix", prefix], check=True, capture_output=True
    )
    package_directory = f"{prefix}/lib/python3/dist-packages"
    sys.path.insert(0, package_directory)
    scatterblast = importlib.import_module("scatterblast")


def list_child_pids() -> list[int]:
    """Scans /proc, because its children files need a kernel option."""
    pids = []
    for path in Path("/proc").glob("[0-9]*/stat"):
        try:
            if int(path.read_text().rpartition(")")[2].split()[1]) == os.getpid():
                pids.append(int(path.parent.name))
        except OSError:
            continue  # the process has exited
    return pids


class PackageTest(ProgramTest):
    def open_searcher(self, program: str = "blastp", **options: object) -> Any:  # noqa: ANN401
        searcher = scatterblast.Searcher(program, **{"db": DATABASE, "num_threads": 1, **options})
        return self.enterContext(searcher)

    def run_script(self, script: str, *arguments: object) -> str:
        """Uses Debian's Python, which has Biopython and pandas."""
        environment = {"PYTHONPATH": package_directory, "OMP_NUM_THREADS": "1"}
        command = ["/usr/bin/python3", "-B", "-c", script, *arguments]
        result = self.run_command(*command, env=environment)
        self.assertEqual(result.stderr, b"")
        return result.stdout.decode()

    def assert_equals_command(self, alignments: list[Any], *arguments: object) -> None:
        outfmt = " ".join(["6", *COLUMNS, "pident evalue bitscore"])
        lines = self.run_scatterblast(*arguments, "-outfmt", outfmt).stdout.decode().splitlines()
        rows = [line.split("\t") for line in lines if "\t" in line]
        self.assertGreater(len(rows), 1)
        self.assertEqual(len(alignments), len(rows))
        for alignment, row in zip(alignments, rows):
            actual = [str(getattr(alignment, field)) for field in COLUMNS.values()]
            self.assertEqual([*actual, f"{alignment.percent_identity:.3f}"], row[:-2])
            evalue = float(row[-2])
            self.assertAlmostEqual(alignment.evalue, evalue, delta=evalue / 2 + 1e-180)
            self.assertAlmostEqual(alignment.bit_score, float(row[-1]), delta=1)


class Rows(PackageTest):
    def test_every_program(self) -> None:
        proteins = self.write_file(
            "q.faa", samples.format_fasta(samples.read_records("proteins.faa")[:8])
        )
        for program, query, database, options in (
            ("blastp", PROTEINS, DATABASE, {"seg": "yes", "num_threads": 2}),
            ("blastx", ESTS, DATABASE, {"evalue": 1e-3}),
            ("blastn", ESTS, ESTS, {"task": "blastn"}),
            ("tblastn", PROTEINS, ESTS, {}),
            ("tblastx", ESTS, ESTS, {"max_hsps": 3}),
            ("psiblast", proteins, DATABASE, {"num_iterations": 3, "num_threads": 2}),
        ):
            with self.subTest(program):
                searcher = self.open_searcher(
                    program, db=database, aligned_sequences=True, **options
                )
                alignments = list(searcher.search(query))
                arguments = [f"-{name}={value}" for name, value in options.items()]
                self.assert_equals_command(
                    alignments, program, "-query", query, "-db", database, *arguments
                )
                iterations = {alignment.iteration for alignment in alignments}
                self.assertLessEqual({1, 2} if program == "psiblast" else {0}, iterations)

    def test_pssm_is_saved_and_read(self) -> None:
        pssm = self.directory / "saved.pssm"
        first = self.open_searcher("psiblast", num_iterations=2, out_pssm=pssm)
        list(first.search(samples.read_records("swissprot.faa")[:1]))
        second = self.open_searcher("psiblast", in_pssm=pssm, aligned_sequences=True)
        self.assert_equals_command(
            list(second.search()), "psiblast", "-in_pssm", pssm, "-db", DATABASE
        )
        with self.assertRaisesRegex(scatterblast.InputError, "cannot be used with -in_pssm"):
            second.search("MKV")

    def test_rows_do_not_depend_on_the_form_of_the_queries(self) -> None:
        records = random.Random(1).sample(samples.read_records("proteins.faa"), 4)
        text = samples.format_fasta(records)
        path = self.write_file("q.faa", text)
        searcher = self.open_searcher()
        expected = list(searcher.search(path))
        self.assertEqual({alignment.query_index for alignment in expected}, {0, 1, 2, 3})
        self.assertIsNone(expected[0].aligned_query)
        for queries in (
            str(path),
            text,
            "\ufeff" + text.replace("\n", "\r\n"),
            iter(records),
            dict(records),
        ):
            self.assertEqual(list(searcher.search(queries)), expected)
        first_rows = [a._replace(query_id="Query_1") for a in expected if a.query_index == 0]
        for queries in (records[0][1], records[0][1].encode(), [records[0][1] + "\n"]):
            self.assertEqual(list(searcher.search(queries)), first_rows)
        self.assertEqual(list(searcher.search([])), [])
        self.assertEqual(list(searcher.search([""])), [])

    def test_queries_are_read_from_a_pipe_as_they_arrive(self) -> None:
        records = samples.read_records("proteins.faa")[:4]
        searcher = self.open_searcher()
        read_fd, write_fd = os.pipe()
        self.addCleanup(os.close, read_fd)
        with open(write_fd, "w") as pipe:
            print(samples.format_fasta(records[:2]), file=pipe, flush=True)
            alignments = searcher.search(f"/dev/fd/{read_fd}")
            print(samples.format_fasta(records[2:]), file=pipe)
        self.assertEqual(list(alignments), list(searcher.search(records)))

    def test_biopython_and_pandas(self) -> None:
        script = """if True:
            import sys, scatterblast
            from Bio import SeqIO
            with scatterblast.Searcher("blastp", db=sys.argv[1], evalue=1e-5) as searcher:
                expected = list(searcher.search(sys.argv[2]))
                frame = searcher.search_dataframe(SeqIO.parse(sys.argv[2], "fasta"))
                print(list(frame.itertuples(index=False, name=None)) == [a[:-2] for a in expected])
                record = next(SeqIO.parse(sys.argv[2], "fasta"))
                print(next(searcher.search(record)) == expected[0])
                print(next(searcher.search(record.seq))[1:] == expected[0][1:])
                print(searcher.search_dataframe([]).dtypes.equals(frame.dtypes), frame.evalue.dtype)
        """
        self.assertEqual(
            self.run_script(script, DATABASE, PROTEINS).split(), ["True"] * 4 + ["float64"]
        )


class Databases(PackageTest):
    def test_built_database_is_fetched_from(self) -> None:
        records = samples.generate_ambiguous_dna()
        for parse_seqids in (True, False):
            out = self.directory / f"db{parse_seqids}"
            scatterblast.make_database(records, out, "nucl", parse_seqids=parse_seqids)
            dump = self.run_command("blastdbcmd", "-db", out, "-entry", "all", "-outfmt", "%s")
            self.assertEqual(dump.stdout.decode().split(), [letters for _, letters in records])
            searcher = self.open_searcher("blastn", db=out, aligned_sequences=True)
            for title, letters in records:
                self.assertEqual(searcher.fetch(title.split()[0])[::2], (title.split()[0], letters))
            query = searcher.fetch("contig7", 90, 1)
            alignment = next(searcher.search(query))
            self.assertGreater(alignment.subject_start, alignment.subject_end)
            subject = searcher.fetch(alignment, alignment.subject_start, alignment.subject_end)
            self.assertEqual(subject.seq, alignment.aligned_subject)
            with self.assertRaisesRegex(
                scatterblast.InputError, "no sequence with the id 'absent'"
            ):
                searcher.fetch("absent")
            with self.assertRaisesRegex(scatterblast.InputError, "5-9999 is not a range"):
                searcher.fetch("contig7", 5, 9999)

    def test_list_options_may_be_long_and_have_spaces(self) -> None:
        paths = [self.directory / f"part {taxid}" for taxid in (1, 2)]
        for taxid, path in enumerate(paths, 1):
            scatterblast.make_database(PROTEINS, path, "prot", taxid=taxid)
        query = samples.read_sequences(PROTEINS.name)[0]
        # The longer list exceeds the kernel's limit for an argument of a command line.
        for taxids, expected in (None, {1, 2}), (range(2, 40000), {2}):
            searcher = self.open_searcher(db=paths, taxids=taxids, no_taxid_expansion=bool(taxids))
            self.assertEqual({a.subject_taxid for a in searcher.search(query)}, expected)

    def test_relative_paths_after_a_directory_change(self) -> None:
        with contextlib.chdir(DATA):
            searcher = self.open_searcher(db=DATABASE.name)
        self.write_file(PROTEINS.name, f">local\n{samples.read_sequences(DATABASE.name)[0]}\n")
        with contextlib.chdir(self.directory):
            alignments = searcher.search(PROTEINS.name)
            alignment = next(alignments)
            self.assertEqual(alignment.query_id, "local")
            subject = searcher.fetch(alignment)  # opens a second handle
            self.assertEqual(len(subject.seq), alignment.subject_length)

    def test_failed_fetch_keeps_the_database_open(self) -> None:
        searcher = self.open_searcher()
        pids = list_child_pids()
        self.assertRaises(scatterblast.InputError, searcher.fetch, "absent")
        self.assertEqual(list_child_pids(), pids)

    def test_truncated_database_is_an_error(self) -> None:
        scatterblast.make_database(DATABASE, self.directory / "db", "prot")
        searcher = self.open_searcher(db=self.directory / "db")
        os.truncate(self.directory / "db.psq", 0)
        with self.assertRaises(scatterblast.DatabaseError):
            list(searcher.search(PROTEINS))


class Failures(PackageTest):
    def test_errors_name_their_cause(self) -> None:
        for options, error, message in (
            ({"db": "missing"}, scatterblast.DatabaseError, "missing"),
            ({"evalu": 1}, scatterblast.InputError, "did you mean -evalue"),
            ({"evalue": "x"}, ValueError, "-evalue 'x' is not valid"),
            ({"outfmt": 5}, scatterblast.InputError, "not supported by the library"),
        ):
            with self.assertRaisesRegex(error, message):
                self.open_searcher(**options)
        with self.assertRaisesRegex(scatterblast.InputError, "PSSM to standard output"):
            self.open_searcher("psiblast", num_iterations=2, out_ascii_pssm="-")
        searcher = self.open_searcher()
        for queries, error, message in (
            ({"q": "MK1"}, scatterblast.InputError, r"\(q\): byte 3 is not a protein letter"),
            ("missing.faa", scatterblast.InputError, "missing.faa"),
            ("> \n@@@\n", scatterblast.InputError, "^<input>:2"),
            ("MK\0V", scatterblast.InputError, "NUL"),
            ([1], TypeError, "got int"),
        ):
            with self.assertRaisesRegex(error, message):
                searcher.search(queries)
        with self.assertWarns(scatterblast.ScatterblastWarning):
            list(searcher.search(">empty\n>q\nMKV\n"))
        searcher.close()
        with self.assertRaisesRegex(scatterblast.InputError, "closed"):
            searcher.search("MKV")
        self.assertEqual(list_child_pids(), [])

    def test_out_of_memory_is_an_exception(self) -> None:
        script = """if True:
            import resource, sys, scatterblast
            size = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
            resource.setrlimit(resource.RLIMIT_AS, (size + (200 << 20), resource.RLIM_INFINITY))
            with scatterblast.Searcher("blastp", db=sys.argv[1]) as searcher:
                try:
                    searcher.search("ACDEFGHIKLMNPQRSTVWY" * 1_500_000)
                except MemoryError as error:
                    print(error)
                print(next(searcher.search(sys.argv[2])).query_index)
            try:  # the stacks of the threads exceed the limit
                scatterblast.Searcher("blastp", db=sys.argv[1], num_threads=999).search("MKV")
            except MemoryError as error:
                print(error)
        """
        output = self.run_script(script, DATABASE, PROTEINS)
        self.assertRegex(output, r"^out of memory: \d+ more bytes.*\n0\nthe search process exited")

    def test_killed_search_is_an_exception(self) -> None:
        searcher = self.open_searcher()
        (pid,) = list_child_pids()
        os.kill(pid, signal.SIGKILL)
        with self.assertRaisesRegex(scatterblast.OutOfMemoryError, "was killed"):
            searcher.search(PROTEINS)
        self.assertTrue(next(searcher.search(PROTEINS)))

    def test_long_search_is_interrupted(self) -> None:
        searcher = self.open_searcher(exact=True)
        queries = samples.read_sequences("swissprot.faa") * 20
        previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
        self.addCleanup(signal.signal, signal.SIGALRM, previous)
        with self.assertRaises(KeyboardInterrupt):
            searcher.search(queries, progress=lambda _: signal.setitimer(signal.ITIMER_REAL, 0.01))
        self.assertEqual(list_child_pids(), [])
        with self.assertRaises(scatterblast.CancelledError):
            list(searcher.search(queries, progress=lambda _: searcher.cancel()))
        self.assertEqual(next(searcher.search(queries[0])).percent_identity, 100)


class Concurrency(PackageTest):
    def test_pickled_searcher_is_independent(self) -> None:
        query = samples.read_sequences(PROTEINS.name)[0]
        searcher = self.open_searcher(max_target_seqs=2)
        expected = list(searcher.search(query))
        with pickle.loads(pickle.dumps(searcher)) as copy:
            self.assertEqual(list(copy.search(query)), expected)
        self.assertEqual(list(searcher.search(query)), expected)

    def test_fork_closes_a_searcher_that_another_thread_uses(self) -> None:
        searcher = self.open_searcher()
        read_fd, write_fd = os.pipe()
        self.addCleanup(os.close, read_fd)
        self.addCleanup(os.close, write_fd)
        is_polling = threading.Event()
        with ThreadPoolExecutor(1) as pool:
            path = f"/dev/fd/{read_fd}"
            future = pool.submit(searcher.search, path, progress=lambda _: is_polling.set())
            is_polling.wait(30)
            process = multiprocessing.get_context("fork").Process(target=searcher.close)
            process.start()
            process.join(30)
            process.kill()
            searcher.cancel()
        self.assertEqual(process.exitcode, 0)
        self.assertIsInstance(future.exception(), scatterblast.CancelledError)

    def test_searcher_is_shared(self) -> None:
        searcher = self.open_searcher(num_threads=2)
        queries = samples.read_records("proteins.faa")[:3]
        fractions: list[float] = []
        expected = list(searcher.search(queries, progress=fractions.append))
        self.assertEqual((fractions, fractions[-1]), (sorted(fractions), 1))
        with ThreadPoolExecutor(3) as pool:
            results = list(pool.map(lambda _: list(searcher.search(queries)), range(3)))
        self.assertEqual(results, [expected] * 3)
        for alignment in searcher.search(queries):
            self.assertEqual(len(searcher.fetch(alignment).seq), alignment.subject_length)

        def search_in_fork() -> None:
            self.assertEqual(list(searcher.search(queries)), expected)
            searcher.close()

        process = multiprocessing.get_context("fork").Process(target=search_in_fork)
        process.start()
        self.addCleanup(process.kill)
        process.join(120)
        self.assertEqual(process.exitcode, 0)
        self.assertEqual(list(searcher.search(queries)), expected)


class Domains(PackageTest, DomainTest):
    def test_rows_equal_the_commands(self) -> None:
        self.make_delta_database()
        profiles = self.directory / "delta"
        for program, query, options in (
            ("rpstblastn", ESTS, {"db": profiles}),
            ("deltablast", PROTEINS, {"db": DATABASE, "rpsdb": profiles, "evalue": 1e-9}),
        ):
            searcher = self.open_searcher(program, aligned_sequences=True, **options)
            arguments = [f"-{name}={value}" for name, value in options.items()]
            self.assert_equals_command(
                list(searcher.search(query)), program, "-query", query, *arguments
            )
