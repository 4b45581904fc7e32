/* The probe: a fast first pass that finds each query's close homologs, and estimates their
 * similarity. It streams the subjects past a table of the queries' long words. Around each common
 * word it compares a window of residues, and a pair's estimate is the number of query positions
 * that are identical in any of its windows. An estimate depends only on the pair. */
#pragma once

#include "engine/base/parallel.h"
#include "engine/db/volume.h"
#include "engine/hits/estimate_list.h"
#include "engine/protein/probe/word_table.h"

/* Adds the subjects of `fragment` to lists[q] for each query q of `table`. In a subgroup, a pair is
 * added on the rank to which the seeder would deliver it. Runs as one phase of `parallel_context`.
 */
void sb_probe_fragment(const sb_probe_table *table, const sb_seed_plan *plan,
                       const sb_fragment *fragment, sb_parallel_context *parallel_context,
                       sb_estimate_list *lists, size_t query_count);
