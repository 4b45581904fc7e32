/* The best-hit filter (-best_hit_overhang and -best_hit_score_edge), which drops an HSP whose query
 * range is contained in that of an HSP with a higher score per residue. */
#pragma once

#include "engine/hits/hit_options.h"
#include "engine/hits/query_intervals.h"

/* Processes `intervals` in order, and sets remaining_count to 0 in those that are dropped. The
 * intervals of one subject must be adjacent. `overhang` is a fraction of an interval's length. */
void sb_apply_best_hit_filter(sb_query_intervals *intervals, const sb_hit_parameters *parameters,
                              double overhang);
