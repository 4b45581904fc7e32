"""The query_masking member of format 15. The expected ranges are those of BLAST+ 2.12."""

import json
import random

from harness import ProgramTest

BASES = "".join(random.Random(1).choices("ACGT", k=150))
RESIDUES = "".join(random.Random(1).choices("ACDEFGHIKLMNPQRSTVWY", k=60))


class QueryMasking(ProgramTest):
    def search_masks(self, program: str, query: str, *options: str) -> list[tuple[int, int]] | None:
        self.write_file("query", f">query\n{query}\n")
        self.write_file("subject", f">subject\n{BASES if program == 'blastn' else RESIDUES}\n")
        inputs = "-query", "query", "-subject", "subject"
        result = self.run_scatterblast(program, *inputs, "-lcase_masking", "-outfmt", 15, *options)
        search = json.loads(result.stdout)["BlastOutput2"][0]["report"]["results"]["bl2seq"][0]
        if "query_masking" not in search:
            return None
        return [(mask["from"], mask["to"]) for mask in search["query_masking"]]

    def test_mask_of_whole_query_is_omitted(self) -> None:
        for program, letters in (("blastn", BASES), ("blastp", RESIDUES)):
            with self.subTest(program=program):
                query = letters[:-1].lower() + letters[-1]
                self.assertIsNone(self.search_masks(program, letters.lower()))
                self.assertIsNone(self.search_masks(program, query, "-query_loc", "3-25"))
                self.assertEqual(self.search_masks(program, query), [(0, len(letters) - 2)])

    def test_masks_of_whole_frames_are_listed(self) -> None:
        self.assertEqual(self.search_masks("blastx", BASES.lower()), [(0, 147), (1, 145), (2, 146)])
