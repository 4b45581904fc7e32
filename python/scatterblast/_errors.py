"""An exception for each status of the library."""


class Error(Exception):
    """The base class of this package's exceptions."""


class InputError(Error, ValueError):
    """An option, a query or a sequence id is invalid."""


class DatabaseError(Error):
    """The database is missing or corrupt, or changed while it was open."""


class OutOfMemoryError(Error, MemoryError):
    """The search ran out of memory. Its memory has been freed."""


class OutputError(Error):
    """A database, a PSSM or a scratch file cannot be written."""


class CancelledError(Error):
    """The search was ended by `Searcher.cancel` or `Searcher.close`."""


class ScatterblastWarning(UserWarning):
    """A warning that the command would print."""


ERRORS_BY_STATUS = {
    1: InputError,
    2: DatabaseError,
    4: OutOfMemoryError,
    6: OutputError,
    75: CancelledError,
}
