"""The less common search options have the effect that they have in BLAST+."""

import re
from random import Random

import samples
from harness import BUILD, DATA
from reports import VERSION_SUFFIX, ReportTest
from sequence_generators import BASES, back_translate, generate_dna, mutate

NAMES = BUILD / "blast-names"
# The last digits of K, and format 0's ungapped parameters: see docs/psiblast.md.
PSSM_STATISTICS = re.compile(r"(?<=0\.0\d{9})\d+(?=</Statistics_kappa|,\s+.lambda)|(?<=alpha\n).*")


class OptionTest(ReportTest):
    def assert_option_matches_blast(self, search: list[object], *options: object) -> None:
        """Requires the thresholds of compare.py, and that `options` change the rows."""
        with self.subTest(options=options, search=search):
            self.assert_meets_thresholds(*search, *options)
            self.assertNotEqual(
                (self.directory / "actual.tsv").read_bytes(),
                self.run_scatterblast(*search, "-outfmt", 6).stdout,
            )


class ProteinOptions(OptionTest):
    def setUp(self) -> None:
        super().setUp()
        self.make_database("db", DATA / "swissprot.faa")
        self.proteins = ["-query", self.write_first_records("proteins.faa", 8), "-db", "db"]

    def write_genes(self) -> None:
        random = Random(3)
        genes = [
            generate_dna(random, index % 50) + back_translate(random, letters)
            for index, letters in enumerate(samples.read_sequences("swissprot.faa"))
        ]
        genes_path = self.write_file("genes.fna", samples.format_numbered_fasta("g", genes))
        self.make_database("db", genes_path, dbtype="nucl")

    def test_smith_waterman_traceback(self) -> None:
        self.write_genes()
        ests = ["-query", self.write_first_records("ests.fna", 12), "-db", "db"]
        # For each of several other proteins, BLAST+'s tblastn takes over 20 seconds.
        records = [samples.read_records("proteins.faa")[i] for i in (0, 1, 3, 5, 7, 10, 13, 15)]
        selected = self.write_file("selected.faa", samples.format_fasta(records))
        for search in (
            ["blastp", *self.proteins],
            ["blastp", *self.proteins, "-comp_based_stats", 0],
            ["tblastn", "-query", selected, "-db", "db"],
        ):
            self.assert_option_matches_blast([*search, "-evalue", 0.01], "-use_sw_tback")
        self.assert_meets_thresholds("blastx", *ests, "-evalue", 0.01, "-use_sw_tback")

    def test_identity_matrix(self) -> None:
        self.write_genes()
        for program in "blastp", "tblastn":
            self.assert_option_matches_blast([program, *self.proteins], "-matrix", "IDENTITY")
        self.assert_same_text("blastp", *self.proteins, "-matrix", "IDENTITY", "-evalue", 1e-10)
        for search in ["psiblast"], ["blastp", "-word_size", 6]:
            result = self.run_scatterblast(*search, *self.proteins, "-matrix", "IDENTITY", status=1)
            self.assertIn(b"-matrix IDENTITY", result.stderr)

    def test_gap_trigger(self) -> None:
        for bits, evalue in (16, 10), (60.5, 1e-10):
            search = ["psiblast", *self.proteins, "-evalue", evalue]
            self.assert_option_matches_blast(search, "-gap_trigger", bits)

    def test_searches_with_a_pssm(self) -> None:
        self.write_genes()
        for index in 0, 5:
            query = samples.format_fasta([samples.read_records("proteins.faa")[index]])
            self.run_command(
                *("psiblast", "-query", self.write_file("q.faa", query), "-db", "db"),
                *("-out_pssm", "pssm", "-save_pssm_after_last_round"),
            )
            search = ["-in_pssm", "pssm", "-db", "db"]
            for composition in 0, 2:
                options = [*search, "-comp_based_stats", composition]
                self.assert_meets_thresholds("tblastn", *options)
                self.assert_meets_thresholds("psiblast", *options, "-use_sw_tback", "-evalue", 0.1)
            for outfmt in 0, 5, 7, 15:
                command = "tblastn", *search, "-evalue", 1e-20, "-outfmt", outfmt
                expected, actual = (
                    VERSION_SUFFIX.sub("", PSSM_STATISTICS.sub("", run(*command).stdout.decode()))
                    for run in (self.run_command, self.run_scatterblast)
                )
                self.assertEqual(actual.split("\n"), expected.split("\n"))
        self.assertEqual(
            self.run_scatterblast("tblastn", *search, "-fragments", 2, ranks=2).stdout,
            self.run_scatterblast("tblastn", *search).stdout,
        )


class NucleotideOptions(OptionTest):
    def setUp(self) -> None:
        super().setUp()
        random = Random(5)
        queries = [generate_dna(random, 300) for _ in range(20)]
        subjects = []
        for index in range(600):
            start = random.randrange(150)
            letters = queries[index % 20][start : start + random.randint(60, 150)]
            for _ in range(random.randrange(5)):
                position = random.randrange(len(letters))
                letters = letters[:position] + letters[position + random.randint(1, 3) :]
            subjects.append(mutate(random, letters, BASES, random.uniform(0.02, 0.2)))
        self.write_file("q.fna", samples.format_numbered_fasta("q", queries))
        self.write_file("s.fna", samples.format_numbered_fasta("s", subjects))
        self.make_database("db", "s.fna", dbtype="nucl")
        self.search = ["blastn", "-query", "q.fna", "-db", "db"]

    def test_min_raw_gapped_score(self) -> None:
        for task, score in ("megablast", 70), ("blastn", 100), ("dc-megablast", 120):
            search = [*self.search, "-task", task]
            self.assert_option_matches_blast(search, "-min_raw_gapped_score", score)

    def test_off_diagonal_range(self) -> None:
        for options in "-task dc-megablast", "-task blastn -window_size 40":
            for diagonal_count in 1, 10:
                search = [*self.search, *options.split()]
                self.assert_option_matches_blast(search, "-off_diagonal_range", diagonal_count)
        result = self.run_scatterblast(*self.search, "-off_diagonal_range", 3, status=1)
        self.assertIn(b"-window_size", result.stderr)

    def test_rmblastn(self) -> None:
        for options in [], ["-reward", 1, "-penalty", -1]:
            self.assert_option_matches_blast(self.search, "-task", "rmblastn", *options)

    def test_an_index_is_not_needed(self) -> None:
        expected = self.run_scatterblast(*self.search, "-outfmt", 6, "-use_index", "false")
        self.assertEqual(expected.stderr, b"")
        actual = self.run_scatterblast(
            *self.search, "-outfmt", 6, "-use_index", "true", "-index_name", "db"
        )
        self.assertEqual(actual.stdout, expected.stdout)
        self.assertIn(b"-use_index is ignored", actual.stderr)
        self.assertIn(b"-index_name is ignored", actual.stderr)


class CommonOptions(ReportTest):
    def setUp(self) -> None:
        super().setUp()
        self.query = self.write_first_records("proteins.faa", 1)
        self.search = [NAMES / "blastp", "-query", self.query, "-outfmt", 6]

    def test_logfile_is_appended_to(self) -> None:
        options = "-subject", self.query, "-max_target_seqs", 1
        expected = self.run_command(*self.search, *options)
        actual = self.run_command(*self.search, *options, "-logfile", "log")
        self.assertEqual((actual.stdout, actual.stderr), (expected.stdout, b""))
        failure = self.run_command(*self.search, "-db", "absent", "-logfile", "log", status=2)
        self.assertEqual(failure.stderr, b"")
        warning, error = (self.directory / "log").read_bytes().splitlines(keepends=True)
        self.assertEqual(warning, expected.stderr)
        self.assertIn(b"absent", error)

    def test_logfile_must_be_a_writable_file_of_its_own(self) -> None:
        text = self.query.read_text()
        for options in ["-logfile", self.query.name], ["-logfile", "x", "-out", "./x"]:
            result = self.run_command(*self.search, "-db", "absent", *options, status=1)
            self.assertIn(b"also an input or output file", result.stderr)
        self.assertEqual(self.query.read_text(), text)
        result = self.run_command(*self.search, "-db", "absent", "-logfile", "no/log", status=1)
        self.assertIn(b"no/log", result.stderr)

    def test_search_strategies_and_archives_keep_the_options(self) -> None:
        proteins = "blastp", "-query", self.query, "-subject", DATA / "swissprot.faa"
        ests = "blastn", "-query", DATA / "ests.fna", "-subject", DATA / "ests.fna"
        for search in (
            [*proteins, "-use_sw_tback"],
            [*ests, "-task", "rmblastn", "-min_raw_gapped_score", 20],
        ):
            expected = self.run_scatterblast(*search, "-outfmt", 6, "-export_search_strategy", "s")
            actual = self.run_scatterblast(search[0], "-import_search_strategy", "s", "-outfmt", 6)
            self.assertEqual(actual.stdout, expected.stdout)
            self.run_scatterblast(*search, "-outfmt", 11, "-out", "archive")
            actual = self.run_command("blast_formatter", "-archive", "archive", "-outfmt", 6)
            self.assertEqual(actual.stdout, expected.stdout)

    def test_dryrun_checks_only_the_syntax(self) -> None:
        for command in (
            [*self.search, "-db", "absent", "-out", "out"],
            [NAMES / "makeblastdb", "-in", self.query, "-dbtype", "prot", "-out", "out"],
            [NAMES / "blastdbcmd", "-db", "absent", "-info", "-out", "out"],
        ):
            result = self.run_command(*command, "-dryrun")
            self.assertEqual(result.stdout + result.stderr, b"")
        self.assertEqual(list(self.directory.glob("out*")), [])
        self.run_command(*self.search, "-dryrun", "-evalue", "x", status=1)

    def test_full_version_extends_the_version(self) -> None:
        for program in NAMES.iterdir():
            version = self.run_command(program, "-version").stdout
            self.assertTrue(version.startswith(f"{program.name}: 2.17.0+\n".encode()))
            full_version = self.run_command(program, "-version-full").stdout
            self.assertTrue(full_version.startswith(version))
            self.assertIn(f"Built-As:  {program.name}\n".encode(), full_version)

    def test_legacy_wrappers(self) -> None:
        for command in (
            f"formatdb -i {DATA}/swissprot.faa -p T -o T -n db",
            f"formatdb -i {DATA}/ests.fna -p F -n db",
        ):
            self.run_command("legacy_blast", *command.split(), "--path", NAMES)
        for command in (
            f"blastall -p blastp -i {self.query} -d db -m 8 -e 1e-5 -F F",
            f"blastpgp -i {self.query} -d db -j 2 -m 8 -N 20 -e 1e-5",
            f"megablast -i {DATA}/ests.fna -d db -s 30 -m 8",
            f"bl2seq -p blastp -i {self.query} -j {self.query} -D 1",
        ):
            expected, actual = (
                self.run_command("legacy_blast", *command.split(), *path).stdout.splitlines()
                for path in ([], ["--path", NAMES])
            )
            self.assertGreater(len(expected), 1)
            self.assertEqual(
                *([row for row in rows if b"\t" in row] for rows in (expected, actual))
            )
