"""psiblast's included alignments, query masks and PSSM query ids against BLAST+'s."""

import re

from cluster import QUERIES, read_record_texts
from reports import VERSION_SUFFIX
from support import psiblast_results
from test_psiblast import BLAST_MESSAGE, LONG_KAPPA, PsiBlastTest

QUERY_IDS = """contig7 123 lcl|P12345 gi|12 gi|12|ref|NP_000001.2| NP_000001.2 P12345.2
    sp|P12345|AB_HUMAN sp|P12345| tr|A0A123|A0A123_X gb|AAA12345.1|LOCUS gnl|db|tag gnl|db|77
    gnl|db|x|gb|AAA12345.1| pdb|1ABC|A pdb|1ABC|AB 1ABC pat|US|123|4 bbs|12 pir||A123""".split()
RESIDUES = "MKVLAAGIVGLPNVGKSTLFNALTKAGIEAANYPFCTIEPNTGVVPMPDPRLDQLAEIVKPQRILPTT"


class IncludedAlignments(PsiBlastTest):
    def test_first_iteration_reports_only_pairs_that_blast_reports(self) -> None:
        """An extra pair below -inclusion_ethresh changes the profile of every later iteration."""
        search = ("psiblast", "-query", QUERIES, "-db", "db/sp", "-outfmt", 7)
        expected, actual = (
            psiblast_results.collect_pairs(
                psiblast_results.parse_iterations(run(*search).stdout.decode())
            )
            for run in (self.run_command, self.run_scatterblast)
        )
        self.assertGreater(len(expected), 200)
        self.assertEqual(actual - expected, set())

    def test_pairs_of_three_iterations_meet_the_thresholds_at_any_evalue(self) -> None:
        search = ("psiblast", "-query", QUERIES, "-db", "db/sp", "-num_iterations", 3, "-outfmt", 7)
        expected, actual = (
            psiblast_results.collect_pairs(
                psiblast_results.parse_iterations(run(*search).stdout.decode())
            )
            for run in (self.run_command, self.run_scatterblast)
        )
        self.assertGreater(len(expected), 200)
        self.assertGreaterEqual(
            100 * len(actual & expected), psiblast_results.MIN_FOUND_PERCENT * len(expected)
        )
        self.assertLessEqual(
            100 * len(actual - expected), psiblast_results.MAX_EXTRA_PERCENT * len(expected)
        )


class QueryMasks(PsiBlastTest):
    def test_seg_masks_grow_between_iterations_and_are_not_reported(self) -> None:
        """SEG finds a further range in this query once its first ranges are X."""
        self.write_file(
            "query.faa", next(r for r in read_record_texts(QUERIES) if r.startswith(">D0F0C7"))
        )
        search = ("psiblast", "-query", "query.faa", "-db", "db/sp", "-evalue", "1e-6")
        for options in "-outfmt 0", "-outfmt 5", "-outfmt 15", "-outfmt 0 -soft_masking true":
            with self.subTest(options):
                arguments = (*search, "-seg", "yes", "-num_iterations", 3, *options.split())
                reports = (
                    run(*arguments).stdout.decode()
                    for run in (self.run_command, self.run_scatterblast)
                )
                expected, actual = (
                    LONG_KAPPA.sub(r"\1", BLAST_MESSAGE.sub("", VERSION_SUFFIX.sub("", report)))
                    for report in reports
                )
                self.assertGreater(len(expected), 5000)
                self.assertEqual(actual.split("\n"), expected.split("\n"))


class PssmQueryId(PsiBlastTest):
    def test_parsed_id_is_written_and_read_as_in_blast(self) -> None:
        self.write_file("subject.faa", f">subject\n{RESIDUES}\n")
        common = ("psiblast", "-subject", "subject.faa", "-parse_deflines", "-outfmt")
        columns = "6 qseqid qacc qaccver qgi"
        for defline in [*(f'{word} a "title"' for word in QUERY_IDS), "untitled", ""]:
            with self.subTest(defline):
                self.write_file("query.faa", f">{defline}\n{RESIDUES}\n")
                results = []
                for run in self.run_command, self.run_scatterblast:
                    run(*common, 6, "-query", "query.faa", "-num_iterations", 2, "-out_pssm", "out")
                    pssm = (self.directory / "out").read_text()
                    (query,) = re.findall(r"query seq {.*?inst {", pssm, re.DOTALL)
                    results.append((query, run(*common, columns, "-in_pssm", "out").stdout))
                self.assertEqual(results[1], results[0])
