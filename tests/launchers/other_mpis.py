"""Selects a build against one of conda-forge's MPI libraries."""

import os
import unittest
from pathlib import Path
from unittest import mock

from harness import BUILD


def get_build(name: str) -> Path:
    return Path(f"{BUILD}-{name}")


def select_mpi(test: unittest.TestCase, name: str) -> None:
    """Puts the launcher of MPI `name`, and the scatterblast built with it, first in PATH."""
    path = f"{get_build(name)}:{get_build(name)}/prefix/bin:{os.environ['PATH']}"
    test.enterContext(mock.patch.dict(os.environ, PATH=path))
