"""dustmasker, segmasker and blastn -window_masker_db give BLAST+'s output."""

from random import Random

from harness import ProgramTest
from masked_samples import generate_records
from samples import format_fasta, format_numbered_fasta
from sequence_generators import BASES, generate_dna, mutate, reverse_complement

SERIAL_FORMATS = [
    f"{structure}_{encoding}"
    for structure in ("maskinfo", "seqloc")
    for encoding in ("asn1_bin", "asn1_text", "xml")
]


class MaskerTest(ProgramTest):
    def setUp(self) -> None:
        super().setUp()
        random = Random(1)
        nucleotides = generate_records(random, False, 40)
        nucleotides += [
            (
                "gaps",
                "N" * 3 + "AC" * 20 + "N" * 65 + "T" * 99 + "CG" + "N" * 64 + "GATTACA" + "NN",
            ),
            ("short", "ACG"),
        ]
        self.write_file("dustmasker.fa", format_fasta(nucleotides))
        self.write_file("segmasker.fa", format_fasta(generate_records(random, True, 40)))

    def assert_same_output(self, program: str, options: str) -> None:
        command = [program, "-in", f"{program}.fa", *options.split()]
        with self.subTest(" ".join(command)):
            expected = self.run_command(*command).stdout
            self.assertTrue(expected)
            self.assertEqual(self.run_scatterblast(*command).stdout, expected)

    def test_every_format(self) -> None:
        for index, name in enumerate(["interval", "fasta", *SERIAL_FORMATS]):
            programs = ("dustmasker", "segmasker")
            self.assert_same_output(programs[index % 2], f"-outfmt {name}")
            self.assert_same_output(programs[1 - index % 2], f"-outfmt {name} -parse_seqids")
        self.assert_same_output("dustmasker", "-outfmt acclist")

    def test_parameters(self) -> None:
        for options in "-level 12 -linker 9", "-window 30 -level 25":
            self.assert_same_output("dustmasker", options)
        for options in "-window 8 -locut 1.8 -hicut 2.1", "-window 25 -locut 3 -hicut 3.3":
            self.assert_same_output("segmasker", options)

    def test_database_input(self) -> None:
        for program, dbtype, option in (
            ("dustmasker", "nucl", "-parse_seqids"),
            ("segmasker", "prot", "-hash_index"),
        ):
            self.run_scatterblast("makeblastdb", "-in", f"{program}.fa", "-dbtype", dbtype, option)
            self.assert_same_output(program, "-infmt blastdb -parse_seqids")
            self.assert_same_output(program, "-infmt blastdb -outfmt seqloc_asn1_text")

    def test_hard_masking_replaces_lowercase_by_n(self) -> None:
        record = b">1\nGATTCGCTAGC" + b"A" * 20 + b"CGTTAGCC\n"
        result = self.run_scatterblast(
            "dustmasker", "-outfmt", "fasta", "-hard_masking", stdin=record
        )
        self.assertEqual(result.stdout, record.replace(b"A" * 20, b"N" * 20))

    def test_the_input_is_not_overwritten(self) -> None:
        result = self.run_scatterblast(
            "segmasker", "-in", "segmasker.fa", "-out", "./segmasker.fa", status=1
        )
        self.assertIn(b"is an input file", result.stderr)
        self.assertTrue((self.directory / "segmasker.fa").read_bytes())


class WindowMaskerTest(ProgramTest):
    def setUp(self) -> None:
        super().setUp()
        random = Random(2)
        repeats = [generate_dna(random, 60) for _ in range(3)]
        copies = [mutate(random, random.choice(repeats), BASES, 0.06) for _ in range(90)]
        copies[::2] = map(reverse_complement, copies[::2])
        genome = "".join(generate_dna(random, random.randrange(200)) + copy for copy in copies)
        self.write_file("genome.fa", format_fasta([("genome", genome)]))
        queries = [genome[:900], genome[2000:2400] + "NR" + genome[2402:3000], genome[-700:]]
        self.write_file("q.fa", format_numbered_fasta("q", queries))
        self.search = ["blastn", "-query", "q.fa", "-subject", "genome.fa"]

    def count_units(self, name: str, path: str) -> None:
        options = f"-unit 9 -smem 1 -t_low 2 -sformat {name} -out {path}"
        self.run_command("windowmasker", "-mk_counts", "-in", "genome.fa", *options.split())

    def test_reports_match_blast(self) -> None:
        (self.directory / "counts/9606").mkdir(parents=True)
        self.count_units("obinary", "counts/9606/wmasker.obinary")
        self.count_units("binary", "sorted")
        environment = {"WINDOW_MASKER_PATH": "counts"}
        for options in (
            "-window_masker_taxid 9606",
            "-window_masker_db sorted -dust no",
            "-window_masker_db counts/9606/wmasker.obinary -soft_masking false",
        ):
            with self.subTest(options):
                command = [*self.search, *options.split()]
                expected, actual = (
                    run(*command, env=environment).stdout.split(b"Database:", 1)[1]
                    for run in (self.run_command, self.run_scatterblast)
                )
                self.assertRegex(expected, rb"Query .*[acgt]{20}")
                self.assertEqual(actual, expected)

    def test_unusable_files_are_rejected(self) -> None:
        self.count_units("ascii", "text")
        self.count_units("obinary", "truncated")
        self.write_file("truncated", (self.directory / "truncated").read_bytes()[:1000])
        for path, message in (
            ("text", b"-sformat obinary"),
            ("truncated", b"are truncated"),
            ("missing", b"missing"),
        ):
            result = self.run_scatterblast(*self.search, "-window_masker_db", path, status=1)
            self.assertIn(message, result.stderr)
