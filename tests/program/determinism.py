"""The searches of the determinism tests, and their expected outputs."""

import platform
from pathlib import Path
from typing import ClassVar

from cluster import MANY_BATCHES, ClusterTest, read_record_texts
from harness import DATA, EXECUTABLE

TABLE = ("-outfmt", "6 std score btop stitle")
# The seed shape depends on the database's letter count, which an alias can override.
ALIAS_LETTERS = {"medium": 20_000_000, "large": 200_000_000}
UNGAPPED = ("-ungapped", "-comp_based_stats", 0)

# Program, queries, database and options. Every determinism test runs each row.
SEARCHES = [
    ("blastp", "proteins.faa", "swissprot.faa", ()),
    ("blastp", "proteins.faa", "medium-swissprot.faa", ()),
    ("blastp", "proteins.faa", "large-swissprot.faa", ("-max_target_seqs", 5)),
    ("blastp", "proteins.faa", "large-swissprot.faa", ("-task", "blastp-fast")),
    # Here the cutoff of the global merge falls inside most hit lists.
    ("blastp", "proteins.faa", "swissprot.faa", ("-comp_based_stats", 0, "-max_target_seqs", 5)),
    ("blastx", "ests.fna", "swissprot.faa", ()),
    ("blastx", "ests.fna", "large-swissprot.faa", ()),
    ("tblastn", "proteins.faa", "ests.fna", ()),
    ("tblastn", "homologs.faa", "large-ests.fna", ()),
    ("tblastx", "ests.fna", "ests.fna", ()),
    ("tblastx", "ests.fna", "large-ests.fna", ()),
    ("blastx", "ests.fna", "large-swissprot.faa", UNGAPPED),
    ("blastx", "ests.fna", "swissprot.faa", ("-culling_limit", 4)),
    ("tblastx", "ests.fna", "ests.fna", ("-best_hit_overhang", 0.1)),
    # Short queries take the exhaustive scan, in groups.
    ("blastp", "peptides.faa", "swissprot.faa", ()),
    ("tblastn", "peptides.faa", "ests.fna", ()),
    ("psiblast", "proteins.faa", "large-swissprot.faa", ("-num_iterations", 3)),
    ("blastn", "ests.fna", "ests.fna", ()),
    ("blastn", "ests.fna", "ests.fna", ("-word_size", 12)),
    ("blastn", "ests.fna", "ests.fna", ("-task", "blastn")),
    ("blastn", "ests.fna", "ests.fna", ("-task", "dc-megablast")),
    ("blastp", "proteins.faa", "swissprot.faa", ("-exact", "-max_target_seqs", 5)),
    ("tblastn", "proteins.faa", "ests.fna", ("-exact",)),
    ("blastn", "ests.fna", "ests.fna", ("-exact",)),
]

INSTRUCTION_SETS = {
    "x86_64": ["portable", "sse4", "avx2", "avx512"],
    "aarch64": ["portable", "neon"],
}.get(platform.machine(), ["portable"])


class DeterminismTest(ClusterTest):
    expected_outputs: ClassVar[dict[int, bytes]] = {}

    def setUp(self) -> None:
        super().setUp()
        for name, dbtype in ("swissprot.faa", "prot"), ("ests.fna", "nucl"):
            self.run_scatterblast(
                "makeblastdb", "-in", DATA / name, "-dbtype", dbtype, "-out", f"db/{name}"
            )
            for size, letter_count in ALIAS_LETTERS.items():
                alias = f"DBLIST {name}\nSTATS_TOTLEN {letter_count}\n"
                self.write_file(f"db/{size}-{name}.{dbtype[0]}al", alias)
        # proteins.faa has almost no significant hit among the ESTs, so collect the ESTs' best hits.
        search = "blastx", "-query", DATA / "ests.fna", "-db", "db/swissprot.faa", "-evalue", 1e-10
        best_hits = self.run_scatterblast(*search, "-max_target_seqs", 1, "-outfmt", "6 sseqid")
        ids = set(best_hits.stdout.decode().split())
        proteins = read_record_texts(DATA / "swissprot.faa")
        self.write_file("homologs.faa", "".join(p for p in proteins if p[1:].split()[0] in ids))

    def get_query_path(self, name: str) -> Path:
        return (self.directory if name == "homologs.faa" else DATA) / name

    def build_search(self, row: int, queries: Path | None = None) -> tuple[object, ...]:
        program, default_queries, subjects, options = SEARCHES[row]
        queries = queries or self.get_query_path(default_queries)
        return (program, "-query", queries, "-db", f"db/{subjects}", *options, *TABLE)

    def get_expected_output(self, row: int) -> bytes:
        """Returns the single-threaded output of SEARCHES[row], computed once per process."""
        if row not in self.expected_outputs:
            output = self.run_scatterblast(*self.build_search(row), "-num_threads", 1).stdout
            self.assertGreater(output.count(b"\n"), 10)
            self.expected_outputs[row] = output
        return self.expected_outputs[row]

    def assert_instruction_set_matches(self, name: str) -> None:
        """Runs every search with SCATTERBLAST_ISA=`name`, varying the threads and the memory."""
        index = INSTRUCTION_SETS.index(name)
        memory = MANY_BATCHES if index == len(INSTRUCTION_SETS) - 2 else ()
        for row in range(len(SEARCHES)):
            expected, threads = self.get_expected_output(row), 1 + (row + index) % 4
            with self.subTest(search=SEARCHES[row], isa=name, threads=threads, memory=memory):
                command = (*self.build_search(row), "-num_threads", threads, *memory)
                run = self.start_command("env", f"SCATTERBLAST_ISA={name}", EXECUTABLE, *command)
                output, errors = run.communicate()
                if run.returncode == 1 and b"CPU" in errors:
                    self.skipTest(f"this CPU does not support {name}")
                self.assertEqual((run.returncode, output), (0, expected))
