/* BLAST's word search and ungapped extension for one query-subject pair. It produces exactly the
 * ungapped HSPs that BLAST would extend with gaps. A word finder belongs to one thread. */
#pragma once

#include "engine/align/extender.h"
#include "engine/align/parameters.h"
#include "engine/hits/batch.h"

typedef struct sb_word_finder sb_word_finder;

sb_word_finder *sb_word_finder_create(const sb_search_parameters *parameters);
void sb_word_finder_destroy(sb_word_finder *finder);

/* Sets the query for subsequent searches. Borrows `query`. */
void sb_word_finder_set_query(sb_word_finder *finder, const sb_query *query);

/* Appends to `out`, in unspecified order, the ungapped HSPs of all query contexts that reach their
 * gap trigger. The seed of each is the point from which BLAST would start a gapped extension. */
void sb_word_finder_search_subject(sb_word_finder *finder, sb_sequence_view subject, int frame,
                                   sb_hsps *out);

/* Like sb_word_finder_search_subject, for one query context and one `diagonal` (subject position
 * minus query position). */
void sb_word_finder_search_diagonal(sb_word_finder *finder, uint8_t context, int64_t diagonal,
                                    sb_sequence_view subject, int frame, sb_hsps *out);

/* Like sb_word_finder_search_diagonal, for a long query and the diagonals from `band_start` to
 * `band_end`. Here a diagonal is the query position, possibly outside the context, that is aligned
 * to the first residue of the subject frame. HSPs stay within `query`, a range of the context. */
void sb_word_finder_search_band(sb_word_finder *finder, uint8_t context, sb_sequence_view query,
                                int64_t band_start, int64_t band_end, sb_sequence_view subject,
                                int frame, sb_hsps *out);
