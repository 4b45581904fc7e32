"""The fixture for tests of sensitivity on seeded random sequences."""

import os
from random import Random
from unittest import mock

import samples
from harness import ProgramTest


class SensitivityTest(ProgramTest):
    def setUp(self) -> None:
        super().setUp()
        self.enterContext(mock.patch.dict(os.environ, BATCH_SIZE="1"))
        self.random = Random(1)

    def write_sequences(self, name: str, sequences: list[str]) -> str:
        self.write_file(name, samples.format_numbered_fasta(name, sequences))
        return name

    def make_database(self, dbtype: str, sequences: list[str]) -> str:
        self.run_scatterblast(
            "makeblastdb", "-in", self.write_sequences(dbtype, sequences), "-dbtype", dbtype
        )
        return dbtype
