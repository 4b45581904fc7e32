"""Owns a handle of the library, and converts its results."""

import ctypes
import os
import re
import threading
import warnings
import weakref
from collections.abc import Callable, Iterator
from itertools import repeat
from typing import Any

from . import _native
from ._arguments import create_string_array
from ._errors import ERRORS_BY_STATUS, CancelledError, Error, ScatterblastWarning
from ._native import decode_text, library
from ._records import Alignment, Sequence

Columns = dict[str, list[Any]]
Progress = Callable[[float], object]

# The name, memoryview format and offset of each numeric field of the C structure.
NUMBER_FIELDS: list[tuple[str, Any, int]] = [
    (field[0], vars(field[1])["_type_"], getattr(_native.Alignment, field[0]).offset)
    for field in _native.Alignment._fields_
    if field[0] not in _native.STRING_FIELDS
]


def read_columns(update: _native.Update, has_rows: bool) -> Columns:
    """Converts by column, which is many times faster than reading each structure's fields."""
    record_size = ctypes.sizeof(_native.Alignment)
    records = memoryview(ctypes.string_at(update.alignments, update.count * record_size))
    columns: Columns = {}
    for name, code, offset in NUMBER_FIELDS:
        items = records.cast(code)
        columns[name] = items[offset // items.itemsize :: record_size // items.itemsize].tolist()
    strings = decode_text(ctypes.string_at(update.text, update.text_size - 1)).split("\0")
    for index, name in enumerate(_native.STRING_FIELDS):
        columns[name] = strings[index :: len(_native.STRING_FIELDS)]
    if not has_rows:
        columns["aligned_query"] = columns["aligned_subject"] = [None] * update.count
    return columns


def create_alignments(columns: Columns) -> Iterator[Alignment]:
    rows = zip(*(columns[name] for name in Alignment._fields))
    return map(tuple.__new__, repeat(Alignment), rows)  # as Alignment._make, without a Python call


def format_message(text: str) -> str:
    """Renames the unnamed file that holds FASTA text."""
    return re.sub(r"/proc/\d+/fd/\d+", "<input>", text.removeprefix("scatterblast: warning: "))


def check_status(status: int, error: _native.Error) -> None:
    if status:
        raise ERRORS_BY_STATUS.get(status, Error)(
            format_message(error.text.decode(errors="replace"))
        )


class Handle:
    """One thread uses it; any thread may close it, which cancels its operation."""

    def __init__(self, arguments: list[str], mode: int, directory: bytes | None = None) -> None:
        self._arguments = create_string_array(arguments)  # the library borrows them
        self._has_rows = mode == _native.SEARCH
        self._lock = threading.RLock()
        self.is_closed = False
        self._pointer, error = ctypes.c_void_p(), _native.Error()
        status = library.scatterblast_start(self._arguments, mode, directory, self._pointer, error)
        check_status(status, error)
        live_handles.add(self)
        self._finalize = weakref.finalize(self, library.scatterblast_close, self._pointer)
        self._finalize.atexit = False  # a daemon thread may be polling; the child exits by itself

    def close(self) -> None:
        self.is_closed = True
        with self._lock:
            self._finalize()

    def reset_lock(self) -> None:
        self._lock = threading.RLock()

    def _call(self, function: Callable[..., int], *arguments: object) -> None:
        """The caller holds the lock while it uses the result."""
        if self.is_closed:
            raise CancelledError("the search was cancelled, or its Searcher was closed")
        error = _native.Error()
        check_status(function(self._pointer, *arguments, error), error)

    def submit(self, queries: _native.Queries) -> None:
        with self._lock:
            self._call(library.scatterblast_submit, queries)

    def read_results(self, progress: Progress | None = None) -> Iterator[Columns]:
        """Python handles signals between the polls, each of which is short."""
        update, log = _native.Update(), ""
        while not update.is_finished:
            with self._lock:
                self._call(library.scatterblast_poll, update)
                columns = read_columns(update, self._has_rows) if update.count else None
                if update.is_finished:
                    log = decode_text(library.scatterblast_get_warnings(self._pointer))
            if progress:
                progress(update.fraction_done)
            if columns:
                yield columns
        for line in log.splitlines():
            warnings.warn(format_message(line), ScatterblastWarning, stacklevel=1)

    def wait(self) -> None:
        """Completes an operation that has no alignments."""
        next(self.read_results(), None)

    def fetch(self, location: _native.Location) -> Sequence:
        sequence = _native.Sequence()
        with self._lock:
            self._call(library.scatterblast_fetch, location, sequence)
            return Sequence(*map(decode_text, (sequence.id, sequence.title, sequence.letters)))


live_handles: weakref.WeakSet[Handle] = weakref.WeakSet()


def reset_locks() -> None:
    """The threads that held them do not exist in a forked process."""
    for handle in live_handles:
        handle.reset_lock()


os.register_at_fork(after_in_child=reset_locks)
