"""makeblastdb and blastdbcmd against BLAST+'s, and each on the other's databases."""

import re
import shutil
import signal
import unittest

import samples
from harness import DATA, EXECUTABLE, ProgramTest
from samples import format_fasta

FIELDS = "%o %a %i %g %l %T %t %s"


class ToolTest(ProgramTest):
    def setUp(self) -> None:
        super().setUp()
        titles = [f"{name} title {i}" for i, name in enumerate(samples.IDS)]
        self.write_file(
            "prot",
            format_fasta(
                samples.generate_homologs(
                    [*titles, "gi|7|gb|AAC1.1| one\1gi|8|emb|CAC00001.1| two"]
                )
            ),
        )
        self.write_file("nucl", format_fasta(samples.generate_ambiguous_dna()))

    def dump_database(self, name: str, *options: object) -> bytes:
        return self.run_command(
            "blastdbcmd", "-db", name, "-entry", "all", "-outfmt", FIELDS, *options
        ).stdout

    def make_database(self, *options: object, source: object = "prot", status: int = 0) -> str:
        result = self.run_scatterblast(
            "makeblastdb", "-in", source, "-dbtype", "prot", "-out", "d", *options, status=status
        )
        return result.stderr.decode()

    def list_database_files(self) -> list[str]:
        return sorted(path.name for path in self.directory.glob("d.*"))


class MakeblastdbTest(ToolTest):
    def test_blast_reads_the_same_entries_from_either_database(self) -> None:
        self.write_file("taxa", "s1 9606\nP12345 562\nCAC00001.1 7\nU00096.3 511145\n")
        for dbtype in "prot", "nucl":
            for options in ["-taxid", 5], ["-parse_seqids", "-taxid_map", "taxa", "-hash_index"]:
                command = ["makeblastdb", "-in", dbtype, "-dbtype", dbtype, *options]
                self.run_command(*command, "-out", "expected")
                for layout in [], ["-max_file_sz", "400B"], ["-fragments", 4]:
                    self.run_scatterblast(*command, "-out", "new/directory/actual", *layout)
                    actual = self.dump_database("new/directory/actual", "-dbtype", dbtype)
                    self.assertEqual(
                        actual, self.dump_database("expected", "-dbtype", dbtype), [options, layout]
                    )

    def test_hash_index_warns_only_under_the_scatterblast_name(self) -> None:
        self.write_file("one", ">s\nMKVLEFIPQ\n")
        options = ["-in", "one", "-dbtype", "prot", "-hash_index"]
        result = self.run_scatterblast("makeblastdb", *options)
        self.assertIn(b"-hash_index is ignored", result.stderr)
        link = self.directory / "makeblastdb"
        link.symlink_to(EXECUTABLE)
        self.assertEqual(self.run_command(link, *options).stderr, b"")

    def test_blast_finds_every_id(self) -> None:
        many = [f"gi|{1000 + 7 * i}|gb|AAD{i:05}.1|" for i in range(700)]
        self.write_file("many", format_fasta([(name, "MKVLEFIPQ" * 9) for name in many]))
        requested_ids = [
            name for name in samples.IDS if "gnl|x" not in name and name != "123456789"
        ]
        requested_ids += ["123", "P12345", "NP_000001", "1ABC_A", "lcl|123456789"]
        requested_ids += [word for name in many for word in name.split("|")[1::2]]
        self.write_file("ids", "\n".join(requested_ids))
        self.make_database("-parse_seqids", source="prot many")
        self.run_command(
            "makeblastdb",
            "-in",
            "prot many",
            "-dbtype",
            "prot",
            "-parse_seqids",
            "-out",
            "expected",
        )
        command = ["blastdbcmd", "-entry_batch", "ids", "-outfmt", "%o %a", "-db"]
        expected = self.run_command(*command, "expected").stdout
        self.assertEqual(self.run_command(*command, "d").stdout, expected)
        self.assertEqual(self.run_scatterblast(*command, "d").stdout, expected)

    def test_blast_finds_the_same_hits_in_either_database(self) -> None:
        self.make_database("-fragments", 3, source=DATA / "swissprot.faa")
        self.run_command(
            "makeblastdb", "-in", DATA / "swissprot.faa", "-dbtype", "prot", "-out", "expected"
        )
        self.write_file("q", format_fasta(samples.read_records("proteins.faa")[:3]))
        command = ["blastp", "-query", "q", "-outfmt", "6 std stitle", "-db"]
        self.assertEqual(
            self.run_command(*command, "d").stdout, self.run_command(*command, "expected").stdout
        )

    def test_fragments_are_balanced(self) -> None:
        self.make_database("-fragments", 5, source=DATA / "swissprot.faa")
        sizes = [path.stat().st_size for path in self.directory.glob("d.0?.psq")]
        longest = max(len(letters) for _, letters in samples.read_records("swissprot.faa"))
        self.assertEqual(len(sizes), 5)
        self.assertLessEqual(max(sizes) - min(sizes), 2 * longest)
        self.write_file("skewed", format_fasta([("a", "W"), ("b", "W"), ("c", "W" * 999)]))
        self.make_database("-fragments", 3, source="skewed")
        self.assertEqual(len(list(self.directory.glob("d.*.pin"))), 3)

    def test_log_matches_blast(self) -> None:
        command = ["makeblastdb", "-in", "prot", "-dbtype", "prot", "-title", "A b"]
        expected = self.run_command(*command, "-max_file_sz", "3GB").stdout.decode()
        self.assertEqual(self.run_scatterblast(*command, "-logfile", "log").stdout, b"")
        actual = (self.directory / "log").read_text()
        self.assertEqual(
            *(re.sub(r"time: .*|in \S+ seconds", "", log) for log in (actual, expected))
        )

    def test_a_rebuild_leaves_no_stale_file(self) -> None:
        self.run_command(
            "makeblastdb",
            "-in",
            "prot",
            "-dbtype",
            "prot",
            "-out",
            "d",
            "-parse_seqids",
            "-hash_index",
            "-max_file_sz",
            "1000B",
        )
        self.make_database()
        suffixes = "pdb", "phr", "pin", "pjs", "pot", "psq", "ptf", "pto"
        self.assertEqual(self.list_database_files(), [f"d.{suffix}" for suffix in suffixes])
        self.make_database("-blastdb_version", 4)
        self.assertEqual(self.list_database_files(), ["d.phr", "d.pin", "d.psq"])
        self.write_file("d.pdb", "a structure")
        self.make_database("-fragments", 2, "-blastdb_version", 4)
        volumes = [f"d.0{i}.{suffix}" for i in (0, 1) for suffix in ("phr", "pin", "psq")]
        self.assertEqual(self.list_database_files(), [*volumes, "d.pal", "d.pdb"])

    def test_a_failure_leaves_the_old_database(self) -> None:
        self.make_database()
        old, files = self.dump_database("d"), self.list_database_files()
        cases = {
            ">a\nMKV\n>b\nM(V\n": "bad:4: '('",
            ">a\nMKV\n>b\nW\n>A\nW\n": "bad:5: the id a is a duplicate",
            "MKV\n": "bad:1: a FASTA record must start",
            ">a\n": "contains no sequences",
        }
        for text, message in cases.items():
            self.write_file("bad", text)
            self.assertIn(message, self.make_database("-parse_seqids", source="bad", status=1))
        self.assertIn("is an input file", self.make_database("-logfile", "prot", status=1))
        command = ["makeblastdb", "-in", DATA / "swissprot.faa", "-dbtype", "prot", "-out", "d"]
        full = self.run_command("prlimit", "--fsize=2000", EXECUTABLE, *command, status=6)
        self.assertIn(b"cannot write to d", full.stderr)
        self.assertEqual((self.dump_database("d"), self.list_database_files()), (old, files))

    @unittest.skipUnless(shutil.which("strace"), "requires strace to inject SIGKILL")
    def test_kill_at_any_step_leaves_a_complete_database(self) -> None:
        self.write_file("new", format_fasta([("x", "MKV"), ("y", "WW")]))
        dump = ["blastdbcmd", "-db", "d", "-entry", "all"]
        self.make_database()
        complete_dumps = {self.run_scatterblast(*dump).stdout, b">x\nMKV\n>y\nWW\n"}
        seen = set()
        for old, new in (1, 1), (2, 1), (1, 2):
            command = [
                EXECUTABLE,
                "makeblastdb",
                "-in",
                "new",
                "-dbtype",
                "prot",
                "-out",
                "d",
                "-fragments",
                new,
            ]
            for syscall, step in (
                ("rename", 1),
                ("unlink", 1),
                ("unlink", 3),
                ("link", 1),
                ("link", 3),
                ("rmdir", 1),
            ):
                self.make_database("-fragments", old)
                self.assertFalse([name for name in self.list_database_files() if "staging" in name])
                inject = f"inject=/^{syscall}(at2?)?$:signal=KILL:when={step}"
                self.run_command(
                    "strace", "-o", "trace", "-e", inject, *command, status=-signal.SIGKILL
                )
                seen.add(self.run_scatterblast(*dump).stdout)
            seen.add(self.run_command(*dump).stdout)
        self.assertEqual(seen, complete_dumps)


class BlastdbcmdTest(ToolTest):
    def setUp(self) -> None:
        super().setUp()
        for dbtype in "prot", "nucl":
            command = ["makeblastdb", "-in", dbtype, "-dbtype", dbtype]
            self.run_command(*command, "-parse_seqids", "-taxid", 11, "-out", dbtype[0])
            self.run_command(*command, "-max_file_sz", "1000B", "-out", dbtype[0] + "_plain")

    def assert_matches_blast(self, db: str, *options: object, status: int = 0) -> None:
        command = ["blastdbcmd", "-db", db, *options]
        expected = self.run_command(*command, status=status).stdout.decode()
        self.assertTrue(expected)
        self.assertEqual(
            self.run_scatterblast(*command, status=status).stdout.decode(), expected, command
        )

    def test_whole_databases(self) -> None:
        for db in "p", "n", "p_plain", "n_plain":
            self.assert_matches_blast(db, "-info")
            self.assert_matches_blast(db, "-entry", "all")
            self.assert_matches_blast(db, "-entry", "all", "-outfmt", FIELDS)

    def test_entries_ranges_and_strands(self) -> None:
        for options in (
            [],
            ["-target_only"],
            ["-ctrl_a"],
            ["-long_seqids"],
            ["-line_length", 7],
            ["-range", "3-10"],
        ):
            self.assert_matches_blast("p", "-entry", "CAC00001.1,P12345,123", *options)
        for sequence_range in "1-1", "90-1110", "1200-", "150-99999":
            for strand in "plus", "minus":
                self.assert_matches_blast(
                    "n", "-entry", "NC_000913", "-range", sequence_range, "-strand", strand
                )
        self.write_file("batch", "contig7 2-50 minus\nU00096.3\n\nAB123456 3-4\ncontig7 minus\n")
        result = self.run_scatterblast(
            "blastdbcmd", "-db", "n", "-entry_batch", "batch", "-out", "batch", status=1
        )
        self.assertIn(b"is the file of -entry_batch", result.stderr)
        self.assert_matches_blast("n", "-entry_batch", "batch")
        self.assert_matches_blast("p", "-entry", "absent,s1", status=1)

    def test_taxa(self) -> None:
        fields = ["-outfmt", "%a %T|%S|%L|%B|%K"]
        self.assert_matches_blast("p", "-entry", "s1", *fields)
        for name, content in samples.build_taxdb([10, 11, 99]).items():
            self.write_file(name, content)
        self.assert_matches_blast("p", "-entry", "s1", *fields)
        self.assert_matches_blast("n", "-taxids", "11", *fields)

    def test_ids_are_found_without_parse_seqids(self) -> None:
        entry = self.run_scatterblast(
            "blastdbcmd", "-db", "n_plain", "-entry", "contig7", "-range", "2-5"
        )
        letters = samples.generate_ambiguous_dna()[-1][1][1:5]
        self.assertEqual(entry.stdout.decode(), f">contig7:2-5 piece 5\n{letters}\n")

    def test_invalid_requests(self) -> None:
        for options in (
            [],
            ["-entry", "s1", "-range", "5-3"],
            ["-entry", "s1", "-outfmt", "%z"],
            ["-info", "-out", "p.psq"],
        ):
            self.assertEqual(
                self.run_scatterblast("blastdbcmd", "-db", "p", *options, status=1).stdout, b""
            )
        self.run_scatterblast("blastdbcmd", "-db", "prot", "-info", status=2)
