"""BLAST searches with libscatterblast.

with scatterblast.Searcher("blastp", db="sprot", evalue=1e-5) as searcher:
    for alignment in searcher.search(sequences):
        print(alignment.subject_id, alignment.evalue)
"""

from ._errors import (
    CancelledError,
    DatabaseError,
    Error,
    InputError,
    OutOfMemoryError,
    OutputError,
    ScatterblastWarning,
)
from ._native import get_version
from ._records import Alignment, Sequence
from ._searcher import Searcher, make_database

__version__ = get_version()
__all__ = [
    "Alignment",
    "CancelledError",
    "DatabaseError",
    "Error",
    "InputError",
    "OutOfMemoryError",
    "OutputError",
    "ScatterblastWarning",
    "Searcher",
    "Sequence",
    "make_database",
]
