"""Searches of databases with random bytes changed exit with status 0 or 2, and never crash.

The fuzzers cover only the parsers; here the input that they accept reaches the kernels and the
formatters.
"""

import os
import random
import subprocess

import samples
from harness import EXECUTABLE, ProgramTest

TRIAL_COUNT = int(os.environ.get("SB_TRIALS", "90"))
LARGE_DBSIZE = "-dbsize 200000000"  # so that the seed filters run


class Corruption(ProgramTest):
    def setUp(self) -> None:
        super().setUp()
        self.proteins = samples.read_records("proteins.faa")[:6]
        self.ests = [
            (name, f"{s[:99]}NNRY{s[99:]}") for name, s in samples.read_records("ests.fna")[:6]
        ]
        self.write_file("q.faa", samples.format_fasta(self.proteins[:2]))
        self.write_file("q.fna", samples.format_fasta(self.ests[:2]))

    def assert_no_crash(self, dbtype: str, records: list[samples.Record], *commands: str) -> None:
        self.write_file("d", samples.format_fasta(records))
        self.run_scatterblast("makeblastdb", "-in", "d", "-dbtype", dbtype, "-parse_seqids")
        statuses = set()
        for seed in range(TRIAL_COUNT):
            generator = random.Random(seed)
            path = self.directory / f"d.{dbtype[0]}{generator.choice(['in', 'hr', 'sq', 'sq'])}"
            original = path.read_bytes()
            corrupted = bytearray(original)
            for _ in range(generator.choice([1, 3, len(original) // 20])):
                corrupted[generator.randrange(len(original))] = generator.choice(
                    [0, 255, *generator.randbytes(2)]
                )
            path.write_bytes(corrupted)
            command = [EXECUTABLE, *generator.choice(commands).split(), "-db", "d"]
            result = subprocess.run(
                command,
                cwd=self.directory,
                env={**os.environ, "OMP_NUM_THREADS": "1"},
                capture_output=True,
                timeout=60,
            )
            self.assertIn(result.returncode, (0, 2), (seed, command, result.stderr[:3000]))
            statuses.add(result.returncode)
            path.write_bytes(original)
        self.assertEqual(statuses, {0, 2})

    def test_proteins(self) -> None:
        self.assert_no_crash(
            "prot",
            self.proteins,
            "blastp -query q.faa",
            f"blastp -query q.faa {LARGE_DBSIZE} -outfmt 5",
            "blastp -query q.faa -comp_based_stats 0 -ungapped -outfmt 15",
            "blastp -query q.faa -exact -outfmt 7",
            "psiblast -query q.faa -num_iterations 2",
            f"blastx -query q.fna {LARGE_DBSIZE}",
            "blastdbcmd -entry all",
        )

    def test_nucleotides(self) -> None:
        self.assert_no_crash(
            "nucl",
            self.ests,
            "blastn -query q.fna -outfmt 17",
            "blastn -query q.fna -task blastn",
            "blastn -query q.fna -task dc-megablast -outfmt 5",
            "blastn -query q.fna -exact",
            f"tblastn -query q.faa {LARGE_DBSIZE}",
            "tblastx -query q.fna -outfmt 15",
            "blastdbcmd -entry all",
        )
