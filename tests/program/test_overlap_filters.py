"""-culling_limit and -best_hit_* act on every preliminary HSP, before the hit list is truncated."""

from random import Random

import samples
from harness import ProgramTest
from sequence_generators import AMINO_ACIDS, BASES, generate_dna, generate_protein, mutate

FILTERS = [
    ("-culling_limit", 1),
    ("-culling_limit", 2),
    ("-best_hit_overhang", 0.1, "-best_hit_score_edge", 0.1),
]
LAYOUTS = [(3, "-fragments 3"), (4, "-fragments 2 -groups 2 -max_memory 4M")]


class OverlapFilters(ProgramTest):
    def create_search(self, program: str, query: str, subjects: list[str]) -> list[object]:
        self.write_file("query", samples.format_numbered_fasta("q", [query]))
        self.write_file("db", samples.format_numbered_fasta("s", subjects))
        self.run_scatterblast(
            "makeblastdb", "-in", "db", "-dbtype", "nucl" if program == "blastn" else "prot"
        )
        return [program, "-query", "query", "-db", "db", "-outfmt", 6, "-evalue", 1e-10]

    def test_gene_with_one_subject_survives_a_full_list(self) -> None:
        random = Random(1)
        for program, alphabet, generate in (
            ("blastp", AMINO_ACIDS, generate_protein),
            ("blastn", BASES, generate_dna),
        ):
            common, rare = generate(random, 300), generate(random, 120)
            homologs = [mutate(random, common, alphabet, 0.12) for _ in range(1500)]
            search = self.create_search(program, common + rare, [common, *homologs, rare])
            for options in FILTERS:
                with self.subTest(program=program, options=options):
                    output = self.run_scatterblast(*search, *options).stdout
                    self.assertIn(b"\ts1501\t100.000\t120\t", output)

    def test_contig_with_many_genes_matches_blast_in_every_layout(self) -> None:
        """Enough HSPs survive to split BLAST+'s culling tree and to exceed -max_target_seqs."""
        random = Random(2)
        contig = generate_dna(random, 120_000)
        starts = [random.randrange(len(contig) - 1000) for _ in range(2500)]
        genes = [
            mutate(random, contig[start : start + random.randrange(200, 900)], BASES, 0.08)
            for start in starts
        ]
        search = self.create_search("blastn", contig, genes)
        for task, options in zip(("blastn", "megablast", "blastn"), FILTERS):
            command = [*search, "-task", task, "-perc_identity", 92, *options]
            with self.subTest(options=options):
                expected = self.run_command(*command).stdout
                self.assertGreater(expected.count(b"\n"), 50)
                self.assertEqual(self.run_scatterblast(*command).stdout, expected)
                for ranks, layout in LAYOUTS:
                    actual = self.run_scatterblast(*command, *layout.split(), ranks=ranks).stdout
                    self.assertEqual(actual, expected, layout)
