/* The options that determine the layout of a report. */
#pragma once

#include <stdint.h>

#define SB_BLAST_RELEASE "2.17.0+" /* the BLAST+ release whose results are reproduced */

/* The values are those of -outfmt. */
typedef enum {
    SB_FORMAT_PAIRWISE = 0,
    SB_FORMAT_ANCHORED_IDENTITIES = 1,
    SB_FORMAT_ANCHORED = 2,
    SB_FORMAT_FLAT_IDENTITIES = 3,
    SB_FORMAT_FLAT = 4,
    SB_FORMAT_XML = 5,
    SB_FORMAT_TABULAR = 6,
    SB_FORMAT_COMMENTED_TABULAR = 7,
    SB_FORMAT_SEQ_ALIGN_TEXT = 8,
    SB_FORMAT_SEQ_ALIGN_BINARY = 9,
    SB_FORMAT_CSV = 10,
    SB_FORMAT_ARCHIVE = 11,
    SB_FORMAT_SEQ_ALIGN_JSON = 12,
    SB_FORMAT_JSON_FILES = 13,
    SB_FORMAT_XML2_FILES = 14,
    SB_FORMAT_JSON = 15,
    SB_FORMAT_XML2 = 16,
    SB_FORMAT_SAM = 17,
    SB_FORMAT_ORGANISMS = 18,
    SB_FORMAT_CSV_WITH_HEADER = 20,
} sb_format_kind;

constexpr int SB_MAX_COLUMNS = 64;

/* A parsed -outfmt. */
typedef struct {
    sb_format_kind kind;
    char delimiter[16];
    uint8_t column_count, columns[SB_MAX_COLUMNS]; /* indexes into the table of columns.h */
    bool subject_is_reference, with_sequences;     /* SAM's SR and SQ */
} sb_format;

/* Formats 0 to 4 differ only in how they display alignments. */
static inline bool sb_format_is_text_report(const sb_format *format) {
    return format->kind <= SB_FORMAT_FLAT;
}

static inline bool sb_format_is_csv(const sb_format *format) {
    return format->kind == SB_FORMAT_CSV || format->kind == SB_FORMAT_CSV_WITH_HEADER;
}

/* Whether -out is an index of further files, one for each query. */
static inline bool sb_format_has_query_files(const sb_format *format) {
    return format->kind == SB_FORMAT_JSON_FILES || format->kind == SB_FORMAT_XML2_FILES;
}

typedef struct {
    const char *outfmt;
    sb_format format;
    int num_descriptions, num_alignments, line_length;
    int sort_hits, sort_hsps; /* -sorthits, or -1 if not specified, and -sorthsps */
    bool show_gis, html;
    /* For -outfmt 11: the request's option lists as ASN.1 text. The last list is still open. */
    const char *archive_options;
} sb_format_options;
