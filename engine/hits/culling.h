/* The culling filter (-culling_limit), which drops an HSP whose query range is dominated by at
 * least that many other HSPs (Berman et al., 2000). */
#pragma once

#include "engine/hits/query_intervals.h"

/* Processes `intervals` in order. On return, the culled ones have remaining_count <= 0. */
void sb_cull_intervals(sb_query_intervals *intervals, const sb_query *query, int culling_limit);
