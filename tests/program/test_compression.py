"""bzip2, xz and zstd input. test_input.py and test_input_rules.py cover gzip."""

import bz2
import lzma
import random

from harness import ProgramTest
from samples import format_fasta
from sequence_generators import generate_protein


class CompressionTest(ProgramTest):
    def setUp(self) -> None:
        super().setUp()
        self.random = random.Random(3)
        records = [(f"s{i}", generate_protein(self.random, 80)) for i in range(2000)]
        self.text = format_fasta(records).encode()
        self.compressors = {"bzip2": bz2.compress, "xz": lzma.compress, "zstd": self.compress_zstd}

    def compress_zstd(self, text: bytes) -> bytes:
        return self.run_command("zstd", stdin=text).stdout

    def build_database(self, content: bytes, status: int = 0) -> bytes:
        command = "makeblastdb", "-dbtype", "prot", "-out", "db"
        return self.run_scatterblast(*command, stdin=content, status=status).stderr

    def test_concatenated_streams_give_the_plain_result(self) -> None:
        for name, compress in self.compressors.items():
            self.build_database(compress(self.text[:1000]) + compress(self.text[1000:]))
            dump = self.run_scatterblast("blastdbcmd", "-db", "db", "-entry", "all").stdout
            self.assertEqual(b"".join(dump.split()), b"".join(self.text.split()), name)
            query = compress(self.text[: self.text.index(b">s1")])
            hits = self.run_scatterblast("blastp", "-db", "db", "-outfmt", 6, stdin=query).stdout
            self.assertTrue(hits.startswith(b"s0\ts0\t100.000\t80\t"), name)
            self.assertIn(b"contains no sequences", self.build_database(compress(b""), status=1))

    def test_corrupt_data_is_an_error(self) -> None:
        for name, compress in self.compressors.items():
            data = compress(self.text)
            variants = [data + b">a\nMKV\n", data + data[:5], data[:5], data[:-1]]
            for offset in self.random.sample(range(20, len(data) - 20), 4):
                variants.append(data[:offset])
                variants.append(data[:offset] + bytes([data[offset] ^ 4]) + data[offset + 1 :])
            for variant in variants:
                self.assertRegex(self.build_database(variant, status=1), rb"input:\d+: ", name)
            self.assertIn(f"the {name} data".encode(), self.build_database(data[:-1], status=1))
