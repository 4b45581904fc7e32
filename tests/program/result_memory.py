"""The fixture for tests of -max_memory with results that are larger than it."""

import filecmp
from random import Random

from cluster import ClusterTest
from sequence_generators import generate_dna, generate_protein

MAX_MEMORY = 64 << 20
LAYOUTS = [(2, "-fragments 2"), (3, "-groups 3"), (4, "-groups 2 -writer parallel")]


class ResultMemoryTest(ClusterTest):
    def create_search(
        self, program: str, subject_count: int, title_length: int, query_count: int = 1
    ) -> tuple[object, ...]:
        """Every query hits every subject, and the scores are not in the database's order."""
        sequence = (
            generate_dna(Random(1), 60) if program == "blastn" else generate_protein(Random(1), 30)
        )
        title = "title " * (title_length // 6)
        subjects = (f">s{i} {title}\n{sequence[i % 7 :]}\n" for i in range(subject_count))
        self.write_file("subjects.fa", "".join(subjects))
        self.write_file("queries.fa", "".join(f">q{i}\n{sequence}\n" for i in range(query_count)))
        dbtype = "nucl" if program == "blastn" else "prot"
        self.run_scatterblast(
            "makeblastdb", "-in", "subjects.fa", "-dbtype", dbtype, "-out", "large"
        )
        inputs = ("-query", "queries.fa", "-db", "large")
        return (program, *inputs, "-max_target_seqs", subject_count, "-num_threads", 1)

    def assert_within_memory_limit(
        self, search: tuple[object, ...], *layouts: tuple[int, str]
    ) -> None:
        self.run_scatterblast(*search, "-out", "expected")
        self.assertGreater((self.directory / "expected").stat().st_size, 1 << 20)
        for ranks, layout in (0, ""), *layouts:
            with self.subTest(search=search, layout=layout):
                options = ("-max_memory", MAX_MEMORY, "-report", "report.json", *layout.split())
                self.run_scatterblast(*search, *options, "-out", "out", ranks=ranks)
                self.assertTrue(
                    filecmp.cmp(self.output_path, self.directory / "expected", shallow=False)
                )
                self.assertLess(max(self.get_rank_values("peak_memory_bytes")), MAX_MEMORY)
