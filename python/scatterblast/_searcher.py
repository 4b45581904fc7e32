"""The public interface for searching, fetching and building a database."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import chain, islice
from typing import TYPE_CHECKING, Literal, Self

from . import _arguments, _native
from ._arguments import OptionValue, Path, Queries, encode_text, format_arguments
from ._errors import InputError
from ._handle import Columns, Handle, Progress, create_alignments
from ._records import Alignment, Sequence

if TYPE_CHECKING:
    import pandas

Program = Literal[
    "blastp",
    "blastn",
    "blastx",
    "tblastn",
    "tblastx",
    "psiblast",
    "deltablast",
    "rpsblast",
    "rpstblastn",
]
DATAFRAME_TYPES = {int: "int64", float: "float64"}


class Searcher:
    """An open database and its search options.

    `options` are the command's, without the hyphen: `db="sprot"`, `evalue=1e-5`, `ungapped=True`,
    `taxids=[9606, 10090]`. None means the default. With `aligned_sequences`, each alignment has
    its aligned letters. Threads may share a searcher, and its calls may be nested.
    """

    def __init__(
        self, program: Program, *, aligned_sequences: bool = False, **options: OptionValue
    ) -> None:
        self._arguments = format_arguments(program, options)
        self._mode = _native.SEARCH if aligned_sequences else _native.SEARCH_WITHOUT_ROWS
        self._directory = os.getcwdb()  # every handle must resolve `db` to the same files
        self._idle_handles: list[Handle] = []
        self._busy_handles: set[Handle] = set()
        self._is_closed = False
        with self._acquire_handle():
            pass  # opens the database, so that its errors are raised here

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __getstate__(self) -> dict[str, object]:
        """A copy, such as that of a multiprocessing worker, opens the database at its first use."""
        return {**vars(self), "_idle_handles": [], "_busy_handles": set()}

    def search(
        self, queries: Queries = (), *, progress: Progress | None = None
    ) -> Iterator[Alignment]:
        """Returns the alignments in report order, as the search produces them.

        `queries` is a sequence, FASTA text, the path of a file, a record, a mapping from ids to
        sequences, or an iterable of sequences, records or (id, sequence) pairs. Omit it with
        `in_pssm` and `in_msa`. `progress` is called with a fraction from 0 to 1.
        Discarding the iterator ends the search.
        """
        results = self._run_search(queries, progress)
        first_results = list(islice(results, 1))  # raises here if a query is invalid
        return chain.from_iterable(map(create_alignments, chain(first_results, results)))

    def search_dataframe(
        self, queries: Queries = (), *, progress: Progress | None = None
    ) -> "pandas.DataFrame":
        """Like `search`, with a column for each field of Alignment. Requires pandas."""
        import numpy
        import pandas

        types = {
            name: DATAFRAME_TYPES.get(annotation, "object")
            for name, annotation in Alignment.__annotations__.items()
            if self._mode == _native.SEARCH or not name.startswith("aligned_")
        }
        chunks = {name: [numpy.empty(0, types[name])] for name in types}
        for columns in self._run_search(queries, progress):
            for name in types:
                chunks[name].append(numpy.array(columns[name], types[name]))
        return pandas.DataFrame({name: numpy.concatenate(chunks.pop(name)) for name in types})

    def fetch(self, subject: str | Alignment, start: int = 0, end: int = 0) -> Sequence:
        """Returns the database's sequence with an id, or the subject of an alignment.

        `start` and `end` select a range as an alignment's positions do: 1-based and inclusive, and
        the reverse complement if start > end.
        """
        location = _native.Location(start=start, end=end)
        if isinstance(subject, Alignment):
            location.index = subject.subject_index
        else:
            location.id = encode_text(subject)
        with self._acquire_handle() as handle:
            try:
                return handle.fetch(location)
            except InputError as error:
                failure = error  # raised outside the block, which would close the database
        raise failure

    def cancel(self) -> None:
        """Makes every unfinished search raise CancelledError. The searcher stays usable."""
        for handle in self._busy_handles.copy():
            handle.close()

    def close(self) -> None:
        """Cancels unfinished searches, and closes the database."""
        self._is_closed = True
        self.cancel()
        idle_handles, self._idle_handles = self._idle_handles, []
        for handle in idle_handles:
            handle.close()

    @contextmanager
    def _acquire_handle(self) -> Iterator[Handle]:
        """Each concurrent operation has its own handle. One that does not finish is closed."""
        if self._is_closed:
            raise InputError("the searcher is closed")
        try:
            handle, is_open = self._idle_handles.pop(), True
        except IndexError:
            handle, is_open = Handle(self._arguments, self._mode, self._directory), False
        self._busy_handles.add(handle)
        try:
            if not is_open:
                handle.wait()
            yield handle
        except BaseException:
            handle.close()
            raise
        finally:
            self._busy_handles.discard(handle)
        if not handle.is_closed:
            self._idle_handles.append(handle)

    def _run_search(self, queries: Queries, progress: Progress | None) -> Iterator[Columns]:
        with ExitStack() as cleanup:
            converted_queries = _arguments.convert_queries(queries, cleanup)
            with self._acquire_handle() as handle:
                handle.submit(converted_queries)
                yield from handle.read_results(progress)


def make_database(
    sequences: Queries, out: Path, dbtype: Literal["prot", "nucl"], **options: OptionValue
) -> None:
    """Builds the database `out`. `sequences` is as for `Searcher.search`, and `options` are
    makeblastdb's, such as `parse_seqids=True`."""
    with ExitStack() as cleanup:
        path = _arguments.find_path(sequences)
        options["in"] = path or _arguments.write_fasta_file(sequences, cleanup)
        options.setdefault("title", path or os.path.basename(out))
        arguments = format_arguments("makeblastdb", {**options, "out": out, "dbtype": dbtype})
        with closing(Handle(arguments, _native.MAKE_DATABASE)) as handle:
            handle.wait()
