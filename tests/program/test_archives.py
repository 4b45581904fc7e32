"""The formats beyond pairwise, tabular, XML and JSON; blast_formatter; and search strategies."""

import html.parser
import json
import random
import re
import xml.etree.ElementTree as ElementTree

import samples
from harness import DATA, Result, requires_mpi
from reports import VERSION_SUFFIX, ReportTest
from sequence_generators import reverse_complement

RESIDUES = "ACDEFGHIKLMNPQRSTVWY"
CODONS = "GCT TGT GAT GAA TTT GGT CAT ATT AAA CTG ATG AAT CCG CAG CGT TCT ACC GTT TGG TAT".split()
TABLE = "6 std score qseq sseq frames slen"
STRICT = ("-evalue", 1e-12)
BLASTP = ("blastp", "-query", "q.faa", "-db", "prot", "-seg", "yes", *STRICT)
BLASTN = ("blastn", "-query", "q.fna", "-subject", "s.fna", *STRICT)
SEARCHES = [
    BLASTP,
    BLASTN,
    (*BLASTN, "-task", "blastn", "-ungapped", "-query_loc", "5-250"),
    ("blastx", "-query", "q.fna", "-db", "prot", *STRICT),
    ("tblastn", "-query", "q.faa", "-db", "nucl", *STRICT),
    ("tblastx", "-query", "q.fna", "-db", "nucl", "-evalue", 1e-20),
    ("psiblast", "-query", "q.faa", "-db", "prot", "-num_iterations", 3, *STRICT),
]
HOSTILE_TITLE = "a\"><script>'b <img src=x> & \u00e9 \\"


class FormatTest(ReportTest):
    def setUp(self) -> None:
        super().setUp()
        letters = "".join(random.Random(1).choices(RESIDUES, k=76))
        protein = letters[:40] + "Q" * 14 + letters[40:]
        gene = "".join(CODONS[RESIDUES.index(letter)] for letter in protein)
        self.protein = protein
        self.write_file("q.faa", f">q1 first <b> query\n{protein}\n")
        self.write_file("q.fna", f">n1 gene\n{gene[:200]}N{gene[201:]}\n")
        self.write_file(
            "s.faa",
            f">sp|P12345.2|AB_ECOLI one & all\n{protein[:20]}WWW{protein[20:70]}{protein[72:]}\n"
            f">s2 two\nMK{protein[5:22]}CC{protein[22:]}\n"
            f">gi|55|ref|NP_000001.1| three\n{protein[55:]}AAAA{protein[:30]}\n",
        )
        self.write_file(
            "s.fna",
            f">t1 plus\nAC{gene[:60]}TTTGGG{gene[60:99]}{gene[102:]}\n"
            f">t2 minus\n{reverse_complement(gene[:63] + 'CCC' + gene[63:230])}A\n",
        )
        self.write_file("taxa", "P12345.2 5\ns2 7\nNP_000001.1 5\n")
        self.make_database("prot", "s.faa", "-parse_seqids", "-taxid_map", "taxa")
        self.make_database("nucl", "s.fna", dbtype="nucl")

    def run_offline(self, *command: object) -> Result:
        """Runs BLAST+ without a network: it asks NCBI for any id that it cannot find locally."""
        return self.run_command("unshare", "--map-root-user", "--net", *command)

    def read_output(self, *arguments: object) -> str:
        return self.run_scatterblast(*arguments).stdout.decode()


class SameText(FormatTest):
    def test_text_and_xml2(self) -> None:
        for index, search in enumerate(SEARCHES):
            for output_format in (1 + index % 2, 4 - index % 2):
                with self.subTest(search=search, output_format=output_format):
                    self.assert_same_text(*search, "-outfmt", output_format)
        for search in BLASTP, BLASTN, SEARCHES[4]:
            self.assert_same_text(*search, "-outfmt", 16)
        self.assert_same_text(*BLASTP, "-html")
        self.assert_same_text(*BLASTN, "-html", "-outfmt", 3)

    def test_organisms(self) -> None:
        for name, content in samples.build_taxdb([5, 7]).items():
            self.write_file(name, content)
        self.assert_same_text(*BLASTP, "-outfmt", 18)

    def test_seq_aligns(self) -> None:
        """Reals are compared to 6 digits, since the last of their 15 depend on the math library."""
        patterns = {8: rb"(?<=\{ \d{6})\d*, 10, -\d+", 12: rb"(?<=\.\d{4})\d+"}
        patterns[9] = rb"(?s)\x09.(?=\x00\d)|(?<=\.\d{4})\d+"
        for search in SEARCHES[:3]:
            for output_format, pattern in patterns.items():
                expected, actual = (
                    re.sub(pattern, b"", run(*search, "-outfmt", output_format).stdout)
                    for run in (self.run_command, self.run_scatterblast)
                )
                self.assertEqual(expected, actual, (search, output_format))

    def test_file_per_query(self) -> None:
        self.write_file("q.faa", f">a\n{self.protein}\n>b\n{self.protein[:60]}\n")
        for output_format, extension in (13, "json"), (14, "xml"):
            names = ["out", f"out_1.{extension}", f"out_2.{extension}"]
            texts = []
            for run in self.run_command, self.run_scatterblast:
                run(*BLASTP, "-outfmt", output_format, "-out", "out")
                paths = [self.directory / name for name in names]
                texts.append([VERSION_SUFFIX.sub("", path.read_text()) for path in paths])
                for path in paths:
                    path.unlink()
            self.assertEqual(*texts)
        result = self.run_scatterblast(*BLASTP, "-outfmt", 13, status=1)
        self.assertIn(b"requires -out to name a regular file", result.stderr)

    def test_csv_header(self) -> None:
        columns = "delim=@ qseqid sacc evalue"
        self.assertEqual(
            self.read_output(*BLASTP, "-outfmt", f"20 {columns}"),
            "qseqid@sacc@evalue\n" + self.read_output(*BLASTP, "-outfmt", f"10 {columns}"),
        )


class TagCollector(html.parser.HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.tags: set[str] = set()
        self.text = ""

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self.tags.add(tag)

    def handle_data(self, data: str) -> None:
        self.text += data


class Escaping(FormatTest):
    def test_titles_stay_text(self) -> None:
        self.write_file("<i>.faa", f">{HOSTILE_TITLE}\n{self.protein}\n")
        search = ("blastp", "-query", "<i>.faa", "-subject", "<i>.faa")
        for options in (), ("-parse_deflines",), ("-parse_deflines", "-outfmt", 2):
            page = TagCollector()
            page.feed(self.read_output(*search, "-html", *options))
            self.assertEqual(page.tags, {"html", "head", "title", "body", "pre", "a", "b"})
            self.assertIn(HOSTILE_TITLE, page.text)
        root = ElementTree.fromstring(self.read_output(*search, "-outfmt", 16))
        self.assertEqual(root.findtext(".//{*}query-title"), HOSTILE_TITLE)
        annotation = self.read_output(*search, "-outfmt", 12, "-parse_deflines")
        ids = json.loads(annotation)["Seq_annot"]["data"]["align"][0]["segs"]["denseg"]["ids"]
        self.assertEqual(ids[0]["local"]["str"], HOSTILE_TITLE.split()[0])
        self.run_scatterblast(*search, "-outfmt", 11, "-out", "archive")
        self.assertEqual(
            self.read_output("blast_formatter", "-archive", "archive"), self.read_output(*search)
        )
        self.run_offline("blast_formatter", "-archive", "archive")


class Archives(FormatTest):
    def test_both_directions(self) -> None:
        for search in SEARCHES:
            with self.subTest(search=search):
                self.run_command(*search, "-outfmt", 11, "-out", "blast.asn")
                self.run_scatterblast(*search, "-outfmt", "11 qcovs qcovhsp", "-out", "own.asn")
                tables = {
                    run("blast_formatter", "-archive", name, "-outfmt", TABLE).stdout.replace(
                        b"\nSearch has CONVERGED!\n", b""
                    )
                    for run in (self.run_offline, self.run_scatterblast)
                    for name in ("blast.asn", "own.asn")
                }
                self.assertEqual(len(tables), 1, tables)
                self.assertTrue(tables.pop())
                for output_format in 0, 5, 15:
                    self.assertEqual(
                        self.read_output(
                            "blast_formatter", "-archive", "own.asn", "-outfmt", output_format
                        ),
                        self.read_output(*search, "-outfmt", output_format),
                    )

    def test_query_stored_as_id(self) -> None:
        self.write_file("self.faa", (self.directory / "s.faa").read_text().split(">s2")[0])
        search = ("blastp", "-query", "self.faa", "-db", "prot", "-parse_deflines")
        archive = self.run_command(*search, "-outfmt", 11).stdout
        self.assertIn(b"seq-loc-list", archive)
        actual = self.run_scatterblast(
            "blast_formatter", "-archive", "-", "-outfmt", TABLE, stdin=archive
        )
        self.assertEqual(actual.stdout, self.run_command(*search, "-outfmt", TABLE).stdout)

    def test_round_trip_of_random_options(self) -> None:
        generator = random.Random(16)
        choices = [
            ("-lcase_masking",),
            ("-parse_deflines",),
            ("-query_loc", "20-250"),
            ("-strand", "minus"),
            ("-searchsp", 12345678),
            ("-culling_limit", 2),
        ]
        records = samples.read_records("ests.fna")[:3]
        # The first id is repeated, and a range of each query is in lower case.
        queries = [(title, bases[:50].lower() + bases[50:]) for title, bases in records * 2]
        self.write_file("ests.fna", samples.format_fasta(queries))
        self.write_file("subjects.fna", samples.format_fasta(records))
        for program in ("blastn", "tblastx") * 3:
            options = [word for pair in generator.sample(choices, 3) for word in pair]
            search = (program, "-query", "ests.fna", "-subject", "subjects.fna", *options)
            archive = self.run_scatterblast(*search, "-outfmt", 11).stdout
            saved = b"\xef\xbb\xbf" + archive.replace(b"\n", b"\r\n").rstrip()
            actual = self.run_scatterblast("blast_formatter", "-archive", "-", stdin=saved).stdout
            self.assertEqual(actual.decode(), self.read_output(*search), search)

    def test_errors_name_the_cause(self) -> None:
        archive = self.read_output(*BLASTP, "-outfmt", 11)
        cases = [
            (archive[: len(archive) // 2], 1, r"bad:\d+: unexpected end of file"),
            (self.protein, 1, "bad:1: expected 'Blast4-archive ::='"),
            ("", 1, "bad has no archive"),
            (archive.replace('str "s2"', 'str "s9"'), 2, "s9 is not in the database prot"),
            (archive.replace("length 90", "length 50"), 1, r"bad:\d+: the alignment does not fit"),
        ]
        for text, status, message in cases:
            self.write_file("bad", text)
            result = self.run_scatterblast("blast_formatter", "-archive", "bad", status=status)
            self.assertRegex(result.stderr.decode(), message)
        path = self.write_file("good", archive)
        self.run_scatterblast("blast_formatter", "-archive", path, "-out", path, status=1)
        self.assertEqual(path.read_text(), archive)

    @requires_mpi
    def test_layout_does_not_change_output(self) -> None:
        self.write_first_records("ests.fna", 12)
        search = (
            "blastn",
            "-query",
            "first.ests.fna",
            "-subject",
            DATA / "ests.fna",
            "-out",
            "out",
        )
        for output_format, name in (3, "out"), (11, "out"), (14, "out_12.xml"):
            self.run_scatterblast(*search, "-outfmt", output_format, "-num_threads", 1)
            expected = (self.directory / name).read_bytes()
            (self.directory / name).unlink()
            layout = ("-groups", 2, "-writer", "parallel", "-resume")
            self.run_scatterblast(*search, "-outfmt", output_format, *layout, ranks=2)
            self.assertEqual((self.directory / name).read_bytes(), expected)


class Strategies(FormatTest):
    def test_both_directions(self) -> None:
        self.write_file("lower.faa", f">q\n{self.protein[:30].lower()}{self.protein[30:]}\n")
        masked = ("blastp", "-query", "lower.faa", "-db", "prot", "-lcase_masking")
        for search in *SEARCHES, (*masked, "-matrix", "PAM70"):
            with self.subTest(search=search):
                imported_by_blast = set()
                for exporter in self.run_command, self.run_scatterblast:
                    export = ("-outfmt", 6, "-export_search_strategy", "strategy")
                    expected = exporter(*search, *export).stdout
                    self.assertTrue(expected)
                    command = (search[0], "-import_search_strategy", "strategy", "-outfmt", 6)
                    self.assertEqual(self.run_scatterblast(*command).stdout, expected)
                    imported_by_blast.add(self.run_offline(*command).stdout)
                self.assertEqual(len(imported_by_blast), 1, imported_by_blast)

    def test_gi_list_is_stored_by_value(self) -> None:
        gis = self.directory / "gis"
        for exporter in self.run_command, self.run_scatterblast:
            gis.write_text("55\n")
            export = ("-gilist", gis, "-outfmt", 6, "-export_search_strategy", "strategy")
            expected = exporter(*BLASTP, *export).stdout.decode()
            gis.unlink()
            command = ("blastp", "-import_search_strategy", "strategy", "-outfmt", 6)
            self.assertEqual(self.read_output(*command), expected)

    def test_piped_query_overrides_and_errors(self) -> None:
        search = ("blastp", "-db", "prot", "-outfmt", 6, "-export_search_strategy")
        expected = self.run_scatterblast(*search, "strategy", stdin=self.protein.encode()).stdout
        command = ("-import_search_strategy", "strategy", "-outfmt", 6)
        self.assertEqual(self.run_scatterblast("blastp", *command).stdout, expected)
        self.assertEqual(self.read_output("blastp", *command, "-evalue", 1e-150), "")
        result = self.run_scatterblast("blastn", *command, status=1)
        self.assertIn(b"is for blastp, not blastn", result.stderr)
        strategy = (self.directory / "strategy").read_text()
        self.write_file("strategy", strategy.replace("MatrixName", "EntrezQuery"))
        result = self.run_scatterblast("blastp", *command, status=1)
        self.assertIn(b"EntrezQuery is not supported", result.stderr)
        self.run_scatterblast(*search, "q.faa", "-query", "q.faa", status=1)
