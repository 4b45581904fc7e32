/* Writes the alignments of -outfmt 1 to 4: all of a query's alignments, stacked under the query. */
#pragma once

#include "engine/format/sort_order.h"

sb_status sb_put_query_anchored_alignments(sb_buffer *out, sb_query_report *query_report,
                                           const sb_sorted_hit *hits, size_t hit_count,
                                           sb_error *err);
