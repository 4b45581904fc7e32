/* Merges the hit keys of all fragments, to find each query's global cutoffs. */
#pragma once

#include "engine/run/comm.h"
#include "engine/search/search.h"

/* Collective on `group`. Returns the cutoffs of `stage` for `queries`, on every rank. The caller
 * frees them. `search` is nullptr on a rank whose search is cancelled. At most about `memory_limit`
 * bytes of keys are merged at a time. */
sb_hit_cutoffs *sb_merge_hit_cutoffs(const sb_comm *group, const sb_search_parameters *parameters,
                                     const sb_search *search, sb_search_stage stage,
                                     sb_item_range queries, size_t memory_limit, int thread_count);
