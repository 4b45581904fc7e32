/* The preliminary and traceback stages of -exact for one pair, from its candidate regions to its
 * hit record. An sb_exact_aligner is one thread's workspace. */
#pragma once

#include "engine/exact/candidate_regions.h"

typedef struct sb_exact_aligner sb_exact_aligner;

sb_exact_aligner *sb_exact_aligner_create(const sb_exact_scoring *scoring); /* borrows scoring */
void sb_exact_aligner_destroy(sb_exact_aligner *aligner);                   /* accepts nullptr */

/* Returns the HSPs that pass the preliminary E-value cutoff with the unadjusted matrix, valid until
 * the next call. `regions` must belong to one pair, and are modified. */
const sb_hsps *sb_exact_run_preliminary_stage(sb_exact_aligner *aligner,
                                              sb_candidate_region *regions, size_t count);

/* Appends one sb_hit to `out`, or nothing if no alignment passes the E-value cutoff. */
void sb_exact_run_traceback_stage(sb_exact_aligner *aligner, const sb_query *query,
                                  sb_subject_ref subject, const sb_hsp *hsps, size_t count,
                                  sb_buffer *out);
