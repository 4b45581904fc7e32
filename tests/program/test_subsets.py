"""Id lists, alias files, empty volumes, the search path and blastdbcmd's selection of entries."""

import gzip
import random
import struct

import samples
from harness import ProgramTest
from samples import format_fasta
from servers import ServerTest

SEARCH = ("blastp", "-query", "query.faa", "-outfmt", "6 sallacc evalue")
VERSIONS = 4, 5


def encode_empty_index(is_protein: bool) -> bytes:
    """Returns a version 4 index file of no sequences."""
    strings = b"".join(struct.pack(">I", len(s)) + s for s in (b"none", b"Jan 1, 2020  1:02 PM"))
    offsets = (0, 1) if is_protein else (0, 1, 1)
    header = struct.pack(">2I", 4, is_protein) + strings + bytes(16)
    return header + struct.pack(f">{len(offsets)}I", *offsets)


class SubsetFixture(ProgramTest):
    """Sequence 4 has three deflines, with different gi numbers and taxa."""

    def setUp(self) -> None:
        super().setUp()
        titles = [f"gi|{100 + i}|ref|NP_{i:06}.1| protein {i}" for i in range(8)]
        titles[4] += "\1gi|300|gb|AAA00001.1| identical\1gi|301|ref|XP_000001.1| predicted"
        self.records = samples.generate_homologs(titles)
        self.write_file("query.faa", format_fasta([("query", self.records[0][1])]))
        taxa = "".join(f"NP_{i:06}.1 {10 + i % 3}\n" for i in range(8))
        self.write_file("taxa", taxa + "AAA00001.1 99\n")
        self.write_file("gis", "101\n300\n")
        self.write_file("ids", "NP_000001.1\nNP_000002.1\nNP_000004.1\n")
        self.write_file("mask", struct.pack(">I", 7) + b"\x48\0\0\0")  # sequences 1 and 4

    def create_database(
        self, name: str, records: list[samples.Record], *options: object, dbtype: str = "prot"
    ) -> None:
        self.write_file("input.fa", format_fasta(records))
        arguments = "-in", "input.fa", "-dbtype", dbtype, "-parse_seqids", "-out", name
        self.run_command("makeblastdb", *arguments, *options)

    def create_proteins(self, version: int = 4) -> None:
        options = "-taxid_map", "taxa", "-blastdb_version", version
        self.create_database("db", self.records, *options)

    def assert_matches_blast(
        self, *command: object, status: int = 0, env: dict[str, str] | None = None
    ) -> None:
        expected = self.run_command(*command, status=status, env=env).stdout.decode()
        self.assertTrue(expected, command)
        actual = self.run_scatterblast(*command, status=status, env=env).stdout.decode()
        self.assertEqual(actual, expected, command)

    def assert_report_totals_match_blast(self, *command: object) -> None:
        expected, actual = (
            [line for line in result.stdout.splitlines() if b"letters" in line or b"space" in line]
            for result in (self.run_command(*command), self.run_scatterblast(*command))
        )
        self.assertEqual(actual, expected, command)

    def get_accessions(self, *options: object) -> list[str]:
        rows = self.run_scatterblast(*SEARCH, *options).stdout.decode().splitlines()
        return sorted(row.split()[0] for row in rows)


class ListTest(SubsetFixture):
    def test_whitespace_separates_ids_and_gi_numbers(self) -> None:
        self.create_proteins()
        self.write_file("ids", "NP_000001.1 NP_000002\t>AAA00001.1 #NP_000003\n> NP_000005\n")
        self.write_file("gis", "101 102  300\n")
        for prefix in "-", "-negative_":
            self.assert_matches_blast(*SEARCH, "-db", "db", prefix + "seqidlist", "ids")
            self.assert_matches_blast(*SEARCH, "-db", "db", prefix + "gilist", "gis")

    def test_a_line_may_have_any_length(self) -> None:
        self.create_proteins()
        line = "NP_000001.1 " * 50000 + "NP_000002.1"
        for content in line.encode(), gzip.compress(line.encode() + b"\n"):
            self.write_file("ids", content)
            accessions = self.get_accessions("-db", "db", "-seqidlist", "ids")
            self.assertEqual(accessions, ["NP_000001", "NP_000002"])

    def test_a_nucleotide_subset_has_the_estimated_length(self) -> None:
        bases = "".join(random.Random(1).choices("ACGT", k=200))
        records = [(f"s{i}", bases[: 100 + 7 * i]) for i in range(12)]
        self.create_database("db", records, "-max_file_sz", "300B", dbtype="nucl")
        self.assertTrue((self.directory / "db.01.nin").exists())
        self.write_file("query.fna", format_fasta(records[:1]))
        self.write_file("ids", "s1\ns2\ns7\ns9\n")
        self.write_file("part.nal", "DBLIST db\nSEQIDLIST ids\n")
        for options in ["db", "-seqidlist", "ids"], ["db", "-negative_seqidlist", "ids"], ["part"]:
            self.assert_report_totals_match_blast("blastn", "-query", "query.fna", "-db", *options)

    def test_a_doubled_pdb_chain_is_lower_case_only_in_an_older_database(self) -> None:
        records = samples.generate_homologs(["pdb|1ABC|g current", "pdb|2ABC|GG legacy"])
        self.create_database("db", records, "-blastdb_version", 4)
        # The last header gets chain g as a character code, and keeps its index key GG.
        headers = (self.directory / "db.phr").read_bytes()
        headers = headers.replace(b"\xa3\x80\x1a\x02GG", b"\xa1\x80\x02\x01g")
        index = (self.directory / "db.pin").read_bytes()
        self.write_file("db.phr", headers)
        self.write_file("db.pin", index[:-16] + struct.pack(">I", len(headers)) + index[-12:])
        for spelling in "2ABC_GG", "pdb|2ABC|GG":
            self.assert_matches_blast("blastdbcmd", "-db", "db", "-entry", spelling)
            self.write_file("ids", f"{spelling}\n1ABC_GG\n")
            self.assertEqual(self.get_accessions("-db", "db", "-seqidlist", "ids"), ["2ABC_g"])
            others = self.get_accessions("-db", "db", "-negative_seqidlist", "ids")
            self.assertEqual(others, ["1ABC_g"])


class AliasTest(SubsetFixture):
    def test_statistics_keys_take_precedence(self) -> None:
        self.create_proteins()
        self.create_database("other", [("s1", self.records[1][1])], "-blastdb_version", 4)
        self.write_file("stats.pal", "DBLIST db\nSTATS_NSEQ 500000\nSTATS_TOTLEN 900000000\n")
        self.write_file("letters.pal", "DBLIST db\nSTATS_TOTLEN 900000000\nGILIST gis\n")
        self.write_file("outer.pal", "DBLIST stats\nNSEQ 77\nLENGTH 7777\n")
        for options in ["stats", "-seqidlist", "ids"], ["letters"], ["outer"], ["stats other"]:
            self.assert_matches_blast(*SEARCH, "-db", *options)

    def test_totals_of_zero_are_ignored(self) -> None:
        self.create_proteins()
        self.write_file("zero.pal", "DBLIST db\nNSEQ 0\nLENGTH 0\n")
        expected = self.run_scatterblast(*SEARCH, "-db", "db").stdout
        self.assertEqual(self.run_scatterblast(*SEARCH, "-db", "zero").stdout, expected)

    def test_lists_intersect_by_sequence(self) -> None:
        self.write_file("both.pal", "DBLIST db\nGILIST gis\nSEQIDLIST ids\n")
        self.write_file("inner.pal", "DBLIST db\nGILIST gis\n")
        self.write_file("outer.pal", "DBLIST inner\nSEQIDLIST ids\n")
        for version in VERSIONS:
            self.create_proteins(version)
            for name in "both", "outer":
                self.assert_matches_blast(*SEARCH, "-db", name)

    def test_an_option_narrows_an_alias(self) -> None:
        self.write_file("by_gi.pal", "DBLIST db\nGILIST gis\n")
        self.write_file("by_id.pal", "DBLIST db\nSEQIDLIST other_ids\n")
        self.write_file("other_ids", "AAA00001.1\nNP_000001.1\n")
        self.write_file("other_gis", "101\n104\n")
        for version in VERSIONS:
            self.create_proteins(version)
            self.assert_matches_blast(*SEARCH, "-db", "by_id", "-seqidlist", "ids")
            self.assert_matches_blast(*SEARCH, "-db", "by_gi", "-seqidlist", "ids")
            self.assert_matches_blast(*SEARCH, "-db", "by_gi", "-gilist", "other_gis")
        # In version 4, BLAST+ selects no sequence for this combination.
        self.assert_matches_blast(*SEARCH, "-db", "by_id", "-gilist", "other_gis")
        self.assert_report_totals_match_blast(*SEARCH[:3], "-db", "by_gi", "-gilist", "other_gis")

    def test_a_taxon_outside_the_subset_is_no_error(self) -> None:
        self.create_proteins(5)
        self.write_file("part.pal", "DBLIST db\nOIDLIST mask\n")
        self.assertEqual(self.run_command(*SEARCH, "-db", "part", "-taxids", 12).stdout, b"")
        self.assertEqual(self.get_accessions("-db", "part", "-taxids", 12), [])

    def test_the_oid_list_may_be_beside_the_first_volume(self) -> None:
        (self.directory / "aliases").mkdir()
        self.create_proteins()
        self.write_file("aliases/part.pal", "DBLIST db\nOIDLIST mask\n")
        expected = ["NP_000001", "NP_000004;AAA00001;XP_000001"]
        self.assertEqual(self.get_accessions("-db", "aliases/part"), expected)
        self.write_file("aliases/mask", struct.pack(">I", 7) + b"\x80\0\0\0")
        self.assertEqual(self.get_accessions("-db", "aliases/part"), ["NP_000000"])

    def test_mask_type_1_hides_predicted_accessions(self) -> None:
        self.create_proteins()
        for mask_type, suffix in (0, ";XP_000001"), (1, ""):
            self.write_file("part.pal", f"DBLIST db\nOIDLIST mask\nOID_MASK_TYPE {mask_type}\n")
            expected = ["NP_000001", "NP_000004;AAA00001" + suffix]
            self.assertEqual(self.get_accessions("-db", "part"), expected)

    def test_info_and_totals_of_aliases(self) -> None:
        (self.directory / "aliases").mkdir()
        (self.directory / "link").symlink_to("aliases")
        self.create_proteins()
        self.write_file("aliases/whole.pal", "DBLIST ../db\n")
        self.write_file("part.pal", "TITLE\nDBLIST db\nGILIST gis\n")
        self.write_file("nested.pal", "DBLIST link/whole\n")
        self.write_file("sized.pal", "DBLIST db\nNSEQ 1000\nLENGTH 500000\n")
        for name in "part", "link/whole", "nested", "nested db", "sized db", "db sized":
            self.assert_matches_blast("blastdbcmd", "-db", name, "-info")
        self.assert_matches_blast(*SEARCH, "-db", "sized db")


class SearchPathTest(SubsetFixture):
    def test_sources_of_configuration_and_their_precedence(self) -> None:
        for name in "first", "second":
            directory = self.directory / name
            directory.mkdir()
            self.create_database(f"{name}/db", [(name, self.records[0][1])])
            self.write_file(
                f"{name}/.ncbirc", f"[ BLAST ] ; x\nBLASTDB=/none\nBLASTDB={directory}\n"
            )
        first, second = str(self.directory / "first"), str(self.directory / "second")
        (self.directory / "derived").mkdir()
        self.write_file("derived/.ncbirc", f"[NCBI]\n.Inherits={second}/.ncbirc\n")
        command = "blastdbcmd", "-db", "db", "-entry", "all"
        for variables in (
            {},
            {"NCBI_CONFIG__BLAST__BLASTDB": f"/none:{second}"},
            {"NCBI_CONFIG__BLAST__BLASTDB": second, "BLASTDB": first},
            {"NCBI_CONFIG_OVERRIDES": f"{second}/.ncbirc"},
            {"NCBI_CONFIG_PATH": f"/none:{second}"},
            {"NCBI_CONFIG_PATH": "/none:"},
            {"NCBI_CONFIG_PATH": str(self.directory / "derived")},
            {"NCBI_DONT_USE_LOCAL_CONFIG": "1", "NCBI": second},
        ):
            with self.subTest(variables):
                self.assert_matches_blast(*command, env={"HOME": first, **variables})
        for variables in {"NCBI_DONT_USE_NCBIRC": "1"}, {"NCBI_CONFIG__BLAST__BLASTDB": ""}:
            self.run_scatterblast(*command, status=2, env={"HOME": first, **variables})


class EntryTest(SubsetFixture):
    def test_a_batch_continues_after_an_invalid_field(self) -> None:
        self.create_database("db", samples.generate_ambiguous_dna(), dbtype="nucl")
        fields = "20-10", "0-10", "-5", "5..10", "5-10 MINUS", "20-10 minus", "5-10 title", "1-3"
        self.write_file("batch", "".join(f"U00096.3 {field}\n" for field in fields))
        command = "blastdbcmd", "-db", "db", "-entry_batch", "batch"
        self.assert_matches_blast(*command)
        self.assertIn(b"U00096.3: ignored '20-10'", self.run_scatterblast(*command).stderr)
        self.write_file("batch", "U00096.3 5 10\ncontig7 1-3\n")
        self.assert_matches_blast(*command, status=1)
        self.assert_matches_blast("blastdbcmd", "-db", "db", "-entry", "contig7", "-range", 5)

    def test_deflines_of_a_merged_entry(self) -> None:
        self.create_proteins(5)
        self.write_file("part.pal", "DBLIST db\nGILIST gis\n")
        for options in (
            ["db", "-taxids", 99, "-outfmt", "%a"],
            ["db", "-taxids", 99, "-outfmt", "%a", "-target_only"],
            ["db", "-taxids", 99],
            ["db", "-entry", "AAA00001", "-outfmt", "%o %l %s"],
            ["part", "-entry", "NP_000004", "-outfmt", "%a"],
            ["part", "-entry", "AAA00001", "-outfmt", "%a", "-target_only"],
        ):
            self.assert_matches_blast("blastdbcmd", "-db", *options)


class EmptyVolumeTest(SubsetFixture, ServerTest):
    def create_empty_volumes(self, type_letter: str) -> None:
        """Volume a has only an index, c has data files of 0 bytes, and e has the leading NUL."""
        for name, sequence_file in ("a", None), ("c", b""), ("e", b"\0"):
            self.write_file(f"{name}.{type_letter}in", encode_empty_index(type_letter == "p"))
            if sequence_file is not None:
                self.write_file(f"{name}.{type_letter}hr", b"")
                self.write_file(f"{name}.{type_letter}sq", sequence_file)

    def test_empty_volumes_change_no_result(self) -> None:
        self.create_empty_volumes("p")
        self.create_database("b", self.records[:4], "-blastdb_version", 4)
        self.create_database("d", self.records[4:], "-blastdb_version", 4)
        self.write_file("all.pal", "DBLIST a b c d e\n")
        search = *SEARCH, "-db", "all"
        self.assert_matches_blast(*search)
        self.assertEqual(len(self.get_accessions("-db", "all", "-seqidlist", "ids")), 3)
        self.assert_matches_blast("blastdbcmd", "-db", "all", "-info")
        self.assert_matches_blast("blastdbcmd", "-db", "all", "-entry", "all", "-outfmt", "%o")
        expected = self.run_scatterblast(*SEARCH, "-db", "b d").stdout
        self.assertEqual(self.run_scatterblast(*search, "-fragments", 3, ranks=3).stdout, expected)
        served = self.run_scatterblast(*search, "-db_servers", self.start_server(db="all"))
        self.assertEqual(served.stdout, expected)

    def test_an_empty_database_has_no_hits(self) -> None:
        self.create_empty_volumes("p")
        self.create_empty_volumes("n")
        self.write_file("query.fna", format_fasta(samples.generate_ambiguous_dna()[:1]))
        for program in "blastp", "psiblast", "tblastn", "blastn", "blastx", "tblastx":
            query = "query.faa" if program in ("blastp", "psiblast", "tblastn") else "query.fna"
            report = self.run_scatterblast(program, "-query", query, "-db", "a").stdout
            self.assertIn(b"No hits found", report)
            self.assertIn(b" 0 sequences; 0 total letters", report)
        search = *SEARCH, "-db", "c"
        self.assertEqual(self.run_scatterblast(*search, "-fragments", 2, ranks=2).stdout, b"")
        self.assertEqual(
            self.run_scatterblast(*search, "-db_servers", self.start_server(db="c")).stdout, b""
        )
