/* Upper bounds on the preliminary scores of a query's candidates. A compositionally biased query
 * has many more candidates than its hit list keeps, each with dozens of gapped extensions.
 * Smith-Waterman is far cheaper for those, and shows which pairs cannot enter the list. Skipping
 * them never changes the result. */
#pragma once

#include "engine/align/method.h"
#include "engine/protein/seed/candidates.h"

/* For each query with many more of the sorted `candidates` than its list keeps, sets their
 * score_bound and sorts them by it, highest first. */
void sb_bound_candidate_scores(sb_search_context *context, const sb_batch *batch,
                               const sb_preliminary_hit_list *hit_lists, sb_candidate *candidates,
                               size_t count);

/* Returns false if the score_bound of `candidate` shows that `hit_list` would reject it. */
bool sb_can_enter_hit_list(const sb_search_context *context, const sb_query *query,
                           sb_preliminary_hit_list *hit_list, const sb_candidate *candidate);
