"""-max_memory limits the resident size when a hit list is larger than it."""

from harness import skip_if_sanitized
from result_memory import LAYOUTS, ResultMemoryTest


class ManySubjects(ResultMemoryTest):
    @skip_if_sanitized
    def test_many_subjects(self) -> None:
        search = self.create_search("blastn", 200000, 0)
        self.assert_within_memory_limit((*search, "-outfmt", 5), LAYOUTS[0])
        self.assert_within_memory_limit((*search, "-outfmt", 7))
        self.assert_within_memory_limit((*search, "-outfmt", "17 SR"))
        self.assert_within_memory_limit((*search, "-outfmt", 0, "-sorthits", 2))

    def test_missing_scratch_directory_is_reported(self) -> None:
        search = self.create_search("blastn", 50000, 0)
        self.run_scatterblast(*search, "-outfmt", 6, "-scratch", "missing")
        result = self.run_scatterblast(
            *search, "-max_memory", "32M", "-scratch", "missing", status=6
        )
        self.assert_one_error(result, "scratch file in missing")
