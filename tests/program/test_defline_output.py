"""Titles with whitespace or " >" in blastdbcmd's FASTA, and tabs in parsed query titles."""

from random import Random

from harness import ProgramTest
from samples import format_fasta
from sequence_generators import generate_dna

TITLES = [
    "a1 one >b1 two",
    "gi|1|ref|NM_000001.1| one [x] >gi|2|ref|NM_000002.1| two [y].",
    "NM_000003.1 one >NM_000004.1 two >lcl|x y >other three",
    "NM_000005.1 x > y >",
    "gi|6|ref|NM_000006.1| one.\1gi|7|ref|NM_000007.1| two.\1ref|NM_000008.1| three.",
    "a2   TPA: spaces",
    "a3\ttab\tmore",
]


class DeflineOutputTest(ProgramTest):
    def write_titles(self, *titles: str) -> None:
        random = Random(1)
        self.write_file("f", format_fasta([(title, generate_dna(random, 50)) for title in titles]))

    def test_blastdbcmd_prints_titles_as_blast_does(self) -> None:
        for parsing, more_titles in ((["-parse_seqids"], []), ([], ["  a4 leading", ""])):
            self.write_titles(*TITLES, *more_titles)
            self.run_scatterblast(
                "makeblastdb", "-in", "f", "-dbtype", "nucl", "-out", "db", *parsing
            )
            for options in ("", "-ctrl_a", "-long_seqids", "-long_seqids -ctrl_a"):
                command = ("blastdbcmd", "-db", "db", "-entry", "all", *options.split())
                expected = self.run_command(*command).stdout.decode()
                self.assertEqual(
                    self.run_scatterblast(*command).stdout.decode(), expected, (parsing, options)
                )

    def test_a_tab_after_a_parsed_query_id_does_not_end_the_title(self) -> None:
        self.write_titles("id\tfirst\tsecond")
        report = self.run_scatterblast(
            "blastn", "-query", "f", "-subject", "f", "-parse_deflines"
        ).stdout
        self.assertIn(b"\nQuery= id first\n", report)
