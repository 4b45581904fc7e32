"""-max_memory with a FASTA file that is larger than it."""

from random import Random

from cluster import QUERIES, ClusterTest
from harness import DATA, EXECUTABLE, skip_if_sanitized
from sequence_generators import generate_dna

REPORT = ("-num_threads", 1, "-report", "report.json")


class LargeFasta(ClusterTest):
    def create_search(self, megabytes: int) -> tuple[object, ...]:
        """Returns a search of a FASTA file padded with long titles, which cost no time."""
        fillers = f">filler {'x' * (1 << 16)}\nX\n" * (megabytes << 3)
        self.write_file("large.faa", fillers + (DATA / "swissprot.faa").read_text() + fillers)
        return ("blastp", "-query", QUERIES, "-db", "large.faa", "-outfmt", 6, *REPORT)

    @skip_if_sanitized
    def test_peak_memory_is_within_the_limit(self) -> None:
        search = self.create_search(120)
        expected = self.run_baseline(*search)
        self.assertGreater(max(self.get_rank_values("peak_memory_bytes")), 120 << 20)
        for ranks, layout in (0, ()), (2, ("-groups", 2)):
            result = self.run_scatterblast(*search, "-max_memory", "100M", *layout, ranks=ranks)
            self.assertEqual(result.stdout, expected)
            self.assertLess(max(self.get_rank_values("peak_memory_bytes")), 100 << 20)

    def test_spilled_bases_and_ambiguities_are_restored(self) -> None:
        random = Random(1)
        genes = [generate_dna(random, 200) for _ in range(50)]
        title = "x" * 300000
        subjects = [f">s{i} {title}\n{gene[:90]}RN{gene[92:]}\n" for i, gene in enumerate(genes)]
        self.write_file("large.fna", "".join(subjects))
        self.write_file("q.fna", "".join(f">q{i}\n{gene}\n" for i, gene in enumerate(genes)))
        search = ("blastn", "-query", "q.fna", "-subject", "large.fna", "-outfmt", "6 std sseq")
        self.assertEqual(
            self.run_scatterblast(*search, "-max_memory", "32M").stdout, self.run_baseline(*search)
        )

    def test_scratch_is_required_only_above_the_limit(self) -> None:
        search = (*self.create_search(6), "-scratch", "nowhere")
        self.run_baseline(*search)
        self.assert_rejected("scratch file in nowhere", *search, "-max_memory", "32M", status=6)

    def test_run_resumes_with_a_different_limit(self) -> None:
        search = (*self.create_search(6), "-out", "out", "-resume")
        self.run_command("prlimit", "--fsize=4000", EXECUTABLE, *search, status=6)
        self.assertTrue(self.journal_path.exists())
        self.assertEqual(self.run_scatterblast(*search, "-max_memory", "32M").stderr, b"")
        self.assertEqual(self.output_path.read_bytes(), self.run_baseline(*self.create_search(6)))
