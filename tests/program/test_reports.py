"""Each format matches BLAST+'s text, is readable by other programs, and is layout-independent."""

import csv
import io
import json
import xml.etree.ElementTree as ElementTree

import samples
from harness import DATA
from reports import ReportTest
from sequence_generators import reverse_complement

QUERY = "MKRISTTITTQITIAGNGAGWHCYDEFLVP" + "Q" * 18 + "NMRVLKFGGTSVANAERFLRVADILESNARQGQVATVLSAP"
SUBJECT = "MKRLSTSITEQVTLAGDGSGWYCYDKFIVP" + "Q" * 21 + "NMKILKYGGSSLASPDRIKQVADIIKSYKENGNVVIVVSAM"
LONG = "a title that goes on-and-on, well past the width of a line , so that it wraps ( twice ). "
NAMED_QUERIES = f""">gi|77|ref|XP_01.1| <odd> & "quoted" {LONG} {"a" * 90}\n{QUERY}\n>\nWWCW\n"""
NAMED_SUBJECTS = f""">sp|P12345|NAME_ECOLI {LONG}{LONG}end.
{SUBJECT}{"W" * 90}{SUBJECT[55:]}
>gi|123|ref|NP_000001.2| TPA: <b> & "q" 'a' \\ [Homo sapiens]
{SUBJECT[:70]}{SUBJECT[73:]}
>s3
{SUBJECT[54:]}
>gnl|mydb|77 general;
{SUBJECT[:28]}
"""

# Debian's Biopython and BioPerl print: query, subject, start in the query, identities.
BIOPYTHON = """
import sys
from Bio import SearchIO
options = {"comments": sys.argv[2] == "7"} if sys.argv[2] != "5" else {}
for result in SearchIO.parse(sys.argv[1], "blast-tab" if options else "blast-xml", **options):
    for hsp in result.hsps:
        same = round(hsp.ident_pct * hsp.aln_span / 100) if options else hsp.ident_num
        print(hsp.query_id, hsp.hit_id, hsp.query_start + 1, same, sep="\t")
"""
BIOPERL = """
use Bio::SearchIO;
my $in = Bio::SearchIO->new(-file => $ARGV[0], -format => "blast");
while (my $result = $in->next_result) {
    for my $hit ($result->hits) {
        print join("\t", $result->query_name, $hit->name, $_->start, $_->num_identical), "\n"
            for $hit->hsps;
    }
}
"""


class SameText(ReportTest):
    def test_real_searches(self) -> None:
        self.make_database("db", DATA / "swissprot.faa", "-parse_seqids")
        for program, queries in (("blastp", "proteins.faa"), ("blastx", "ests.fna")):
            search = [
                program,
                "-query",
                self.write_first_records(queries, 8),
                "-db",
                "db",
                "-evalue",
                1e-10,
            ]
            for outfmt in self.list_formats(program):
                self.assert_same_text(*search, "-outfmt", outfmt)

    def test_ids_and_titles(self) -> None:
        self.write_file("q.faa", NAMED_QUERIES)
        self.make_database(
            "plain", self.write_file("s.faa", NAMED_SUBJECTS), "-title", LONG + "end"
        )
        self.make_database("parsed", "s.faa", "-parse_seqids", "-taxid", 9606)
        for target in (["-db", "plain"], ["-db", "parsed"], ["-subject", "s.faa"]):
            for outfmt in self.list_formats("blastp"):
                self.assert_same_text("blastp", "-query", "q.faa", *target, "-outfmt", outfmt)
        first = self.write_file("first.faa", NAMED_QUERIES.split(">\n")[0])
        for outfmt in self.list_formats("blastp"):
            search = ["blastp", "-query", first, "-db", "parsed", "-parse_deflines", "-seg", "yes"]
            self.assert_same_text(*search, "-outfmt", outfmt)

    def test_choice_of_columns(self) -> None:
        search = ["blastp", "-query", self.write_file("q.faa", NAMED_QUERIES)]
        search += ["-subject", self.write_file("s.faa", NAMED_SUBJECTS)]
        for outfmt in ("10", "6 delim=@@ qlen std", "6 none", "7 qlen qlen std -pident unknown"):
            self.assert_same_text(*search, "-outfmt", outfmt)

    def test_pairwise_options(self) -> None:
        self.make_database("db", DATA / "swissprot.faa")
        search = [
            "blastx",
            "-query",
            self.write_first_records("ests.fna", 8),
            "-db",
            "db",
            "-evalue",
            1e-10,
        ]
        for order in range(1, 5):
            self.assert_same_text(*search, "-sorthits", order)
            self.assert_same_text(*search, "-sorthsps", order, "-line_length", 5 + 20 * order)
        self.assert_same_text(*search, "-num_descriptions", 0, "-num_alignments", 2)
        self.assert_same_text(*search, "-num_descriptions", 3, "-num_alignments", 0)
        self.assert_same_text(*search, "-ungapped", "-comp_based_stats", 0)

    def test_locations(self) -> None:
        columns = "6 std qlen slen frames qcovs qcovhsp"
        for outfmt in (0, 5, 15, columns):
            search = [
                "-query",
                self.write_first_records("ests.fna", 8),
                "-subject",
                DATA / "swissprot.faa",
            ]
            self.assert_same_text(
                "blastx", *search, "-query_loc", "21-250", "-evalue", 1e-10, "-outfmt", outfmt
            )
            search = [
                "-query",
                self.write_first_records("swissprot.faa", 40),
                "-subject",
                DATA / "ests.fna",
            ]
            search += ["-seg", "no"]
            self.assert_same_text(
                "tblastn", *search, "-subject_loc", "20-240", "-evalue", 1e-10, "-outfmt", outfmt
            )

    def test_names_of_taxa(self) -> None:
        for name, content in samples.build_taxdb([562, 9606]).items():
            self.write_file(name, content)
        self.write_file("map", "a 9606\nb 562\nc 9606\n")
        self.write_file("s.faa", f">a one\1b two\1c three\n{SUBJECT}\n>d\n{SUBJECT[20:]}\n")
        self.make_database("db", "s.faa", "-parse_seqids", "-taxid_map", "map")
        search = ["blastp", "-query", self.write_file("q.faa", f">q\n{QUERY}\n"), "-db", "db"]
        for outfmt in self.list_formats("blastp"):
            self.assert_same_text(*search, "-outfmt", outfmt)
        self.assertIn(
            b"common 562;common 9606",
            self.run_scatterblast(*search, "-outfmt", "6 scomnames").stdout,
        )


class Nucleotides(ReportTest):
    """Subjects are mutated copies of the queries: on either strand, with gaps, and split."""

    def setUp(self) -> None:
        super().setUp()
        queries = self.write_first_records("ests.fna", 6)
        subjects = ""
        for number, (_, bases) in enumerate(samples.read_records("ests.fna")[:6]):
            copy = f"{bases[10:90]}{bases[93:170]}GN{bases[170:230]}TT{bases[232:300]}"
            other_strand = reverse_complement(copy)
            subjects += f">s{number} forward\n{copy}\n"
            subjects += f">r{number}\n{other_strand[:150]}{'AC' * 100}{other_strand[120:]}\n"
        self.make_database("db", self.write_file("s.fna", subjects), dbtype="nucl")
        self.search = ["blastn", "-query", queries, "-evalue", 1e-10]

    def test_every_format(self) -> None:
        for target in (["-db", "db"], ["-subject", "s.fna", "-task", "blastn", "-parse_deflines"]):
            for outfmt in (0, 5, self.list_formats("blastn")[-1], 17, "17 SQ", "17 SR SQ"):
                self.assert_same_text(*self.search, *target, "-outfmt", outfmt)
        self.assert_same_text(*self.search, "-db", "db", "-outfmt", 15, "-dust", "21 64 1")

    def test_filters(self) -> None:
        for option in ("-perc_identity=98", "-culling_limit=1", "-best_hit_overhang=0.1"):
            self.assert_same_text(*self.search, "-db", "db", "-outfmt", 6, option)
        abricate = ["-task", "blastn", "-dust", "no", "-perc_identity", 99.5, "-culling_limit", 1]
        self.assert_same_text(*self.search, "-db", "db", "-outfmt", 7, *abricate)

    def test_samtools_reads_sam_from_any_layout(self) -> None:
        search = [*self.search, "-db", "db", "-outfmt"]
        rows = self.run_scatterblast(*search, 6).stdout.count(b"\n")
        for outfmt in ("17", "17 SR SQ"):
            layout = ["-fragments", 1, "-groups", 2, "-writer", "parallel"]
            self.run_scatterblast(*search, outfmt, *layout, "-out", "hits.sam", ranks=2)
            self.assertEqual([path.name for path in self.directory.glob("hits*")], ["hits.sam"])
            written = (self.directory / "hits.sam").read_bytes()
            self.assertEqual(written, self.run_scatterblast(*search, outfmt).stdout)
            result = self.run_command("samtools", "view", "-c", "hits.sam")
            self.assertEqual((int(result.stdout), result.stderr), (rows, b""))


class Readers(ReportTest):
    def test_libraries_read_the_same_hits(self) -> None:
        search = ["blastp", "-query", self.write_first_records("proteins.faa", 8)]
        search += ["-db", DATA / "swissprot.faa", "-out", "report", "-outfmt"]
        self.run_scatterblast(*search, "6 qaccver saccver qstart nident")
        expected = (self.directory / "report").read_bytes()
        self.assertGreater(expected.count(b"\n"), 50)
        for outfmt in (5, 6, 7):
            self.run_scatterblast(*search, outfmt)
            result = self.run_command(
                "/usr/bin/python3", "-W", "ignore", "-c", BIOPYTHON, "report", outfmt
            )
            self.assertEqual(result.stdout, expected)
        self.run_scatterblast(*search, 0)
        result = self.run_command("perl", "-e", BIOPERL, "report")
        self.assertEqual(sorted(result.stdout.splitlines()), sorted(expected.splitlines()))

    def test_special_characters_are_escaped(self) -> None:
        name, title = '<é>&"a",b', '<é>&"a",b \\ \x02 ]]> caf'
        self.write_file("s.faa", f">{title}".encode() + b"\xe9\n" + SUBJECT.encode())
        self.write_file("q.faa", f">{name}\tmore\n{QUERY}\n")
        search = ["blastp", "-query", "q.faa", "-db", "s.faa", "-max_hsps", 1, "-outfmt"]
        expected_title = title.replace("\x02", " ") + "é"
        tree = ElementTree.fromstring(self.run_scatterblast(*search, 5).stdout)
        self.assertEqual(tree.findtext(".//Hit_def"), expected_title)
        self.assertEqual(tree.findtext(".//Iteration_query-def"), name)
        report = json.loads(self.run_scatterblast(*search, 15).stdout)["BlastOutput2"][0]["report"]
        self.assertEqual(
            report["results"]["search"]["hits"][0]["description"][0]["title"], expected_title
        )
        table = self.run_scatterblast(*search, "10 qseqid sseqid qlen").stdout.decode()
        self.assertEqual(list(csv.reader(io.StringIO(table))), [[name, name, str(len(QUERY))]])

    def test_documents_without_queries_are_well_formed(self) -> None:
        search = ["blastp", "-db", DATA / "proteins.faa", "-outfmt"]
        self.assertEqual(
            json.loads(self.run_scatterblast(*search, 15).stdout), {"BlastOutput2": []}
        )
        tree = ElementTree.fromstring(self.run_scatterblast(*search, 5).stdout)
        self.assertEqual(tree.findall(".//Iteration"), [])

    def test_layouts_give_identical_output(self) -> None:
        search = ["blastx", "-query", DATA / "ests.fna", "-db", DATA / "swissprot.faa"]
        for outfmt, writer in ((0, "parallel"), (5, "single"), (15, "parallel")):
            options = [*search, "-culling_limit", 2, "-outfmt", outfmt]
            layout = ["-fragments", 2, "-groups", 2, "-writer", writer, "-out", "distributed"]
            self.run_scatterblast(*options, *layout, ranks=4)
            self.assertEqual(
                (self.directory / "distributed").read_bytes(),
                self.run_scatterblast(*options).stdout,
            )
