/* Defines the columns of the tabular formats (-outfmt 6, 7 and 10). */
#pragma once

#include "engine/format/query_report.h"

typedef enum {
    SB_COLUMN_NUMBER,
    SB_COLUMN_TEXT,     /* user-supplied text, which must be escaped */
    SB_COLUMN_TAXON,    /* a name from taxdb, which must be escaped */
    SB_COLUMN_SEQUENCE, /* requires sb_render_alignment() */
} sb_column_kind;

typedef struct {
    const char *name, *label;
    sb_column_kind kind;
    void (*put_value)(sb_buffer *out, sb_query_report *query_report, int variant);
    int variant;
} sb_column;

constexpr int SB_STANDARD_COLUMN_COUNT = 12; /* "std" expands to this prefix of sb_columns */

extern const sb_column sb_columns[];
extern const size_t sb_column_count;
