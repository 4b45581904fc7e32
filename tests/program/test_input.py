"""Each variant of a query or subject file gives the canonical file's result, or a clear error."""

import gzip
import io
import zipfile
import zlib

import samples
from harness import BUILD, ProgramTest, Result
from samples import format_fasta, wrap_letters


def format_with_positions(records: list[samples.Record]) -> str:
    lines = []
    for title, letters in records:
        lines.append(">" + title)
        for i, line in enumerate(wrap_letters(letters.lower(), 60)):
            lines.append(f"{60 * i + 1:9} " + " ".join(wrap_letters(line, 10)))
    return "\n".join(lines) + "\n"


def fastq(records: list[samples.Record]) -> str:
    return "".join(f"@{title}\n{s}\n+\n{('@>+I' * len(s))[: len(s)]}\n" for title, s in records)


def encode_variants(records: list[samples.Record]) -> dict[str, bytes]:
    canonical = format_fasta(records)
    texts = {
        "crlf": canonical.replace("\n", "\r\n"),
        "cr": canonical.replace("\n", "\r"),
        "byte order mark": "\ufeff" + canonical,
        "blank lines": "\n \n" + canonical.replace("\n", "\n\n"),
        "trailing whitespace": canonical.replace("\n", " \t\n"),
        "no final newline": canonical.rstrip(),
        "lower case": format_fasta([(title, s.lower()) for title, s in records]),
        "numbers": format_with_positions(records),
        "one line": format_fasta(records, 10**9),
        "comments": "; made by hand\n" + canonical.replace("\n>", "\n# next\n>"),
        "fastq": fastq(records),
        "fastq crlf": fastq(records).replace("\n", "\r\n"),
    }
    files = {name: text.encode() for name, text in texts.items()}
    files["gzip"] = gzip.compress(canonical.encode())
    files["members"] = b"".join(
        gzip.compress(part.encode()) for part in wrap_letters(canonical, 100)
    )
    files["fastq gzip"] = gzip.compress(files["fastq"])
    return files


class InputTest(ProgramTest):
    def setUp(self) -> None:
        super().setUp()
        self.proteins = samples.read_records("proteins.faa")[:3]
        self.bases = samples.read_records("ests.fna")[:3]
        self.write_file("p.faa", format_fasta(self.proteins))
        self.write_file("n.fna", format_fasta(self.bases))

    def run_search(self, query: str | bytes, program: str = "blastp", status: int = 0) -> Result:
        self.write_file("q", query)
        subject = "n.fna" if program == "tblastx" else "p.faa"
        return self.run_scatterblast(
            program, "-query", "q", "-subject", subject, "-outfmt", 6, status=status
        )

    def assert_one_line(self, result: Result, *messages: str) -> None:
        self.assertEqual(result.stderr.count(b"\n"), 1, result.stderr)
        for word in messages:
            self.assertIn(word, result.stderr.decode())

    def test_query_variants_give_identical_output(self) -> None:
        for program, records in ("blastp", self.proteins), ("tblastx", self.bases):
            canonical = self.run_search(format_fasta(records), program).stdout
            self.assertTrue(canonical)
            for name, content in encode_variants(records).items():
                with self.subTest(program=program, kind=name):
                    result = self.run_search(content, program)
                    self.assertEqual((result.stdout, result.stderr), (canonical, b""))

    def test_input_variants_give_identical_databases(self) -> None:
        for dbtype, records in ("prot", self.proteins), ("nucl", self.bases):
            for name, content in encode_variants(records).items():
                with self.subTest(dbtype=dbtype, kind=name):
                    result = self.run_scatterblast(
                        "makeblastdb", "-dbtype", dbtype, "-out", "d", stdin=content
                    )
                    self.assertEqual(result.stderr, b"")
                    dump = self.run_scatterblast(
                        "blastdbcmd", "-db", "d", "-dbtype", dbtype, "-entry", "all"
                    )
                    self.assertEqual(
                        dump.stdout.decode(),
                        format_fasta([(t.strip(), s.upper()) for t, s in records], 80),
                    )

    def test_query_or_subject_may_be_a_pipe(self) -> None:
        canonical = self.run_search(format_fasta(self.proteins)).stdout
        compressed = gzip.compress(fastq(self.proteins).encode())
        for query, subject in ("-", "p.faa"), ("/dev/stdin", "p.faa"), ("p.faa", "-"):
            piped = self.run_scatterblast(
                "blastp", "-query", query, "-subject", subject, "-outfmt", 6, stdin=compressed
            )
            self.assertEqual(piped.stdout, canonical)

    def test_gzip_truncated_at_a_read_boundary(self) -> None:
        text = (format_fasta(self.proteins).encode() * 1000)[: 1 << 18]
        compressor = zlib.compressobj(level=0, wbits=31)
        compressed = compressor.compress(text + b"MKV") + compressor.flush()
        self.write_file("cut.gz", compressed[: compressed.rindex(b"MKV")])
        result = self.run_scatterblast("makeblastdb", "-in", "cut.gz", "-dbtype", "prot", status=1)
        self.assertIn(b"gzip data is truncated", result.stderr)

    def test_errors_name_the_line_and_the_cause(self) -> None:
        compressed = gzip.compress(format_fasta(self.proteins).encode())
        document = io.BytesIO()
        with zipfile.ZipFile(document, "w") as archive:
            archive.writestr("word/document.xml", format_fasta(self.proteins))
        cases = [
            (compressed[:-20], "gzip data is truncated"),
            (
                compressed[:-6] + bytes([compressed[-6] ^ 1]) + compressed[-5:],
                "gzip data is corrupt",
            ),
            ("@a\nMKVL\n+\nII\n@b\nMKV\n+\nIII\n", "q:4: the FASTQ record has 4 letters but 2"),
            ("@a\nMKVL\n", "q:2: the FASTQ record from line 1 has no '+'"),
            (">a\nMKVL\nHere is the protein you asked for\nMKV\n", "q:3: this line is text"),
            (">a\nMKVL\nBest wishes, Ann\n", "q:3: "),
            (">a\nMKVL>b\nMKV\n", "q:2: '>' in column 5"),
            (document.getvalue(), "q:1: this is a Word"),
            (">a\nMKV\n".encode("utf-16"), "q:1: this is UTF-16"),
        ]
        for content, message in cases:
            with self.subTest(message):
                self.write_file("q", content)
                old = self.write_file("out", "old")
                for inputs in ("q", "p.faa"), ("p.faa", "q"):
                    result = self.run_scatterblast(
                        "blastp", "-query", inputs[0], "-subject", inputs[1], "-out", old, status=1
                    )
                    self.assert_one_line(result, "q:", message)
                self.assertEqual(old.read_text(), "old")

    def test_records_with_nothing_to_search_get_one_warning(self) -> None:
        for program, records, unknown in (
            ("blastp", self.proteins, "X"),
            ("tblastx", self.bases, "N"),
        ):
            unsearchable = [("empty", ""), ("unknown", unknown * 90), ("last", "")]
            result = self.run_search(
                format_fasta(unsearchable[:2] + records + unsearchable[2:]), program
            )
            self.assertEqual(result.stdout, self.run_search(format_fasta(records), program).stdout)
            self.assert_one_line(result, "no hits: 3")
            self.assertEqual(self.run_search(format_fasta(unsearchable), program).stdout, b"")

    def test_an_empty_file_is_a_warning(self) -> None:
        result = self.run_search("")
        self.assertEqual(result.stdout, b"")
        self.assert_one_line(result, "Query is Empty!")

    def test_gaps_are_dropped_with_one_warning(self) -> None:
        aligned = [(title, "--.".join(wrap_letters(s, 17))) for title, s in self.proteins]
        result = self.run_search(format_fasta(aligned))
        self.assertEqual(result.stdout, self.run_search(format_fasta(self.proteins)).stdout)
        self.assert_one_line(result, "gaps")

    def test_ids_are_printed_as_written(self) -> None:
        ids = ["x" * 5000, "twice", "twice", "größe·蛋白", "a|b|c", "<a>&\"b\"'c'", "a,b"]
        records = samples.generate_homologs([f"{name} one\ttwo\x07" for name in ids])
        self.write_file("ids.faa", format_fasta(records))
        self.run_scatterblast("makeblastdb", "-in", "ids.faa", "-dbtype", "prot", "-out", "d")
        for subjects in ("-subject", "ids.faa"), ("-db", "d"):
            table = self.run_scatterblast(
                "blastp", "-query", "ids.faa", *subjects, "-outfmt", "6 qseqid sseqid stitle"
            )
            rows = [line.split("\t") for line in table.stdout.decode().split("\n")[:-1]]
            self.assertEqual({len(row) for row in rows}, {3})
            self.assertCountEqual([row[:2] for row in rows], [[q, s] for q in ids for s in ids])

    def test_the_wrong_molecule_names_the_right_program(self) -> None:
        self.assert_one_line(
            self.run_search(format_fasta(self.proteins), "blastx", status=1), "blastp"
        )
        self.assert_one_line(self.run_search(format_fasta(self.bases)), "blastx")
        self.assertEqual(
            self.run_search(format_fasta([("peptide", "GATTACA"), *self.proteins])).stderr, b""
        )
        self.run_search(format_fasta([("peptide", "MEFILPQ"), *self.bases]), "blastx")

    def test_blast_name_prints_no_extra_warnings(self) -> None:
        blastp = BUILD / "blast-names/blastp"
        self.assertEqual(
            self.run_command(blastp, "-query", "n.fna", "-subject", "p.faa").stderr, b""
        )

    def test_ambiguous_residues_score_as_in_blast(self) -> None:
        title, letters = self.proteins[0]
        self.write_file(
            "q",
            format_fasta(
                [
                    (
                        title,
                        "".join(
                            a[1:] + b for a, b in zip(wrap_letters(letters, 15), "UOJBZX*" * 99)
                        ),
                    )
                ]
            ),
        )
        for subject in "q", "p.faa":
            command = [
                "blastp",
                "-query",
                "q",
                "-subject",
                subject,
                "-evalue",
                1e-5,
                "-outfmt",
                "6 std score",
            ]
            self.assertEqual(
                self.run_scatterblast(*command).stdout, self.run_command(*command).stdout
            )

    def test_paths_may_contain_spaces_and_unicode(self) -> None:
        (self.directory / "my données").mkdir()
        name = "my données/a b"
        self.write_file(name + ".faa", format_fasta(self.proteins))
        self.run_scatterblast(
            "makeblastdb", "-in", name + ".faa", "-dbtype", "prot", "-out", name, "-fragments", 2
        )
        canonical = self.run_search(format_fasta(self.proteins)).stdout
        for db in name, f'"{name}"', name + ".faa":
            self.run_scatterblast(
                "blastp", "-query", name + ".faa", "-db", db, "-outfmt", 6, "-out", name + ".tsv"
            )
            self.assertEqual((self.directory / (name + ".tsv")).read_bytes(), canonical)

    def test_out_may_not_name_an_input(self) -> None:
        self.run_scatterblast(
            "makeblastdb", "-in", "p.faa", "-dbtype", "prot", "-out", "d", "-fragments", 2
        )
        (self.directory / "link").symlink_to("p.faa")
        for name in "p.faa", "link", "d.pal", "d.01.psq":
            before = (self.directory / name).read_bytes()
            self.run_scatterblast("blastp", "-query", "p.faa", "-db", "d", "-out", name, status=1)
            self.assertEqual((self.directory / name).read_bytes(), before)
