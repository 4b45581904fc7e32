"""The portable kernels, which are the slowest, give the same output as the native ones."""

from determinism import DeterminismTest


class PortableKernels(DeterminismTest):
    def test_every_search(self) -> None:
        self.assert_instruction_set_matches("portable")
