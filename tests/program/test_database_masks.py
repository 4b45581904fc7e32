"""Masks in databases: makeblastdb -mask_data, blastdbcmd, -db_soft_mask and -db_hard_mask."""

import re
from random import Random

from masked_samples import generate_low_complexity, mask_intervals
from samples import format_fasta, format_numbered_fasta
from sequence_generators import (
    AMINO_ACIDS,
    BASES,
    back_translate,
    generate_protein,
    mutate,
    reverse_complement,
)
from servers import ServerTest

MASKERS = {"nucl": "dustmasker", "prot": "segmasker"}
REPEAT_ID = "40"


class DatabaseMaskTest(ServerTest):
    def setUp(self) -> None:
        super().setUp()
        random = Random(3)
        protein = generate_protein(random, 200)
        gene = back_translate(random, protein)
        self.write_file("q.prot", format_fasta([("q", protein)]))
        self.write_file("q.nucl", format_fasta([("q", gene)]))
        for dbtype, query, alphabet in ("nucl", gene, BASES), ("prot", protein, AMINO_ACIDS):
            subjects = [mutate(random, query, alphabet, 0.03) for _ in range(24)]
            if dbtype == "nucl":
                subjects[::2] = map(reverse_complement, subjects[::2])
            subjects = [mask_intervals(random, letters, len(query) // 3) for letters in subjects]
            subjects += [query.lower(), generate_low_complexity(random, alphabet, 20)]
            self.write_file(dbtype, format_numbered_fasta("s", subjects))

    def write_masks(self, dbtype: str, *options: str) -> list[str]:
        """Writes two files of masks, and returns a makeblastdb command that stores them."""
        self.run_scatterblast(
            MASKERS[dbtype], "-in", dbtype, "-outfmt", "maskinfo_asn1_bin", "-out", "low", *options
        )
        self.run_command(
            *f"convert2blastmask -in {dbtype} -out repeats -masking_algorithm repeat".split(),
            *("-masking_options", "species: human", *options),
        )
        return [
            *f"makeblastdb -in {dbtype} -dbtype {dbtype} -mask_data low,repeats".split(),
            *options,
        ]

    def assert_same_output(self, command: str) -> None:
        with self.subTest(command):
            expected = self.run_command(*command.split()).stdout
            self.assertEqual(self.run_scatterblast(*command.split()).stdout, expected)

    def test_a_copy_keeps_the_masks_of_its_input_database(self) -> None:
        for dbtype, algorithm in ("nucl", "11"), ("prot", "21"):
            self.run_scatterblast(*self.write_masks(dbtype, "-parse_seqids"), "-out", "source")
            copy = f"makeblastdb -in source -input_type blastdb -dbtype {dbtype} -parse_seqids"
            for options in "", "-mask_data repeats", "-mask_data low -mask_id new -fragments 3":
                self.run_scatterblast(*f"{copy} {options} -out copy".split())
                for mask_id in algorithm, REPEAT_ID:
                    dump = f"blastdbcmd -dbtype {dbtype} -entry all -mask_sequence_with {mask_id}"
                    self.assertEqual(
                        self.run_command(*dump.split(), "-db", "copy").stdout,
                        self.run_command(*dump.split(), "-db", "source").stdout,
                    )

    def test_each_program_reads_the_masks_of_the_other(self) -> None:
        for dbtype, options, names, algorithm in (
            ("nucl", ["-parse_seqids"], [], "11"),
            ("prot", [], ["-mask_id", "low,re:peat", "-mask_desc", "a,b"], "100"),
        ):
            command = [*self.write_masks(dbtype, *options), *names]
            self.run_command(*command, "-out", f"expected_{dbtype}")
            self.run_scatterblast(*command, "-out", f"actual_{dbtype}")
            for extension in "aa", "ab", "ac":
                expected, actual = (
                    re.sub(
                        rb"\d\d/\d\d/\d{4} [\d:]{8}",
                        b"DATE",
                        (self.directory / f"{name}_{dbtype}.{dbtype[0]}{extension}").read_bytes(),
                    )
                    for name in ("expected", "actual")
                )
                self.assertEqual(actual, expected, extension)
            for request in (
                "-info",
                f"-entry all -outfmt %o:%m{algorithm}",
                f"-entry all -mask_sequence_with {algorithm} -outfmt %s",
            ):
                self.assert_same_output(f"blastdbcmd -db expected_{dbtype} {request}")
        self.write_file("batch", "s1 20-400 40\ns24 40\ns2\n")
        self.assert_same_output("blastdbcmd -db actual_nucl -entry_batch batch")
        self.assert_same_output(
            "blastdbcmd -db actual_nucl -entry s1,s2,s3 -range 30-500 -strand minus "
            "-mask_sequence_with 40 -outfmt %s"
        )

    def list_rows(self, *command: str) -> tuple[set[bytes], set[bytes]]:
        """Returns the rows of BLAST+ and of scatterblast."""
        expected, actual = self.run_command(*command), self.run_scatterblast(*command)
        return set(expected.stdout.splitlines()), set(actual.stdout.splitlines())

    def test_searches_report_the_rows_of_blast(self) -> None:
        for dbtype in MASKERS:
            self.run_scatterblast(*self.write_masks(dbtype), "-max_file_sz", 2000)
        for search in (
            "blastn -query q.nucl -db nucl",
            "blastn -query q.nucl -db nucl -task blastn",
            "blastp -query q.prot -db prot",
            "blastx -query q.nucl -db prot",
            "tblastn -query q.prot -db nucl",
        ):
            command = [*search.split(), "-evalue", "1e-15", "-outfmt", "6 std score sseq"]
            with self.subTest(search):
                expected, actual = self.list_rows(*command, "-db_soft_mask", REPEAT_ID)
                self.assertEqual(actual, expected)
                # BLAST+'s preliminary stage splits a subject at hard masks; see docs/masking.md.
                expected_hard, actual_hard = self.list_rows(*command, "-db_hard_mask", REPEAT_ID)
                self.assertLessEqual(len(expected_hard - actual_hard), 2)
                self.assertLessEqual(len(actual_hard - expected_hard), 2)
                self.assertGreater(len(actual_hard - actual), 10)
        self.assert_same_pairwise_lines("blastn -query q.nucl -db nucl -db_hard_mask 40")

    def assert_same_pairwise_lines(self, command: str) -> None:
        pattern = re.compile(rb"^(?:Sbjct| *Masked using).*", re.MULTILINE)
        self.assertEqual(
            pattern.findall(self.run_scatterblast(*command.split()).stdout),
            pattern.findall(self.run_command(*command.split()).stdout),
        )

    def test_ranks_and_servers_give_identical_output(self) -> None:
        self.run_scatterblast(*self.write_masks("nucl"), "-max_file_sz", 2000)
        server = self.start_server("-dbtype", "nucl", db="nucl")
        search = ["blastn", "-query", "q.nucl", "-db", "nucl", "-num_threads", "1"]
        for options in [], ["-db_soft_mask", "11"], ["-db_hard_mask", REPEAT_ID]:
            expected = self.run_scatterblast(*search, *options).stdout
            actual = self.run_scatterblast(*search, *options, "-db_servers", server).stdout
            self.assertEqual(actual, expected, options)
        result = self.run_scatterblast(*search, "-db_soft_mask", 5, "-db_servers", server, status=1)
        self.assertIn(b"Masking algorithm ID 5", result.stderr)
        layout = ["-fragments", "2", "-groups", "2", "-db_load", "broadcast"]
        actual = self.run_scatterblast(*search, *options, *layout, ranks=4).stdout
        self.assertEqual(actual, expected)

    def test_databases_with_conflicting_ids_are_combined(self) -> None:
        for name, level in ("a", 10), ("b", 30):
            options = f"-in nucl -outfmt maskinfo_asn1_text -level {level}"
            text = self.run_scatterblast("dustmasker", *options.split()).stdout
            self.write_file("masks", b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n"))
            self.run_scatterblast(
                *f"makeblastdb -in nucl -dbtype nucl -mask_data masks -out {name}".split()
            )
        self.write_file("both.nal", "TITLE both\nDBLIST a b\n")
        self.assert_same_output("blastdbcmd -db both -info")
        self.assert_same_output("blastdbcmd -db both -entry all -outfmt %m100")

    def test_errors_name_their_cause(self) -> None:
        command = self.write_masks("prot")
        self.write_file("short", ">1\nMKV\n" * 30)
        self.write_file("truncated", (self.directory / "low").read_bytes()[:-9])
        prefix = "makeblastdb -dbtype prot -in"
        for arguments, message in (
            (f"{prefix} prot -mask_data low -parse_seqids", b"No sequences matched"),
            (f"{prefix} short -mask_data repeats", b"which has only 3 letters"),
            (f"{prefix} prot -mask_data low,low", b"the same algorithm and options"),
            (f"{prefix} prot -mask_data truncated", b"truncated: the Blast-db-mask-info is"),
            (f"{prefix} prot -mask_data short", b"short:1: expected Blast-db-mask-info"),
        ):
            self.assertIn(message, self.run_scatterblast(*arguments.split(), status=1).stderr)
        self.assertEqual(list(self.directory.glob("prot.*")), [])
        self.run_scatterblast(*command)
        search = ["blastp", "-query", "q.prot", "-db", "prot", "-db_soft_mask"]
        self.assertIn(b"without subject masking", self.run_scatterblast(*search, "other").stderr)
        self.write_file("prot.pab", b"")
        self.assertIn(b"prot.paa", self.run_scatterblast(*search, 21, status=2).stderr)
