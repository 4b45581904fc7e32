"""Searches of BLAST+'s databases: versions, volumes, aliases, subsets and corruption."""

import itertools
import re
import struct
from collections.abc import Callable

import samples
from harness import ProgramTest
from samples import format_fasta

COLUMNS = "6 sseqid sacc saccver sgi sallseqid stitle staxids evalue"


class DatabaseTest(ProgramTest):
    def setUp(self) -> None:
        super().setUp()
        titles = [f"gi|{100 + i}|ref|NP_{i:06}.1| protein {i}" for i in range(12)]
        titles[4] += "\1gi|300|gb|AAA00001.1| identical"
        self.records = samples.generate_homologs(titles)
        self.write_file("q.faa", format_fasta([("q", self.records[0][1])]))
        taxa = "".join(f"NP_{i:06}.1 {10 + i % 3}\n" for i in range(12))
        self.write_file("taxa", taxa + "AAA00001.1 99\n")

    def make_database(self, name: str, records: list[samples.Record], *options: object) -> None:
        self.write_file(name + ".faa", format_fasta(records))
        self.run_command(
            "makeblastdb", "-in", name + ".faa", "-dbtype", "prot", "-out", name, *options
        )

    def make_database_with_taxids(self) -> None:
        self.make_database("d", self.records, "-parse_seqids", "-taxid_map", "taxa")

    def assert_matches_blast(
        self, *options: object, columns: str = COLUMNS, ranks: int = 0
    ) -> None:
        command = ["blastp", "-query", "q.faa", "-outfmt", columns, *options]
        expected = self.run_command(*command).stdout.decode()
        self.assertTrue(expected)
        self.assertEqual(
            self.run_scatterblast(*command, ranks=ranks).stdout.decode(), expected, options
        )

    def assert_rejected(self, message: str, *options: object, status: int = 2) -> None:
        result = self.run_scatterblast("blastp", "-query", "q.faa", *options, status=status)
        self.assertIn(message, result.stderr.decode())

    def test_both_versions_with_every_kind_of_id(self) -> None:
        records = samples.generate_homologs([f"{name} title" for name in samples.IDS])
        for version in 4, 5:
            for parse in [], ["-parse_seqids"]:
                name = f"v{version}{len(parse)}"
                self.make_database(name, records, "-blastdb_version", version, *parse)
                self.assert_matches_blast("-db", name)

    def test_volumes_aliases_and_lists_of_names(self) -> None:
        self.make_database("b", self.records[:6], "-max_file_sz", "300B", "-blastdb_version", 4)
        self.make_database(
            "a", [("copy " + title, s) for title, s in self.records[3:]], "-blastdb_version", 4
        )
        self.assertTrue((self.directory / "b.01.pin").exists())
        (self.directory / "sub").mkdir()
        self.write_file("sub/both.pal", '# note\r\nTITLE Both\r\nDBLIST ../b "../a"\r\n')
        self.write_file("sized.pal", "DBLIST sub/both\nNSEQ 1000\nLENGTH 500000\n")
        self.write_file("stats.pal", "DBLIST a\nSTATS_NSEQ 1000\nSTATS_TOTLEN 500000\n")
        for name in "b", "b a", "a b a", "sub/both", "sized", "stats":
            self.assert_matches_blast("-db", name)
        direct = self.run_scatterblast(
            "blastp", "-query", "q.faa", "-db", "sub/both", "-outfmt", 6
        ).stdout
        env = {"BLASTDB": f"/nowhere:{self.directory}/sub"}
        self.assertEqual(
            self.run_scatterblast(
                "blastp", "-query", "q.faa", "-db", "both", "-outfmt", 6, env=env
            ).stdout,
            direct,
        )

    def test_search_path_applies_to_alias_members(self) -> None:
        for directory in "remote", "local":
            (self.directory / directory).mkdir()
        self.make_database("remote/a", self.records[:6], "-blastdb_version", 4)
        self.make_database("b", self.records[6:], "-blastdb_version", 4)
        self.write_file(
            ".ncbirc", f'[NCBI]\nBLASTDB=local\n[blast]\n  BlastDB = "{self.directory}/remote"\n'
        )
        self.write_file("local/both.pal", "DBLIST a b\n")
        for name in "a", "local/both":
            self.assert_matches_blast("-db", name)
        self.assert_rejected("/remote]", "-db", "both")

    def test_alias_may_start_with_a_byte_order_mark(self) -> None:
        self.make_database("d", self.records)
        self.write_file("one.pal", "\ufeffLAST_OID 1\r\nDBLIST d\r\n")
        result = self.run_scatterblast("blastdbcmd", "-db", "one", "-entry", "all", "-outfmt", "%o")
        self.assertEqual(result.stdout, b"0\n")

    def test_the_date_is_that_of_the_latest_volume(self) -> None:
        for name, date in ("a", b"Nov 1, 2020"), ("b", b"Feb 1, 2021"), ("c", b"Jan 9, 2021"):
            self.make_database(name, self.records, "-blastdb_version", 4)
            index = (self.directory / f"{name}.pin").read_bytes()
            old = re.search(rb"\w{3} \d+, \d{4}  \d+:\d+ [AP]M", index)[0]
            self.write_file(
                f"{name}.pin", index.replace(old, (date + b"  1:02 PM").ljust(len(old), b"\0"))
            )
        info = "blastdbcmd", "-db", "a b c", "-info"
        self.assertIn(b"Date: Feb 1, 2021", self.run_scatterblast(*info).stdout)
        self.assertEqual(self.run_scatterblast(*info).stdout, self.run_command(*info).stdout)

    def test_a_fasta_file_is_searched_like_its_database(self) -> None:
        self.make_database("d", self.records)
        command = ["blastp", "-query", "q.faa", "-outfmt", COLUMNS, "-db"]
        self.assertEqual(
            self.run_scatterblast(*command, "d.faa").stdout, self.run_command(*command, "d").stdout
        )

    def test_lists_select_sequences_and_deflines(self) -> None:
        self.make_database_with_taxids()
        self.write_file("ids", "NP_000001.1\nNP_000002\n# note\nAAA00001.1\nabsent\n")
        self.write_file("gis", "101\n300\n")
        self.write_file("some_taxa", "11\n12\n")
        lists = {"seqidlist": "ids", "gilist": "gis", "taxids": "10,99", "taxidlist": "some_taxa"}
        for option, value in lists.items():
            for prefix in "-", "-negative_":
                self.assert_matches_blast("-db", "d", prefix + option, value)
        self.assert_matches_blast("-db", "d", "-seqidlist", "ids", ranks=3)
        self.assert_rejected("Taxonomy ID(s) not found", "-db", "d", "-taxids", 5)
        self.assert_rejected("ids:1: expected", "-db", "d", "-taxidlist", "ids", status=1)
        self.assert_rejected("cannot open absent", "-db", "d", "-seqidlist", "absent", status=1)
        self.write_file("none", "absent\n")
        result = self.run_scatterblast(
            "blastp", "-query", "q.faa", "-db", "d", "-seqidlist", "none", "-outfmt", 6
        )
        self.assertEqual(result.stdout, b"")
        self.assertIn(b"empty database", result.stderr)

    def test_aliases_that_select_a_subset(self) -> None:
        self.make_database_with_taxids()
        self.write_file("ids", "NP_000001.1\nNP_000002\nAAA00001.1\n")
        self.write_file("gis", "101\n300\n")
        self.write_file("some_taxa", "11\n")
        self.run_command("blastdb_aliastool", "-seqid_file_in", "ids", "-seqid_file_out", "ids.bsl")
        for option, value in (
            ("gilist", "gis"),
            ("seqidlist", "ids.bsl"),
            ("taxidlist", "some_taxa"),
        ):
            self.run_command(
                "blastdb_aliastool",
                "-db",
                "d",
                "-dbtype",
                "prot",
                "-title",
                "t",
                "-out",
                option,
                "-" + option,
                value,
            )
            self.assert_matches_blast("-db", option)
        self.write_file("mask", struct.pack(">I", 11) + b"\x60\x10\0\0")
        self.write_file("masked.pal", "DBLIST d\nOIDLIST mask\nNSEQ 3\nLENGTH 222\n")
        self.write_file("range.pal", "DBLIST d\nFIRST_OID 3\nLAST_OID 7\n")
        self.write_file("nested.pal", "DBLIST range\nOIDLIST mask\n")
        self.write_file("uncounted.pal", "DBLIST d\nGILIST gis\n")
        for name in "masked", "range", "nested", "uncounted":
            self.assert_matches_blast("-db", name)
        self.assert_matches_blast("-db", "masked range", columns="6 sseqid")
        self.assert_matches_blast("-db", "masked", "-seqidlist", "ids")

    def make_database_with_field(self, field: int, numbers: Callable[[int], list[int]]) -> None:
        """Adds `field` to each defline: the list of small integers `numbers(taxid)`."""
        self.make_database(
            "d", self.records, "-parse_seqids", "-taxid_map", "taxa", "-blastdb_version", 4
        )

        def add_field(taxon: re.Match[bytes]) -> bytes:
            integers = b"".join(b"\2\1%c" % number for number in numbers(taxon[1][0]))
            return taxon[0] + b"%c\x80\x30\x80%s\0\0\0\0" % (0xA0 + field, integers)

        index, old = ((self.directory / name).read_bytes() for name in ("d.pin", "d.phr"))
        offsets = struct.unpack(">13I", index[-104:-52])
        headers = [
            re.sub(b"(?s)\xa2\x80\2\1(.)\0\0", add_field, old[start:end])
            for start, end in zip(offsets, offsets[1:], strict=False)
        ]
        new_offsets = struct.pack(">13I", 0, *itertools.accumulate(map(len, headers)))
        self.write_file("d.phr", b"".join(headers))
        self.write_file("d.pin", index[:-104] + new_offsets + index[-52:])

    def test_a_protein_that_several_species_share(self) -> None:
        """As in nr, where the taxid of such a defline is the species' common ancestor."""
        self.make_database_with_field(
            4, lambda taxon: {10: [21, 20], 11: [20], 99: [22]}.get(taxon, [])
        )
        self.assert_matches_blast("-db", "d", columns=COLUMNS + " staxid")
        self.run_command("blastdb_convert", "-in", "d", "-dbtype", "prot", "-out", "v5")
        for taxa in "20", "21", "22,12":
            self.assert_matches_blast("-db", "v5", "-taxids", taxa)
        for taxa in "11,20", "10,20,21":
            self.assert_matches_blast("-db", "v5", "-negative_taxids", taxa)

    def test_membership_bit_selects_the_deflines_of_a_subset(self) -> None:
        """As in NCBI's swissprot, an alias of nr. Taxon t becomes membership word t - 9."""
        self.make_database_with_field(3, lambda taxon: [taxon - 9])
        self.write_file("mask", struct.pack(">I", 11) + b"\x08\0\0\0")
        self.write_file("part.pal", "DBLIST d\nOIDLIST mask\nMEMB_BIT 4\nNSEQ 1\nLENGTH 72\n")
        self.assert_matches_blast("-db", "part")
        rows = self.run_scatterblast(
            "blastp", "-query", "q.faa", "-db", "part", "-outfmt", "6 sallacc"
        )
        self.assertEqual(rows.stdout, b"AAA00001\n")

    def test_corruption_exits_with_status_2(self) -> None:
        self.make_database("d", self.records, "-blastdb_version", 4)
        files = {
            suffix: (self.directory / f"d.{suffix}").read_bytes()
            for suffix in ("pin", "phr", "psq")
        }
        index = files["pin"]
        cases = [
            ("pin", b"", "d.pin is not the index"),
            ("pin", index[:-1], "d.pin is truncated"),
            ("pin", index[:-12] + b"\x7f" + index[-11:], "index of d is corrupt"),
            ("psq", files["psq"][:-1], "d.psq is truncated"),
            ("phr", files["phr"][:-1], "d.phr is truncated"),
            ("phr", bytes(len(files["phr"])), "header in the database is corrupt"),
        ]
        for suffix, content, message in cases:
            self.write_file("d." + suffix, content)
            self.assert_rejected(message, "-db", "d")
            self.write_file("d." + suffix, files[suffix])
        self.write_file("d.psq", bytes(255 - byte for byte in files["psq"]))
        self.assertEqual(
            self.run_scatterblast("blastp", "-query", "q.faa", "-db", "d", "-outfmt", 6).stdout, b""
        )

    def test_invalid_database_names_are_reported(self) -> None:
        self.make_database("d", self.records)
        self.write_file("dangling.pal", "DBLIST d missing\n")
        self.write_file("loop.pal", "DBLIST d loop\n")
        self.assert_rejected("No alias or index file found for protein database [e]", "-db", "e")
        self.assert_rejected("[missing] named by [dangling.pal]", "-db", "dangling")
        self.assert_rejected("cycle", "-db", "loop")
        self.assert_rejected("without the extension", "-db", "d.pin")
        result = self.run_scatterblast("tblastn", "-query", "q.faa", "-db", "d", status=2)
        self.assertIn(b"it is a protein database", result.stderr)
