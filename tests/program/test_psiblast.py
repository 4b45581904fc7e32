"""psiblast's iterations, reports and files, against BLAST+'s and in every layout."""

import re
import signal

from cluster import MANY_BATCHES, QUERIES, WARNING, ClusterTest, read_record_texts
from reports import VERSION_SUFFIX
from support import psiblast_results

# Below this E-value both programs find the same alignments in the sample.
DATABASE = ("-db", "db/sp", "-evalue", "1e-6")
QUERY_INDEX = 1  # in the sample; this query has homologs and takes several iterations
FILES = ("-out_pssm", "pssm", "-out_ascii_pssm", "table")
# BLAST+ warns in each iteration that it only scales a profile, and computes K less precisely.
BLAST_MESSAGE = re.compile(
    r',\n *"message": ".*Composition.*|\n *<Iteration_message>.*Composition.*'
)
LONG_KAPPA = re.compile(r'(kappa(?:>|": )0\.\d{8})\d+')


class PsiBlastTest(ClusterTest):
    def setUp(self) -> None:
        super().setUp()
        self.write_file("one.faa", read_record_texts(QUERIES)[QUERY_INDEX])

    def read_and_remove_pssms(self) -> dict[str, str]:
        paths = [*self.directory.glob("pssm*"), *self.directory.glob("table*")]
        texts = {path.name: path.read_text() for path in paths}
        for path in paths:
            path.unlink()
        return texts

    def build_msa(self) -> str:
        search = ("-query", "one.faa", "-db", "db/sp", "-outfmt", psiblast_results.OUTFMT)
        (iterations,) = psiblast_results.parse_iterations(
            self.run_scatterblast("psiblast", *search).stdout.decode()
        ).values()
        self.assertGreater(len(iterations[0]), 10)
        return psiblast_results.build_msa(
            "".join(read_record_texts(QUERIES)[QUERY_INDEX].split("\n")[1:]), iterations[0]
        )


class AgainstBlast(PsiBlastTest):
    def assert_matches_blast(self, *arguments: object) -> dict[str, str]:
        """Compares the report and the ASCII PSSMs with BLAST+'s. Returns scatterblast's files."""
        results = []
        for run in self.run_command, self.run_scatterblast:
            text = VERSION_SUFFIX.sub("", run("psiblast", *arguments).stdout.decode())
            files = self.read_and_remove_pssms()
            tables = {name: files[name] for name in files if name.startswith("table")}
            results.append((LONG_KAPPA.sub(r"\1", BLAST_MESSAGE.sub("", text)), tables, set(files)))
        (expected_text, expected_tables, expected_names), (text, tables, names) = results
        self.assertGreater(len(expected_text), 500)
        self.assertEqual(text.split("\n"), expected_text.split("\n"), arguments)
        self.assertEqual(names, expected_names)
        for name, table in tables.items():
            self.assertEqual(table.split("\n"), expected_tables[name].split("\n"), arguments)
        return files

    def test_three_iterations_meet_the_thresholds(self) -> None:
        search = ("psiblast", "-query", QUERIES, "-db", "db/sp", "-num_iterations", 3, "-outfmt", 7)
        for options in (), ("-dbsize", 200_000_000):
            expected, actual = (
                psiblast_results.parse_iterations(run(*search, *options).stdout.decode())
                for run in (self.run_command, self.run_scatterblast)
            )
            expected_pairs, actual_pairs = (
                psiblast_results.collect_final_pairs(iterations, expected)
                for iterations in (expected, actual)
            )
            self.assertGreater(len(expected_pairs), 200)
            self.assertGreaterEqual(
                100 * len(actual_pairs & expected_pairs),
                psiblast_results.MIN_FOUND_PERCENT * len(expected_pairs),
            )
            self.assertLessEqual(
                100 * len(actual_pairs - expected_pairs),
                psiblast_results.MAX_EXTRA_PERCENT * len(expected_pairs),
            )

    def test_reports_to_convergence(self) -> None:
        search = ("-query", "one.faa", *DATABASE, "-num_iterations", 0)
        self.assertIn(b"Search has CONVERGED!", self.run_scatterblast("psiblast", *search).stdout)
        for output_format in 0, 5, "6 std score positive btop", 10, 15:
            self.assert_matches_blast(*search, "-outfmt", output_format)
        self.assert_matches_blast(*search, "-num_descriptions", 7, "-num_alignments", 2)
        self.assert_matches_blast(
            *search, "-inclusion_ethresh", "1e-300"
        )  # still above an E-value of 0.0
        self.assert_matches_blast("-query", "one.faa", *DATABASE, "-outfmt", 7)

    def test_options_that_affect_the_profile(self) -> None:
        for options in (
            "-pseudocount 12",
            "-inclusion_ethresh 1e-20",
            "-comp_based_stats 0",
            "-comp_based_stats 1 -max_target_seqs 5",
            "-matrix BLOSUM45",
            "-matrix PAM70 -max_hsps 1",
            "-save_each_pssm -save_pssm_after_last_round",
        ):
            search = ("-query", "one.faa", *DATABASE, "-num_iterations", 2, "-outfmt", 6)
            self.assertTrue(self.assert_matches_blast(*search, *FILES, *options.split()))

    def test_profiles_from_alignments(self) -> None:
        fasta = self.build_msa()
        self.write_file("msa", fasta)
        search = ("-in_msa", "msa", *DATABASE, "-outfmt", 6, *FILES)
        expected = self.assert_matches_blast(*search)
        for options in "-msa_master_idx 9", "-ignore_msa_master", "-num_iterations 2":
            self.assert_matches_blast(*search, *options.split())

        rows = [record[1:].split() for record in read_record_texts(self.directory / "msa")]
        blocks = [
            "".join(f"{name:10} {cells[offset : offset + 60]}\n" for name, cells in rows)
            for offset in range(0, len(rows[0][1]), 60)
        ]
        for header, separator in (
            ("CLUSTAL W (1.83)\n\n", " " * 12 + "*:.\n\n"),
            ("# STOCKHOLM 1.0\n", "\n"),
        ):
            self.write_file("msa", header + separator.join(blocks))
            self.run_scatterblast("psiblast", *search)
            self.assertEqual(self.read_and_remove_pssms(), expected)

        self.write_file("msa", fasta[:20] + fasta[20:40].lower() + fasta[40:].replace("W", "X", 30))
        self.assert_matches_blast(*search)

    def test_each_program_reads_the_others_pssm(self) -> None:
        search = ("psiblast", "-query", "one.faa", *DATABASE, "-outfmt", 6, "-num_iterations")
        first_iteration = self.run_scatterblast(*search, 1).stdout
        for writer in self.run_command, self.run_scatterblast:
            both_iterations = writer(*search, 2, "-out_pssm", "saved").stdout
            for reader in self.run_command, self.run_scatterblast:
                restart = reader("psiblast", "-in_pssm", "saved", *DATABASE, "-outfmt", 6).stdout
                self.assertGreater(restart.count(b"\n"), 10)
                self.assertTrue(both_iterations.startswith(first_iteration + restart))
            self.assert_matches_blast("-in_pssm", "saved", *DATABASE, "-num_iterations", 2)

    def test_pssm_without_scores_or_target_frequencies(self) -> None:
        self.run_command(
            "psiblast", "-query", "one.faa", *DATABASE, "-num_iterations", 2, *FILES[:2]
        )
        text = self.read_and_remove_pssms()["pssm"]
        for part, options in ("finalData", ()), ("intermediateData", ("-comp_based_stats", 0)):
            self.write_file(
                "partial", re.sub(rf",\n    {part} {{.*?\n    }}", "", text, flags=re.DOTALL)
            )
            self.assert_matches_blast("-in_pssm", "partial", *DATABASE, "-outfmt", 6, *options)
        result = self.run_scatterblast("psiblast", "-in_pssm", "partial", *DATABASE)
        self.assertIn(WARNING + b"the PSSM has no freqRatios", result.stderr)

    def test_pssm_stored_by_row(self) -> None:
        def transpose(match: re.Match[str]) -> str:
            values = match[2].split(",\n")
            rows = [value for letter in range(28) for value in values[letter::28]]
            return match[1] + ",\n".join(rows) + match[3]

        self.run_command(
            "psiblast", "-query", "one.faa", *DATABASE, "-num_iterations", 2, *FILES[:2]
        )
        text = self.read_and_remove_pssms()["pssm"].replace("byRow FALSE", "byRow TRUE")
        lists = r"((?:scores|freqRatios) {\n)(.*?)(\n      })"
        self.write_file("rows", re.sub(lists, transpose, text, flags=re.DOTALL))
        self.assert_matches_blast("-in_pssm", "rows", *DATABASE, "-outfmt", 6)


class InvalidInput(PsiBlastTest):
    def test_corrupt_pssm(self) -> None:
        self.run_scatterblast(
            "psiblast", "-query", "one.faa", *DATABASE, "-num_iterations", 2, *FILES
        )
        files = self.read_and_remove_pssms()
        text = files["pssm"]
        for corrupted, pattern in (
            (text[: len(text) // 2].rpartition("\n")[0], r"^bad:\d+: unexpected end of file"),
            (files["table"], r"^bad:2: not a PSSM"),
            ("", r"^bad:1: not a PSSM"),
            ("0\x80\xa0\0", r"^bad:1: the file is binary"),
            (text.replace("numRows 28", "numRows x"), r"^bad:4: expected a number"),
            (text.replace("numColumns ", "numColumns 1"), r"^bad: the PSSM has 1\d+ columns, but"),
            (text.replace("-32768,\n", "", 1), r"^bad: scores has \d+ values, expected"),
            (
                text.replace("{ 0, 10, 0 }", "{ -1, 10, 0 }", 1),
                r"^bad:\d+: \w+ value -1 is out of range",
            ),
            (text.replace("        -", "        "), r"^bad: the scores have no statistics"),
            (text.replace("BLOSUM62", "PAM30"), r"^bad:\d+: .* specify -matrix PAM30"),
            (text + text, r"^bad:\d+: unexpected text after"),
        ):
            self.write_file("bad", corrupted)
            self.assert_rejected(pattern, "psiblast", "-in_pssm", "bad", *DATABASE, status=1)
        self.assert_rejected("^bad:", "psiblast", "-in_pssm", "bad", *DATABASE, status=1, ranks=2)

    def test_corrupt_alignment(self) -> None:
        for text, pattern in (
            (">a\nMKVLW\n>b\nMK-LW\n>c\nMKV\n", "^bad:5: .* ragged: c has 3 columns, and a has 5"),
            ("a MKV\nb MKI\n\na LW\nb L\n", "^bad:2: .* ragged: b has 4 columns"),
            ("a MKV\nb MKI\n\na LW\n", "^bad:4: sequence b is missing from this block"),
            ("a MKV\nb MKI\n\nb LW\na LW\n", "^bad:4: b is not at this position"),
            (">a\nMKVLW\n>b\nMK?LW\n", "^bad:4: character 3 is neither"),
            (">a\nMKVLW\n", "^bad: .* at least two"),
            (">a\n---\n>b\nMKV\n", "^bad:1: a has no letters"),
            (">a\nXXX\n>b\nMKV\n", "^bad:1: a has no letters"),
        ):
            self.write_file("bad", text)
            self.assert_rejected(pattern, "psiblast", "-in_msa", "bad", *DATABASE, status=1)
        search = ("psiblast", "-in_msa", "bad", *DATABASE, "-msa_master_idx", 3)
        self.assert_rejected("there are 2 sequences", *search, status=1)

    def test_no_input_is_overwritten(self) -> None:
        self.write_file("q.2", read_record_texts(QUERIES)[QUERY_INDEX])
        for options, pattern in (
            ("-out_pssm q.2", "is the query file"),
            ("-out_pssm q -save_each_pssm", "q.2, which is the query file"),
            ("-out_ascii_pssm db/sp.psq", "belongs to the database"),
            ("-out_pssm out", "-out_pssm and -out name the same file"),
            ("-out_pssm p -out_ascii_pssm p", "name the same file"),
            ("-out_pssm missing/p", "cannot write to missing/p"),
        ):
            search = ("psiblast", "-query", "q.2", *DATABASE, "-num_iterations", 3)
            self.assert_rejected(pattern, *search, *options.split(), status=1)

    def test_queries_without_hits(self) -> None:
        self.write_file("no_hits.faa", ">empty\n>unknown\nXXXXXXXXXXXXXXXX\n>short\nMK\n")
        search = (
            "psiblast",
            "-query",
            "no_hits.faa",
            *DATABASE,
            "-num_iterations",
            0,
            "-outfmt",
            7,
        )
        output = self.run_scatterblast(*search, *FILES).stdout
        self.assertEqual(re.findall(rb"Iteration: (\d+)", output), [b"1"] * 3)
        self.assertEqual(self.read_and_remove_pssms(), {})


class Layouts(PsiBlastTest):
    def test_files_and_reports_are_the_same_on_any_ranks(self) -> None:
        self.write_file("msa", self.build_msa())
        self.write_file(
            "some.faa",
            "".join(read_record_texts(QUERIES)[:6]) + read_record_texts(QUERIES)[QUERY_INDEX],
        )
        for inputs, output_format, ranks, layout in (
            ("-query some.faa", 15, 3, "-fragments 3"),
            ("-query some.faa", 0, 4, "-groups 2 -schedule static -writer parallel"),
            ("-in_msa msa", 5, 4, "-fragments 3 -master dedicated"),
        ):
            search = ("psiblast", *inputs.split(), "-db", "db/sp", "-num_iterations", 3, *FILES)
            search = (*search, "-save_each_pssm", "-outfmt", output_format)
            expected, files = self.run_baseline(*search), self.read_and_remove_pssms()
            self.assertIn("pssm.1", files)
            self.run_scatterblast(*search, *layout.split(), "-out", "out", ranks=ranks)
            self.assertEqual(
                (self.output_path.read_bytes(), self.read_and_remove_pssms()), (expected, files)
            )

    def test_resume(self) -> None:
        self.write_file("many.faa", QUERIES.read_text() + read_record_texts(QUERIES)[QUERY_INDEX])
        search = ("psiblast", "-query", "many.faa", *DATABASE, "-num_iterations", 3, *FILES)
        expected, files = self.run_baseline(*search), self.read_and_remove_pssms()
        run = self.start_scatterblast(*search, *MANY_BATCHES, "-num_threads", 1, "-out", "out")
        self.wait_until(
            lambda: self.output_path.exists() and self.output_path.stat().st_size > 20000
        )
        run.send_signal(signal.SIGKILL)
        self.wait_for_exit(run, -signal.SIGKILL)
        self.run_scatterblast(*search, "-out", "out", "-resume", "-fragments", 2, ranks=2)
        self.assertEqual(
            (self.output_path.read_bytes(), self.read_and_remove_pssms()), (expected, files)
        )
