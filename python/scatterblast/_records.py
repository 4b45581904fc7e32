"""The results of searching and fetching."""

from typing import NamedTuple


class Alignment(NamedTuple):
    """A row of the tabular report. The first twelve fields are the columns of `-outfmt 6`.

    Positions are 1-based and inclusive, and start > end on a reverse strand. Indexes are 0-based.
    """

    query_id: str
    subject_id: str
    percent_identity: float
    length: int
    mismatches: int
    gap_opens: int
    query_start: int
    query_end: int
    subject_start: int
    subject_end: int
    evalue: float
    bit_score: float
    score: int
    identities: int
    positives: int
    gaps: int
    query_length: int
    subject_length: int
    query_frame: int  # 0 for a protein
    subject_frame: int
    query_coverage: int  # by all alignments with this subject, in percent
    subject_title: str
    subject_taxid: int  # 0 if unknown
    query_index: int
    subject_index: int
    iteration: int  # of psiblast and deltablast, from 1; 0 in other programs
    aligned_query: str | None  # requires Searcher(aligned_sequences=True)
    aligned_subject: str | None


class Sequence(NamedTuple):
    """A sequence of the database. It can be a query."""

    id: str
    title: str
    seq: str
