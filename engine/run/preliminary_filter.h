/* Applies -culling_limit or -best_hit_* to a batch's preliminary HSPs, over all fragments and
 * before the hit lists are truncated. */
#pragma once

#include "engine/run/comm.h"
#include "engine/search/search.h"

/* Collective on `group`. Call it between sb_search_run_preliminary_stage and the first merge.
 * `search` is nullptr on a rank whose run was cancelled. */
void sb_filter_preliminary_lists(const sb_comm *group, const sb_search_parameters *parameters,
                                 const sb_batch *batch, sb_search *search, int thread_count);
