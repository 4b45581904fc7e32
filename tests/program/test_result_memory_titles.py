"""-max_memory limits the resident size when the reported titles are larger than it."""

from random import Random

from harness import skip_if_sanitized
from result_memory import LAYOUTS, ResultMemoryTest
from sequence_generators import generate_dna


class LongTitles(ResultMemoryTest):
    @skip_if_sanitized
    def test_long_titles_in_every_layout(self) -> None:
        search = self.create_search("blastn", 700, 100000, query_count=2)
        self.assert_within_memory_limit((*search, "-outfmt", "6 sseqid stitle"), *LAYOUTS)

    @skip_if_sanitized
    def test_long_titles_in_markup_formats(self) -> None:
        search = self.create_search("blastp", 500, 100000)
        for output_format in 5, 15:
            self.assert_within_memory_limit((*search, "-outfmt", output_format))
        self.assert_within_memory_limit((*search, "-outfmt", 5, "-culling_limit", 500))

    @skip_if_sanitized
    def test_long_titles_in_psiblast_iterations(self) -> None:
        search = ("psiblast", *self.create_search("blastp", 300, 100000)[1:], "-num_iterations", 2)
        self.assert_within_memory_limit((*search, "-outfmt", 5), LAYOUTS[0])

    @skip_if_sanitized
    def test_long_query_titles(self) -> None:
        sequence = generate_dna(Random(1), 60)
        self.write_file("subject.fa", f">s\n{sequence}\n")
        self.write_file("queries.fa", f">q {'title ' * 17000}\n{sequence}\n" * 500)
        inputs = ("-query", "queries.fa", "-subject", "subject.fa")
        self.assert_within_memory_limit(("blastn", *inputs, "-outfmt", 7, "-num_threads", 1))
