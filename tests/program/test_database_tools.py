"""Version 5 databases, taxon expansion, blastdb_aliastool, blastdbcheck and blastdbcmd."""

import json
import random
import re
import sqlite3
from contextlib import closing

import samples
from harness import EXECUTABLE, ProgramTest, skip_if_sanitized
from samples import format_fasta

IDS = [
    "gi|123|ref|NP_000001.2| one\1gi|124|sp|P12345.3|NAME_HUMAN two",
    "lcl|s1",
    "gnl|mydb|tag",
    "pdb|1abc|a",
    "pir||T49736",
    "ref|XP_000002.1|",
    *(f"gb|AAD{i:05}.1|" for i in range(34)),
]
PARENTS = {543: 2, 561: 543, 562: 561, 83333: 562, 590: 543, 9606: 40674}
TAXA = [562, 83333, 590, 9606]


class DatabaseToolTest(ProgramTest):
    """Builds the database `db`, whose sequence AAD<i> has the taxon TAXA[i % 4]."""

    def setUp(self) -> None:
        super().setUp()
        self.write_file("in", format_fasta(samples.generate_homologs(IDS)))
        self.write_file("query", format_fasta(samples.generate_homologs(["q"])))
        self.write_file("taxa", "".join(f"AAD{i:05}.1 {TAXA[i % 4]}\n" for i in range(34)))
        self.build = "makeblastdb -in in -dbtype prot -parse_seqids -taxid_map taxa -title T"
        self.get_actual(f"{self.build} -out db")

    def get_actual(self, command: str, *arguments: object, status: int = 0) -> str:
        return self.run_scatterblast(*command.split(), *arguments, status=status).stdout.decode()

    def get_expected(self, command: str, *arguments: object) -> str:
        return self.run_command(*command.split(), *arguments).stdout.decode()

    def get_error(self, command: str, status: int) -> str:
        return self.run_scatterblast(*command.split(), status=status).stderr.decode()

    def assert_matches_blast(self, command: str, *arguments: object) -> None:
        self.assertEqual(
            self.get_actual(command, *arguments), self.get_expected(command, *arguments)
        )

    def read_file(self, name: str) -> bytes:
        return (self.directory / name).read_bytes()

    def write_taxdb(self) -> None:
        for name, content in samples.build_taxdb([562, 9606]).items():
            # BLAST+'s blastdbcheck requires this name. It is the last entry, so no offset changes.
            self.write_file(name, content.replace(b"Genus s9606", b"Homo sapiens"))


class Version5Test(DatabaseToolTest):
    def test_files_equal_those_of_blast(self) -> None:
        self.get_expected(f"{self.build} -out expected/db")
        for extension in "psq", "pos", "pot", "pto", "pog", "pnd":
            name = f"db.{extension}"
            self.assertEqual(self.read_file(name), self.read_file(f"expected/{name}"), name)

    def test_blast_uses_the_indexes_of_several_volumes(self) -> None:
        self.get_actual(f"{self.build} -out split -fragments 3")
        self.get_expected(f"{self.build} -out expected")
        self.write_file("ids", "s1\nP12345.3\nAAD00033.1\n1abc_a\nmydb:tag\npir||T49736\n")
        for command in (
            "blastdbcmd -entry_batch ids -outfmt %o:%a",
            "blastdbcmd -taxids 590,9606 -outfmt %o:%T",
            "blastp -query query -outfmt 6 -negative_seqidlist ids",
            "blastp -query query -outfmt 6 -negative_taxids 562",
        ):
            expected = self.get_expected(command, "-db", "expected")
            self.assertTrue(expected)
            self.assertEqual(self.get_expected(command, "-db", "split"), expected, command)
        self.assertIn("80 sequences", self.get_expected("blastdbcmd -info -db", "split expected"))

    def test_metadata_describes_the_files(self) -> None:
        title = 'a "quoted" \\ title'
        build = self.build.removesuffix("T")
        self.get_actual(build, title, "-out", "split", "-fragments", 2)
        stored = json.loads(self.read_file("split.pjs"))
        files = sorted(p for p in self.directory.glob("split.*") if p.suffix != ".pjs")
        self.assertEqual(stored["files"], [path.name for path in files])
        self.assertEqual(stored["bytes-total"], sum(path.stat().st_size for path in files))
        keys = "description", "number-of-sequences", "number-of-volumes", "number-of-taxids"
        self.assertEqual([stored[key] for key in keys], [title, 40, 2, 5])
        self.assertEqual(json.loads(self.get_actual("blastdbcmd -db split -metadata")), stored)
        prefixed = self.get_actual("blastdbcmd -db db -metadata -metadata_output_prefix a/b")
        self.assertIn("a/b/db.pjs", json.loads(prefixed)["files"])

    @skip_if_sanitized
    def test_needs_no_large_address_space(self) -> None:
        limited = ("prlimit", f"--as={100 << 20}", EXECUTABLE)
        self.run_command(*limited, *self.build.split(), "-out", "small")
        self.run_command(*limited, "blastdbcmd", "-db", "small", "-entry", "s1")
        self.assertEqual(list(self.directory.glob("*lock")), [])

    def test_a_protein_structure_is_not_overwritten(self) -> None:
        structure = self.write_file("x.pdb", "HEADER    HYDROLASE")
        self.assertIn("x.pdb is not part of", self.get_error(f"{self.build} -out x", 6))
        self.assertEqual(list(self.directory.glob("x.*")), [structure])

    def test_a_database_is_copied(self) -> None:
        self.write_file("dna", format_fasta(samples.generate_ambiguous_dna()))
        self.get_actual("makeblastdb -in dna -dbtype nucl -taxid 7")
        dump = "blastdbcmd -entry all -outfmt %o|%i|%g|%T|%t|%s -db"
        for source, dbtype, version in ("db", "prot", 4), ("dna", "nucl", 5):
            self.get_actual(
                f"makeblastdb -input_type blastdb -in {source} -dbtype {dbtype} -out {source}_copy",
                *("-blastdb_version", version, "-fragments", 2),
            )
            self.assertEqual(
                self.get_expected(dump, f"{source}_copy"), self.get_expected(dump, source)
            )


class TaxonExpansionTest(DatabaseToolTest):
    def write_taxonomy(self, parents: dict[int, int]) -> None:
        (self.directory / "taxonomy4blast.sqlite3").unlink(missing_ok=True)
        with closing(sqlite3.connect(self.directory / "taxonomy4blast.sqlite3")) as connection:
            connection.execute("PRAGMA synchronous = OFF")
            connection.execute("CREATE TABLE TaxidInfo(taxid INTEGER PRIMARY KEY, parent INTEGER)")
            connection.executemany("INSERT INTO TaxidInfo VALUES (?, ?)", parents.items())
            connection.commit()

    def search_taxa(self, options: str, ranks: int = 0) -> tuple[set[int], str]:
        command = ["blastp", "-query", "query", "-db", "db", "-outfmt", "6 staxid"]
        result = self.run_scatterblast(*command, *options.split(), ranks=ranks)
        return set(map(int, result.stdout.replace(b"N/A", b"0").split())), result.stderr.decode()

    def test_taxa_include_their_descendants(self) -> None:
        self.write_taxonomy(PARENTS)
        self.write_file("list", "561\n40674\n")
        for options, expected in (
            ("-taxids 543", {562, 83333, 590}),
            ("-taxidlist list", {562, 83333, 9606}),
            ("-negative_taxids 562", {0, 590, 9606}),
            ("-negative_taxidlist list", {0, 590}),
            ("-taxids 562 -no_taxid_expansion", {562}),
        ):
            self.assertEqual(self.search_taxa(options), (expected, ""), options)

    def test_ranks_expand_taxa(self) -> None:
        self.write_taxonomy(PARENTS)
        self.assertEqual(self.search_taxa("-taxids 561", ranks=3)[0], {562, 83333})

    def test_random_graphs_with_cycles(self) -> None:
        generator = random.Random(5)
        nodes = [*TAXA, 1, 2, 3, 4]
        for _ in range(10):
            parents = {node: generator.choice(nodes) for node in nodes}
            self.write_taxonomy(parents)
            expected = {root := generator.choice(TAXA)}
            for _ in nodes:
                expected |= {node for node in nodes if parents[node] in expected}
            actual = self.get_actual(f"blastdbcmd -db db -outfmt %T -taxids {root}")
            self.assertEqual(set(map(int, actual.split())), expected & set(TAXA))

    def test_an_absent_or_corrupt_file_gives_a_warning(self) -> None:
        for message in "is not in the database search path", "file is not a database":
            taxa, warnings = self.search_taxa("-taxids 562")
            self.assertEqual(taxa, {562})
            self.assertIn(message, warnings)
            self.assertIn(message, self.get_error("blastdbcmd -db db -taxids 561", 2))
            self.write_file("taxonomy4blast.sqlite3", "text" * 100)

    def test_an_unmatched_negative_list_excludes_nothing(self) -> None:
        taxa, warnings = self.search_taxa("-negative_taxids 5 -no_taxid_expansion")
        self.assertEqual(taxa, {0, *TAXA})
        self.assertIn("excludes no sequence", warnings)

    def test_a_corrupt_taxon_index_changes_no_result(self) -> None:
        command = "blastdbcmd -db db -taxids 590 -no_taxid_expansion"
        expected = self.get_actual(command)
        for name in "db.pto", "db.ptf", "db.pot":
            content = self.read_file(name)
            self.write_file(name, content[:6])
            self.assertEqual(self.get_actual(command), expected)
            self.write_file(name, content)


class BlastdbcmdReportTest(DatabaseToolTest):
    def test_fields_match_blast(self) -> None:
        self.write_taxdb()
        self.assert_matches_blast("blastdbcmd -db db -entry all -outfmt %h|%X|%e|%C|%N|%P|%n")
        self.assert_matches_blast("blastdbcmd -db db -tax_info -outfmt %T|%S|%L|%K|%B")
        counts = self.get_actual("blastdbcmd -db db -tax_info -outfmt %T:%n").splitlines()[1:]
        self.assertEqual(counts, ["0:6", "562:9", "590:8", "9606:8", "83333:9"])

    def test_exact_length_of_a_nucleotide_subset(self) -> None:
        self.write_file("dna", ">a\nACGTRACGTAC\n>b\nACG\n>c\nACGTTNA\n")
        self.get_actual("makeblastdb -in dna -dbtype nucl -parse_seqids")
        self.write_file("ids", "a\nc\n")
        self.write_file("subset.nal", "DBLIST dna\nSEQIDLIST ids\n")
        self.assert_matches_blast("blastdbcmd -db subset -info -exact_length")
        self.assert_matches_blast("blastdbcmd -db dna -entry all -strand minus -outfmt %h")

    def test_list_matches_blast(self) -> None:
        self.get_actual(f"{self.build} -out sub/split -fragments 2 -blastdb_version 4")
        sequenceserver_format = "%f\t%t\t%p\t%n\t%l\t%d\t%v"
        self.assert_matches_blast(
            f"blastdbcmd -recursive -list {self.directory} -list_outfmt", sequenceserver_format
        )
        self.assert_matches_blast("blastdbcmd -list sub -remove_redundant_dbs -list_outfmt %f:%U")
        self.assert_matches_blast("blastdbcmd -list .")
        self.assert_matches_blast("blastdbcmd -show_blastdb_search_path")

    def test_get_dups_prints_every_match(self) -> None:
        self.get_actual(f"{self.build} -out other")
        self.write_file("ids", "s1\n")
        command = "blastdbcmd -entry_batch ids -outfmt %o"
        self.assertEqual(self.get_actual(command, "-db", "db other"), "1\n")
        self.assertEqual(self.get_actual(command, "-db", "db other", "-get_dups"), "1\n41\n")

    def test_entries_are_found_by_protein_group(self) -> None:
        self.write_file("one", ">a\nMKV\n")
        self.get_actual("makeblastdb -in one -dbtype prot -parse_seqids -blastdb_version 4")
        # Appends the field other-info { 77 } to the defline, and updates the header's end offset.
        header, index = self.read_file("one.phr"), self.read_file("one.pin")
        header = header[:-4] + bytes.fromhex("a580 3080 02014d 0000 0000") + header[-4:]
        self.write_file("one.phr", header)
        self.write_file("one.pin", index[:-12] + len(header).to_bytes(4) + index[-8:])
        self.assert_matches_blast("blastdbcmd -db one -entry all -outfmt %P")
        self.assertEqual(self.get_actual("blastdbcmd -db one -ipg 77 -outfmt %a:%P"), "a:77\n")
        self.write_file("groups", "5\n77 2-3\n")
        actual = self.get_actual("blastdbcmd -db one -ipg_batch groups -outfmt %s", status=1)
        self.assertEqual(actual, "KV\n")


class AliastoolTest(DatabaseToolTest):
    def test_aliases_match_blast(self) -> None:
        self.get_actual(f"{self.build} -out other")
        self.write_file("gis", "124\n")
        self.write_file("ids", "s1\nAAD00003\nabsent\n")
        self.write_file("taxids", "590\n")
        self.write_file("names", "db\nother\n")
        for options in (
            "-db db -gilist gis",
            "-db db -seqidlist ids",
            "-db db -taxidlist taxids -title T",
            "-dblist_file names -dbtype prot -title T",
        ):
            results = []
            for run in self.run_command, self.run_scatterblast:
                log = run("blastdb_aliastool", *options.split(), "-out", "alias").stderr
                results.append((log, self.read_file("alias.pal").split(b"\n")[2:]))
            self.assertEqual(results[1], results[0])

    def test_binary_lists_match_blast(self) -> None:
        self.write_file("gis", "124\n5\n123\n")
        self.write_file(
            "ids", "s1\nsp|P12345.3|NAME_HUMAN\nabsent\ngnl|mydb|tag\npir||T49736\ns1\n"
        )
        for options, output in (
            ("-gi_file_in gis", "gis.bgl"),
            ("-seqid_file_in ids", "ids.bsl"),
            ("-seqid_file_in ids -seqid_db db -seqid_dbtype prot -seqid_title T", "ids.bsl"),
        ):
            results = []
            for run in self.run_command, self.run_scatterblast:
                log = run("blastdb_aliastool", *options.split()).stderr
                without_dates = re.sub(
                    rb"\w{3} \d+, \d{4}  [\d:]+ [AP]M", b"", self.read_file(output)
                )
                results.append((log, without_dates))
            self.assertEqual(results[1], results[0])
        self.assert_matches_blast("blastdb_aliastool -seqid_file_info ids.bsl")

    def test_alias_in_another_directory(self) -> None:
        self.get_actual(f"{self.build} -out sub/local -oid_masks 1")
        self.write_file("ids", "s1\n")
        self.get_actual("blastdb_aliastool -db db -seqidlist ids -out sub/one")
        self.assertEqual(self.get_expected("blastdbcmd -db sub/one -entry all -outfmt %a"), "s1\n")
        self.get_actual("blastdb_aliastool -db sub/local -oid_masks 1 -out sub/curated")
        accessions = self.get_expected("blastdbcmd -db sub/curated -entry all -outfmt %a").split()
        self.assertEqual(len(accessions), 40)
        self.assertNotIn("XP_000002.1", accessions)

    def test_a_failure_changes_no_file(self) -> None:
        self.get_actual(f"{self.build} -out split -fragments 2")
        self.write_file("ids", "s1\n")
        self.write_file("none", "absent\n")
        before = {path: path.read_bytes() for path in self.directory.iterdir()}
        for options, message, status in (
            ("-db split -seqidlist ids -out split", "would overwrite split.pal", 1),
            ("-db db -seqidlist none -out new", "would select no sequence", 2),
            ("-dblist absent -dbtype prot -title T -out new", "[absent]", 2),
            ("-seqid_file_in ids -seqid_file_out ids", "is the input file", 1),
            ("-seqid_file_info ids", "is not a binary id list", 1),
        ):
            self.assertIn(message, self.get_error(f"blastdb_aliastool {options}", status))
        self.assertEqual({path: path.read_bytes() for path in self.directory.iterdir()}, before)


class BlastdbcheckTest(DatabaseToolTest):
    def test_valid_databases_pass_as_in_blast(self) -> None:
        self.write_taxdb()
        self.get_actual(f"{self.build} -out split -fragments 2")
        self.assert_matches_blast("blastdbcheck -db split")
        self.assert_matches_blast("blastdbcheck -db db -stride 3 -ends 2 -random 5")
        self.get_expected(f"{self.build} -out sub/old -blastdb_version 4")
        self.assertIn("for 4 volume(s)", self.get_actual("blastdbcheck -dir . -recursive -full"))

    def test_each_defect_is_reported(self) -> None:
        for name, offset, message in (
            ("db.psq", 5, "invalid residue code"),
            ("db.phr", 0, "header in the database is corrupt"),
            ("db.pto", 0, "taxon index"),
            (
                "db.pdb",
                self.read_file("db.pdb").index(b"AAD00007.1") + 10,
                "not map gb|AAD00007.1|",
            ),
            ("db.pin", 0, "not the index of a protein database"),
        ):
            content = self.read_file(name)
            self.write_file(name, content[:offset] + b"\x7f" + content[offset + 1 :])
            self.assertIn(message, self.get_actual("blastdbcheck -db db -full", status=1))
            self.write_file(name, content)
        report = self.get_actual("blastdbcheck -db db -must_have_taxids", status=1)
        self.assertIn("OID 1:   [ERROR] the sequence has no taxid", report)
