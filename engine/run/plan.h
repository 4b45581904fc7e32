/* Plans a run's layout and batch sizes, prints the plan for -dry_run, and writes -report. */
#pragma once

#include "engine/run/layout.h"
#include "engine/run/run_statistics.h"
#include "engine/run/schedule.h"
#include "engine/run/search_setup.h"

/* Trivially copyable, so that it can be broadcast. */
typedef struct {
    sb_layout layout;
    sb_query_totals queries;
    size_t memory_limit; /* bytes per rank */
    int thread_count;    /* of rank 0 */
    sb_batch_sizes batch_sizes;
    uint64_t max_batch_queries;
} sb_plan;

sb_plan sb_plan_compute(const sb_search_setup *setup, const sb_resources *resources, int rank_count,
                        sb_query_totals queries);

/* Checks the output paths, opens the queries and computes *plan; with -dry_run, also prints it. The
 * options must have passed sb_layout_check_options, and a file database must be registered in
 * resources->signal_state. The caller closes *queries, also after a failure. */
sb_status sb_plan_init(const sb_search_setup *setup, const sb_resources *resources, int rank_count,
                       sb_queries **queries, sb_plan *plan, sb_error *err);

/* Writes the JSON file of -report, if specified. `rank_statistics` has one element per rank. */
sb_status sb_plan_write_report(const sb_plan *plan, const sb_search_setup *setup,
                               const sb_run_statistics *rank_statistics, sb_error *err);
