"""The thresholds hold when random hits fill the hit lists."""

from sensitivity import SensitivityTest
from sequence_generators import generate_protein


class FullLists(SensitivityTest):
    def test_full_lists_of_random_hits(self) -> None:
        subjects = self.make_database(
            "prot", [generate_protein(self.random, 400) for _ in range(20_000)]
        )
        queries = self.write_sequences("q", [generate_protein(self.random, 300) for _ in range(3)])
        for evalue in 400, 10_000:
            self.assert_meets_thresholds(
                "blastp", "-query", queries, "-db", subjects, "-evalue", evalue
            )
