"""The output does not depend on threads, instruction set, memory or the other queries."""

from cluster import read_record_texts
from determinism import INSTRUCTION_SETS, SEARCHES, DeterminismTest


class SingleProcess(DeterminismTest):
    def test_searches_cover_every_seed_shape(self) -> None:
        weights: dict[str, set[int]] = {}
        for row, (program, *_) in enumerate(SEARCHES):
            plan = self.run_scatterblast(*self.build_search(row), "-dry_run").stdout.decode()
            fields = dict(line.split() for line in plan.splitlines())
            weights.setdefault(program, set()).add(int(fields["seed_weight"]))
        self.assertEqual(weights["blastp"] - {0}, {3, 4, 5})
        for program in "blastx", "tblastn", "tblastx", "psiblast":
            self.assertIn(5, weights[program], program)

    def test_threads_memory_and_native_instruction_sets(self) -> None:
        for name in INSTRUCTION_SETS[1:]:
            self.assert_instruction_set_matches(name)

    def test_result_does_not_depend_on_the_other_queries(self) -> None:
        for row, (_, queries, _, _) in enumerate(SEARCHES):
            lines = self.get_expected_output(row).splitlines(keepends=True)
            queries_with_hits = [
                text
                for text in read_record_texts(self.get_query_path(queries))
                if self.select_query_rows(text, lines)
            ]
            for subset in queries_with_hits[:1], queries_with_hits[-1:], queries_with_hits[::-3]:
                with self.subTest(search=SEARCHES[row], queries=len(subset)):
                    output = self.run_scatterblast(
                        *self.build_search(row, self.write_file("q", "".join(subset)))
                    ).stdout
                    output = output.replace(b"\nSearch has CONVERGED!\n", b"")
                    self.assertEqual(
                        output, b"".join(self.select_query_rows(q, lines) for q in subset)
                    )

    @staticmethod
    def select_query_rows(record: str, lines: list[bytes]) -> bytes:
        name = record[1:].split()[0].encode()
        return b"".join(line for line in lines if line.startswith(name + b"\t"))
