"""Concatenated gzip, wrapped FASTQ, hyphens, ambiguity codes, ids and titles."""

import gzip
import re
from random import Random

from harness import ProgramTest
from samples import format_fasta, format_numbered_fasta, wrap_letters
from sequence_generators import (
    AMINO_ACIDS,
    BASES,
    back_translate,
    generate_dna,
    generate_protein,
    mutate,
)


class InputTest(ProgramTest):
    def setUp(self) -> None:
        super().setUp()
        self.random = Random(1)

    def assert_matches_blast(self, *arguments: object) -> None:
        expected = self.run_command(*arguments).stdout.decode()
        self.assertTrue(expected)
        self.assertEqual(self.run_scatterblast(*arguments).stdout.decode(), expected, arguments)

    def make_databases(self, source: str, dbtype: str, *options: str) -> None:
        """Builds `expected` with BLAST+ and `actual` with scatterblast."""
        command = ["makeblastdb", "-in", source, "-dbtype", dbtype, *options]
        self.run_command(*command, "-out", "expected", "-blastdb_version", 4)
        self.run_scatterblast(*command, "-out", "actual")

    def assert_databases_match(self, *arguments: object, names: tuple[str, ...]) -> None:
        expected = self.run_command(*arguments, "-db", "expected").stdout.decode()
        self.assertTrue(expected)
        for name in names:
            actual = self.run_scatterblast(*arguments, "-db", name).stdout.decode()
            self.assertEqual(actual, expected, (arguments, name))


class GzipTest(InputTest):
    def setUp(self) -> None:
        super().setUp()
        self.first, self.second = (
            format_fasta([(name, generate_protein(self.random, 80))]).encode() for name in "ab"
        )
        self.write_file("plain", self.first + self.second)
        self.run_scatterblast(
            "makeblastdb", "-in", "plain", "-dbtype", "prot", "-parse_seqids", "-out", "db"
        )

    def test_every_reader_rejects_data_after_a_member(self) -> None:
        for name, compressed, trailer in (
            ("f.gz", self.first, self.second),
            ("padded.gz", self.first, bytes(70000) + self.second),
            ("magic.gz", self.first, b"\x1f"),
            ("ids.gz", b"a\n", b"b\n"),
        ):
            self.write_file(name, gzip.compress(compressed) + trailer)
        for command, status in (
            ("blastp -query f.gz -db db", 1),
            ("blastp -query padded.gz -db db", 1),
            ("blastp -query magic.gz -db db", 1),
            ("blastp -query plain -subject f.gz", 1),
            ("blastp -query plain -db f.gz", 2),
            ("makeblastdb -in f.gz -dbtype prot -out new", 1),
            ("blastp -query plain -db db -seqidlist ids.gz", 1),
            ("blastdbcmd -db db -entry_batch ids.gz", 1),
            ("psiblast -in_msa f.gz -db db", 1),
            ("psiblast -in_pssm f.gz -db db", 1),
        ):
            with self.subTest(command):
                stderr = self.run_scatterblast(*command.split(), status=status).stderr
                self.assertRegex(stderr, rb"\.gz:\d+: the gzip data is followed by data")

    def test_members_may_be_padded(self) -> None:
        search = ("blastp", "-query", "-", "-db", "db", "-outfmt", 6)
        expected = self.run_scatterblast(*search, stdin=self.first + self.second).stdout
        first, second = gzip.compress(self.first), gzip.compress(self.second)
        # The last size splits the second member's magic number between two input buffers.
        for padding in (b"\n", bytes(512), bytes(65535 - len(first))):
            actual = self.run_scatterblast(*search, stdin=first + padding + second + padding).stdout
            self.assertEqual(actual, expected)


class FastqTest(InputTest):
    def test_qualities_may_wrap_independently_of_bases(self) -> None:
        reads = [generate_dna(self.random, 60) for _ in range(3)]
        self.write_file("reads.fa", format_numbered_fasta("r", reads))
        search = ("blastn", "-subject", "reads.fa", "-outfmt", "6 sseqid length", "-query")
        expected = self.run_scatterblast(*search, "reads.fa").stdout
        for width in (1, 7, 10, 30, 59):
            qualities = "\n".join(wrap_letters("".join(c * 10 for c in "I@A+>#"), width))
            self.write_file("reads.fq", "".join(f"@r\n{read}\n+\n{qualities}\n" for read in reads))
            self.assertEqual(self.run_scatterblast(*search, "reads.fq").stdout, expected, width)

    def test_missing_qualities_do_not_consume_the_next_record(self) -> None:
        self.write_file("s.fa", format_fasta([("s", generate_dna(self.random, 60))]))
        next_record = "@b\nACGTACGT\n+\nIIIIIIII\n"
        for count in (58, 41, 30):  # 58 lacks the size of the next header, 41 of the next record
            self.write_file(
                "q.fq", f"@a\n{generate_dna(self.random, 60)}\n+\n{'I' * count}\n{next_record}"
            )
            stderr = self.run_scatterblast(
                "blastn", "-query", "q.fq", "-subject", "s.fa", status=1
            ).stderr
            self.assertIn(f"q.fq:4: the FASTQ record has 60 letters but {count} ", stderr.decode())


class LettersTest(InputTest):
    def test_hyphens_keep_their_positions_in_a_database(self) -> None:
        protein = generate_protein(self.random, 150)
        gene = back_translate(self.random, protein)
        self.write_file("prot", format_fasta([("q", protein)]))
        self.write_file("nucl", format_fasta([("q", gene)]))
        for dbtype, letters, searches in (
            ("nucl", gene, {"blastn": "nucl", "tblastn": "prot", "tblastx": "nucl"}),
            ("prot", protein, {"blastp": "prot", "blastx": "nucl"}),
        ):
            gapped = [
                "-" * 9 + letters + "--",
                letters[:60] + "---" + letters[60:],
                letters[:90] + "-" * 60 + letters[90:],
            ]
            self.write_file("gapped", format_numbered_fasta("s", gapped))
            self.make_databases("gapped", dbtype)
            dump = ("blastdbcmd", "-dbtype", dbtype, "-entry", "all")
            self.assert_databases_match(*dump, names=("actual",))
            for program, query in searches.items():
                search = (program, "-query", query, "-evalue", "1e-20", "-outfmt")
                columns = "6 sseqid qstart qend sstart send slen score evalue"
                self.assert_databases_match(*search, columns, names=("actual", "gapped"))
                self.assert_matches_blast(*search, columns, "-subject", "gapped")

    def test_ambiguity_codes_are_packed_as_in_blast(self) -> None:
        genes = [generate_dna(self.random, 150 + index) for index in range(40)]
        self.write_file("q", format_numbered_fasta("q", genes))
        subjects = [
            "".join(
                self.random.choice("NNNRYKMSWBDHV") if self.random.random() < 0.12 else base
                for base in gene
            )
            for gene in genes
        ]
        self.write_file("s", format_numbered_fasta("s", subjects))
        self.make_databases("s", "nucl")
        search = ("blastn", "-query", "q", "-outfmt", "6 sseqid sstart send score")
        self.assert_databases_match(*search, names=("actual", "s"))
        self.assert_matches_blast(*search, "-subject", "s")
        self.assert_matches_blast(*search, "-subject", "s", "-subject_loc", "11-140")

    def test_empty_subjects_are_counted(self) -> None:
        for program, alphabet in (("blastn", BASES), ("tblastx", BASES), ("blastp", AMINO_ACIDS)):
            letters = "".join(self.random.choices(alphabet, k=150))
            homolog = mutate(self.random, letters, alphabet, 0.03)
            self.write_file("q", format_fasta([("q", letters)]))
            self.write_file("s", f">a\n>b\n{letters}\n>c\n>d\n{homolog}\n>e\n")
            search = (program, "-query", "q", "-subject", "s", "-evalue", "1e-20", "-outfmt")
            self.assert_matches_blast(*search, "6 sseqid evalue")
            self.assertIn(b">Subject_4<", self.run_scatterblast(*search, 5).stdout)


class DeflineTest(InputTest):
    def write_titles(self, *titles: str) -> None:
        self.write_file(
            "f", format_fasta([(title, generate_dna(self.random, 50)) for title in titles])
        )

    def assert_headings_match(self, *arguments: object) -> None:
        """Compares the lines of format 0 that contain IDs and titles."""
        pattern = re.compile(rb"^>.*|^.* \d+\.\d +\de-\d+", re.MULTILINE)
        search = ("blastn", "-query", "f", *arguments)
        expected = pattern.findall(self.run_command(*search).stdout)
        self.assertEqual(
            pattern.findall(self.run_scatterblast(*search).stdout), expected, arguments
        )

    def test_ids_without_a_type_prefix(self) -> None:
        ids = "abc|def ab|12 abc|012 a|b abcd|e ab| 1ABC|A 2ABC-B 3ABC_1|Chain 4ABC| 1ABCD|x"
        self.write_titles(*(f"{word} title" for word in ids.split()))
        self.make_databases("f", "nucl", "-parse_seqids")
        search = ("blastn", "-query", "f", "-outfmt", "6 qseqid qaccver sseqid sacc saccver")
        self.assert_databases_match(*search, names=("actual",))
        self.assert_matches_blast(*search, "-subject", "f", "-parse_deflines")
        lookup = ("blastdbcmd", "-entry", "gnl|abc|def,gnl|ab|12", "-outfmt", "%i %s")
        self.assert_databases_match(*lookup, names=("actual",))

    def test_whitespace_and_angle_brackets_in_titles(self) -> None:
        titles = ["a x >b y", "c   three  spaces", "d\ttabs\there", "e x > y", "f", "g >h"]
        search = ("blastn", "-query", "f", "-outfmt", "6 sseqid sallseqid stitle salltitles")
        for parses in (False, True):
            self.write_titles(*titles, *([] if parses else ["  i leading", "\tj tab"]))
            self.make_databases("f", "nucl", *(["-parse_seqids"] if parses else []))
            self.assert_databases_match(*search, names=("actual",) if parses else ("actual", "f"))
            dump = ("blastdbcmd", "-entry", "all", "-outfmt", "%t")
            self.assert_databases_match(*dump, names=("actual",))
            self.assert_headings_match("-db", "actual")
            self.assert_headings_match("-subject", "f", *(["-parse_deflines"] if parses else []))

    def test_untitled_nucleotide_subjects_are_named_by_number(self) -> None:
        self.write_titles("a", "", "")
        self.make_databases("f", "nucl")
        search = ("blastn", "-query", "f", "-outfmt", "6 sseqid sacc saccver")
        self.assert_databases_match(*search, names=("actual", "f"))
        self.assert_matches_blast(*search, "-subject", "f")

    def test_origin_tags_in_format_0(self) -> None:
        tags = "TPA:,tpa:,MAG,MAG TPA_asm:,TPA: TSA:,TSA: TPA:,UNVERIFIED_ORG:,PREDICTED:"
        self.write_titles(*(f"s{index} {tag} gene" for index, tag in enumerate(tags.split(","))))
        self.make_databases("f", "nucl", "-parse_seqids")
        self.assert_headings_match("-db", "actual")
        self.assert_headings_match("-subject", "f", "-parse_deflines")

    def test_a_taxid_map_may_match_nothing(self) -> None:
        self.write_titles("a", "b")
        self.write_file("map", "absent 562\n")
        options = ("-dbtype", "nucl", "-parse_seqids", "-taxid_map", "map")
        self.assertIn(
            b"warning: no sequence",
            self.run_scatterblast("makeblastdb", "-in", "f", *options).stderr,
        )
        dump = self.run_scatterblast("blastdbcmd", "-db", "f", "-entry", "all", "-outfmt", "%a %T")
        self.assertEqual(dump.stdout, b"a 0\nb 0\n")
