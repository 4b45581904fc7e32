"""The seed filters have no step at a common value of -evalue."""

from harness import DATA, ProgramTest

PROTEINS = DATA / "swissprot.faa"


class EvalueCutoff(ProgramTest):
    def find_pairs(self, query: object, evalue: float) -> dict[tuple[bytes, ...], float]:
        """Returns the best E-value of each pair of a query and a subject."""
        search = "blastp", "-query", query, "-db", PROTEINS, "-dbsize", 200_000_000
        output = self.run_scatterblast(
            *search, "-evalue", evalue, "-outfmt", "6 qacc sacc evalue"
        ).stdout
        rows = [line.split() for line in output.splitlines()]
        return {tuple(row[:2]): float(row[2]) for row in reversed(rows)}

    def test_nearby_cutoffs_find_the_same_pairs(self) -> None:
        records = PROTEINS.read_text().split("\n>")
        selected = [text for text in records if "B1MGV8" in text or "B7I784" in text]
        query = self.write_file(
            "q.faa", "".join(f">{text}\n" for text in selected + records[1::25])
        )
        for evalue in 20, 10, 1e-3, 1e-5, 1e-10:
            with self.subTest(evalue=evalue):
                actual, relaxed = (self.find_pairs(query, evalue * f) for f in (1, 1.0001))
                expected = {pair for pair, value in relaxed.items() if value < 0.9 * evalue}
                self.assertGreater(len(expected), 20)
                self.assertEqual(expected - set(actual), set())
                self.assertEqual(set(actual) - set(relaxed), set())
                if evalue == 1e-3:
                    self.assertIn((b"B1MGV8", b"B7I784"), actual)
