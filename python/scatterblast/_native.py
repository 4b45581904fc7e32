"""The declarations of scatterblast.h. ctypes releases the GIL during every call."""

import ctypes
import os
from ctypes import POINTER, c_char_p, c_double, c_int, c_int64, c_size_t, c_uint32, c_void_p

SEARCH, SEARCH_WITHOUT_ROWS, MAKE_DATABASE = range(3)


class Error(ctypes.Structure):
    _fields_ = [("text", ctypes.c_char * 1024)]


class Alignment(ctypes.Structure):
    """Has the field names of the public Alignment."""

    _fields_ = [
        ("query_index", c_size_t),
        ("subject_id", c_char_p),
        ("subject_title", c_char_p),
        ("subject_length", c_int64),
        ("query_start", c_int64),
        ("query_end", c_int64),
        ("subject_start", c_int64),
        ("subject_end", c_int64),
        ("query_frame", c_int),
        ("subject_frame", c_int),
        ("score", ctypes.c_int32),
        ("bit_score", c_double),
        ("evalue", c_double),
        ("length", c_uint32),
        ("identities", c_uint32),
        ("gaps", c_uint32),
        ("aligned_query", c_char_p),
        ("aligned_subject", c_char_p),
        ("query_id", c_char_p),
        ("query_length", c_int64),
        ("percent_identity", c_double),
        ("mismatches", c_uint32),
        ("gap_opens", c_uint32),
        ("positives", c_uint32),
        ("query_coverage", c_uint32),
        ("subject_index", c_uint32),
        ("subject_taxid", c_uint32),
        ("iteration", c_uint32),
    ]


# The order of the strings in Update.text.
STRING_FIELDS = ("query_id", "subject_id", "subject_title", "aligned_query", "aligned_subject")


class Location(ctypes.Structure):
    _fields_ = [("id", c_char_p), ("index", c_uint32), ("start", c_int64), ("end", c_int64)]


class Sequence(ctypes.Structure):
    _fields_ = [("id", c_char_p), ("title", c_char_p), ("letters", c_char_p)]


class Queries(ctypes.Structure):
    _fields_ = [
        ("path", c_char_p),
        ("sequences", POINTER(c_char_p)),
        ("deflines", POINTER(c_char_p)),
        ("count", c_size_t),
    ]


class Update(ctypes.Structure):
    _fields_ = [
        ("alignments", c_void_p),
        ("count", c_size_t),
        ("text", c_void_p),
        ("text_size", c_size_t),
        ("fraction_done", c_double),
        ("is_finished", c_int),
    ]


# The file is a link to the installed library, or in a wheel the library itself.
library = ctypes.CDLL(f"{os.path.dirname(__file__)}/libscatterblast.so")
library.scatterblast_start.argtypes = [
    POINTER(c_char_p),
    c_int,
    c_char_p,
    POINTER(c_void_p),
    POINTER(Error),
]
library.scatterblast_submit.argtypes = [c_void_p, POINTER(Queries), POINTER(Error)]
library.scatterblast_poll.argtypes = [c_void_p, POINTER(Update), POINTER(Error)]
library.scatterblast_fetch.argtypes = [
    c_void_p,
    POINTER(Location),
    POINTER(Sequence),
    POINTER(Error),
]
library.scatterblast_close.argtypes = [c_void_p]
library.scatterblast_close.restype = None
library.scatterblast_get_warnings.argtypes = [c_void_p]
library.scatterblast_get_warnings.restype = c_char_p
library.scatterblast_version.restype = c_char_p


def decode_text(text: bytes) -> str:
    """Bytes that are not UTF-8 become surrogates, as in file names, so that no id is altered."""
    return text.decode(errors="surrogateescape")


def get_version() -> str:
    return decode_text(library.scatterblast_version())
