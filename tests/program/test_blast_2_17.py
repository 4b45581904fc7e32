"""The searches whose rows changed between BLAST+ 2.12 and 2.17 give the rows recorded from 2.17."""

import shlex

import samples
from harness import DATA, ProgramTest

RECORDED = DATA / "blast-2.17-searches"
COMMANDS = {
    "blastn_short": "blastn -task blastn-short -query primers.fna -db nucl -outfmt 6",
    "blastp_coverage_order": "blastp -query proteins.faa -db prot -qcov_hsp_perc 60 -max_hsps 1"
    " -evalue 1e-5 -outfmt 6",
    "blastp_pam250": "blastp -query proteins.faa -db prot -matrix PAM250 -evalue 1e-10 -outfmt 6",
    "blastx_coverage": "blastx -query ests.fna -db prot -evalue 1e-5"
    " -outfmt '6 std qcovhsp qcovs qframe sframe sstrand'",
    "blastx_coverage_filter": "blastx -query ests.fna -db prot -evalue 1e-5 -qcov_hsp_perc 50"
    " -outfmt 6",
    "mt_mode_2": "blastp -query proteins.faa -db prot -evalue 1e-50 -mt_mode 2 -num_threads 2"
    " -outfmt 6",
    "tblastn_strand": "tblastn -query swissprot.faa -db nucl -evalue 1e-10"
    " -outfmt '6 std sstrand qframe sframe'",
    "tblastx_strand": "tblastx -query ests.fna -db nucl -evalue 1e-30 -max_hsps 1"
    " -outfmt '6 qseqid sseqid sstrand'",
}


class RecordedSearches(ProgramTest):
    def setUp(self) -> None:
        super().setUp()
        for path in (*DATA.glob("*.f[an]a"), RECORDED / "primers.fna"):
            (self.directory / path.name).symlink_to(path)
        for source, dbtype, *options in (
            ("swissprot.faa", "prot", "-parse_seqids"),
            ("ests.fna", "nucl"),
        ):
            self.run_scatterblast(
                "makeblastdb", "-in", source, "-dbtype", dbtype, "-out", dbtype, *options
            )

    def search_rows(self, command: str) -> list[str]:
        return self.run_scatterblast(*shlex.split(command)).stdout.decode().splitlines()

    def test_rows_and_their_order(self) -> None:
        for name, command in COMMANDS.items():
            with self.subTest(name):
                expected = (RECORDED / f"{name}.txt").read_text().splitlines()
                actual = self.search_rows(command)
                # Under a strict -evalue, BLAST+ drops a few hits by their preliminary score.
                self.assertLessEqual(len(actual), 1.02 * len(expected))
                self.assertEqual([row for row in actual if row in expected], expected)

    def test_near_identical_subjects_are_not_masked(self) -> None:
        expected = (RECORDED / "blastp_near_identical.txt").read_text().splitlines()
        names = {row.split()[0] for row in expected}
        queries = [record for record in samples.read_records("swissprot.faa") if record[0] in names]
        self.write_file("q.faa", samples.format_fasta(queries))
        actual = self.search_rows("blastp -query q.faa -db prot -evalue 1e-30 -outfmt 6")
        self.assertEqual([row for row in actual if row in expected], expected)

    def test_default_thresholds_of_long_words(self) -> None:
        for options, threshold in (
            ("-word_size 5", "19.3"),
            ("-word_size 6 -matrix PAM70", "21"),
            ("-word_size 7", "20.25"),
            ("-word_size 7 -threshold 25", "25"),
            ("-task blastp-fast", "20"),
            ("-task blastp-fast -word_size 6", "21"),
        ):
            lines = self.search_rows(f"blastp -query peptides.faa -subject peptides.faa {options}")
            self.assertIn(f"Neighboring words threshold: {threshold}", lines, options)
