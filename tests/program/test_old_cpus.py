"""The executable selects kernels that the CPU supports, and its output does not change."""

import platform
import shutil
import unittest

import samples
from harness import DATA, EXECUTABLE, ProgramTest, skip_if_sanitized

SEARCHES = [
    "blastp -query q.faa -db s.faa -dbsize 100000000",
    "blastp -query q.faa -db q.faa -exact",
    "blastx -query q.fna -db s.faa",
    "tblastx -query q.fna -db q.fna",
    "blastn -query q.fna -db q.fna",
    "blastn -query q.fna -db q.fna -task blastn",
]


@skip_if_sanitized
@unittest.skipUnless(platform.machine() == "x86_64" and shutil.which("qemu-x86_64"), "no QEMU")
class OldCpus(ProgramTest):
    def test_without_avx_and_without_sse4(self) -> None:
        self.write_file("q.faa", samples.format_fasta(samples.read_records("proteins.faa")[:3]))
        self.write_file("q.fna", samples.format_fasta(samples.read_records("ests.fna")[:3]))
        self.write_file(
            "s.faa",
            samples.format_fasta(samples.read_records("swissprot.faa")[:80])
            + (DATA / "proteins.faa").read_text(),
        )
        for search in SEARCHES:
            arguments = *search.split(), "-outfmt", 5, "-num_threads", 1
            native = self.run_scatterblast(*arguments).stdout
            self.assertIn(b"<Hsp>", native)
            for cpu in "Nehalem", "core2duo":
                with self.subTest(search=search, cpu=cpu):
                    emulated = self.run_command("qemu-x86_64", "-cpu", cpu, EXECUTABLE, *arguments)
                    self.assertEqual(emulated.stdout, native)

    def test_cpu_that_lacks_one_feature_of_a_level(self) -> None:
        self.write_file("q.faa", samples.format_fasta(samples.read_records("proteins.faa")[:1]))
        plan = EXECUTABLE, "blastp", "-query", "q.faa", "-db", "q.faa", "-dry_run"
        for disabled_feature, expected in ("", "avx2"), (",-abm", "sse4"), (",-movbe", "sse4"):
            output = self.run_command(
                "qemu-x86_64", "-cpu", "Haswell" + disabled_feature, *plan
            ).stdout.decode()
            self.assertRegex(output, rf"instruction_set +{expected}\n")
