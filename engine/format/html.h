/* The markup that -html adds to the text reports. Without -html, these functions add nothing. */
#pragma once

#include "engine/format/query_report.h"

static inline bool sb_is_html(const sb_report *report) { return report->search->formatting.html; }

/* Appends `markup` verbatim. */
void sb_html_put_markup(sb_buffer *out, const sb_report *report, const char *markup);

/* Escapes the user-supplied text from offset `start` to the end of `out`. */
void sb_html_escape_text(sb_buffer *out, size_t start, const sb_report *report);

void sb_html_put_header(sb_buffer *out, const sb_report *report);
void sb_html_put_footer(sb_buffer *out, const sb_report *report);

/* Appends the start tag `<a PREFIX...>` whose attribute value ends with the current hit's anchor
 * name. */
void sb_html_open_anchor(sb_buffer *out, const sb_query_report *query_report, const char *prefix);

typedef enum { SB_LINK_IN_DESCRIPTIONS, SB_LINK_IN_ALIGNMENTS } sb_link_context;

/* Appends `label`, escaped, and linked to NCBI's record of `defline` if that has a public
 * accession. `rank` is the hit's 1-based index in the report. */
void sb_html_put_record_link(sb_buffer *out, const sb_query_report *query_report,
                             const sb_defline *defline, sb_bytes label, sb_link_context context,
                             size_t rank);

/* Appends aligned letters, with a font element around each masked run. */
void sb_html_put_letters(sb_buffer *out, const sb_report *report, const char *letters,
                         size_t letter_count);
