/* Arranges the ranks in a grid of groups by fragments. A group is a range of consecutive ranks,
 * whose first is its master. Ranks after the last group are idle. */
#pragma once

#include "engine/db/partition.h"
#include "engine/run/comm.h"
#include "engine/run/options.h"
#include "engine/run/queries.h"
#include "engine/search/search.h"

typedef struct {
    int rank_count, fragment_count, group_count;
    bool has_dedicated_master; /* masters hold no fragment */
    int subgroup_size;         /* this many consecutive ranks hold the same fragment */
} sb_layout;

static inline int sb_layout_get_group_size(sb_layout layout) {
    return layout.fragment_count + layout.has_dedicated_master;
}

/* Returns -1 if `rank` is idle. */
static inline int sb_layout_get_group_index(sb_layout layout, int rank) {
    return rank / sb_layout_get_group_size(layout) < layout.group_count
               ? rank / sb_layout_get_group_size(layout)
               : -1;
}

/* The ranks of a subgroup count separately in fragment_count, but hold one distinct fragment. */
static inline int sb_layout_count_distinct_fragments(sb_layout layout) {
    return layout.fragment_count / layout.subgroup_size;
}

/* Returns the index of the distinct fragment that `rank` holds, or -1 if it holds none. */
static inline int sb_layout_get_fragment_index(sb_layout layout, int rank) {
    int worker_index = rank % sb_layout_get_group_size(layout) - layout.has_dedicated_master;
    return sb_layout_get_group_index(layout, rank) < 0 || worker_index < 0
               ? -1
               : worker_index / layout.subgroup_size;
}

/* Returns the subgroup of world rank `rank`, as ranks within its group; empty if it has none. */
sb_rank_range sb_layout_get_subgroup(sb_layout layout, int rank);

/* Returns SB_EINPUT, and lists valid layouts in `err`, if -fragments, -groups and -master do not
 * fit `rank_count`. */
sb_status sb_layout_check_options(const sb_search_options *options, int rank_count, sb_error *err);

/* The inputs of the cost model that chooses a layout. */
typedef struct {
    const sb_database_info *database;
    sb_query_totals queries;
    sb_search_costs costs;
    uint64_t max_batch_cost; /* in the cost units of queries.h */
    int thread_count;
    uint64_t max_subjects_per_query; /* in the output */
} sb_workload;

/* Returns the layout with the lowest estimated run time among those that the options allow. The
 * options must have passed sb_layout_check_options. */
sb_layout sb_layout_choose(const sb_search_options *options, int rank_count,
                           const sb_workload *workload);

/* Returns the fixed cost of a batch, as the number of query letters that take as long to search. */
uint64_t sb_layout_estimate_batch_cost(sb_layout layout, const sb_workload *workload);
