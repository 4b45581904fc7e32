/* Writes the table of one-line descriptions of -outfmt 0, with one line per subject. */
#pragma once

#include "engine/format/sort_order.h"

/* `hits` has query_report->hits->count elements, from sb_report_sort_hits(). */
sb_status sb_put_descriptions(sb_buffer *out, sb_query_report *query_report,
                              const sb_sorted_hit *hits, sb_error *err);

/* Appends the id that -outfmt 0 displays for a parsed defline. */
void sb_put_display_id(sb_buffer *out, const sb_query_report *query_report,
                       const sb_defline *defline);
