"""The commands of real pipelines, run through blast-names/, give BLAST+'s output and warnings."""

import shlex

from harness import BUILD, DATA
from reports import VERSION_SUFFIX, ReportTest

COMMANDS = {
    "ABRicate": "blastn -db dna -task blastn -dust no -perc_identity 80 -culling_limit 1"
    " -max_target_seqs 10000 -evalue 1E-20 -outfmt '6 qseqid sseqid sstrand gaps stitle'",
    "BlobToolKit": "blastn -db dna -task megablast -max_hsps 1 -lcase_masking -dust '20 64 1'"
    " -outfmt '6 qseqid staxids bitscore std'",
    "Kaptive": "tblastn -db dna -db_gencode 11 -seg no -num_threads 1 -evalue 1e-20"
    " -outfmt '6 qseqid sseqid qstart qend sstart send evalue bitscore length pident qlen qseq'",
    "mlst": "blastn -db dna -ungapped -dust no -word_size 32 -max_target_seqs 100000"
    " -perc_identity 95 -outfmt '6 sseqid slen length nident qseqid qstart qend qseq sstrand'",
    "Prokka": "blastp -query - -db proteins -evalue 1e-09 -qcov_hsp_perc 80 -num_threads 1"
    " -num_descriptions 1 -num_alignments 1 -seg no",
    "pyani": "blastn -db dna -task blastn -xdrop_gap_final 150 -dust no -evalue 1e-15"
    " -max_target_seqs 1 -outfmt '6 qseqid sseqid length nident qlen slen positive ppos gaps'",
    "QIIME 2": f"blastn -subject {shlex.quote(str(DATA / 'ests.fna'))} -strand both -evalue 1e-3"
    " -perc_identity 80 -qcov_hsp_perc 80 -max_target_seqs 10 -outfmt 7",
    "Trinotate": "blastx -db=proteins -max_target_seqs 1 -evalue 1e-10 -outfmt 6",
}


class Pipelines(ReportTest):
    def test_commands_match_blast(self) -> None:
        names = BUILD / "blast-names"
        for source, dbtype, name in (
            ("ests.fna", "nucl", "dna"),
            ("swissprot.faa", "prot", "proteins"),
        ):
            options = ["-hash_index", "-logfile", "/dev/null", "-dbtype", dbtype, "-out", name]
            result = self.run_command(names / "makeblastdb", "-in", DATA / source, *options)
            self.assertEqual(result.stdout + result.stderr, b"")
        samples = {"blastp": ("proteins.faa", 8), "tblastn": ("swissprot.faa", 40)}
        for pipeline, command in COMMANDS.items():
            with self.subTest(pipeline):
                program, *options = shlex.split(command)
                queries = self.write_first_records(
                    *samples.get(program, ("ests.fna", 12))
                ).read_bytes()
                expected = self.run_command(program, *options, stdin=queries)
                actual = self.run_command(names / program, *options, stdin=queries)
                self.assertTrue(expected.stdout)
                self.assertEqual(
                    VERSION_SUFFIX.sub("", actual.stdout.decode()),
                    VERSION_SUFFIX.sub("", expected.stdout.decode()),
                )
                self.assertEqual(actual.stderr, expected.stderr)
