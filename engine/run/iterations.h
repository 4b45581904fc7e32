/* Runs the PSI-BLAST iterations of one batch. Its queries advance together, and each is removed
 * after its last iteration. The rank that owns a query's merged hits formats the iteration's report
 * and computes the next profile, which all ranks of the group then receive. Output is deferred
 * until the batch's last iteration. */
#pragma once

#include "engine/pssm/pssm.h"
#include "engine/run/comm.h"
#include "engine/run/output/pssm_file.h"
#include "engine/run/search_setup.h"
#include "engine/search/search.h"

/* Reduces `limits` so that a batch's profiles and deferred output fit in about `memory_limit`
 * bytes. */
sb_batch_limits sb_iterations_reduce_batch_limits(const sb_search_options *options,
                                                  sb_batch_limits limits, size_t memory_limit);

typedef struct sb_iterations sb_iterations;

/* Borrows `setup`, `group` and `batch`. `input_pssm` belongs to the batch's only query, or is
 * nullptr; it is modified. Only the last of the run's `total_query_count` queries saves its
 * PSSMs. */
sb_iterations *sb_iterations_create(const sb_search_setup *setup, const sb_comm *group,
                                    const sb_batch *batch, sb_pssm *input_pssm,
                                    uint64_t total_query_count);

/* Gives query `query_index` a PSSM for iteration 1, and modifies `pssm`. Thread-safe for distinct
 * queries. The second function is collective on the group, and must follow when each rank has set
 * those of the queries that it owns. */
void sb_iterations_set_initial_pssm(sb_iterations *iterations, size_t query_index, sb_pssm *pssm);
void sb_iterations_share_initial_pssms(sb_iterations *iterations);

/* Returns the queries of the current iteration: none after the last. Valid until
 * sb_iterations_advance. */
const sb_batch *sb_iterations_get_batch(const sb_iterations *iterations);

/* Returns the estimated fraction of all iterations that is done, given `fraction_done` of the
 * current one. */
double sb_iterations_get_progress(const sb_iterations *iterations, double fraction_done);

/* Processes the merged `hits` of query `query_index` of the current iteration. Thread-safe for
 * distinct queries. */
sb_status sb_iterations_process_hits(sb_iterations *iterations, size_t query_index,
                                     const sb_hit_list *hits, sb_error *err);

/* Collective on the group. Call it after sb_iterations_process_hits for every query that this rank
 * owns. */
void sb_iterations_advance(sb_iterations *iterations);

/* Collective on the group; frees `iterations`. For each query i of the full batch that this rank
 * owns, appends its report to texts[i] and its PSSM files, if any, to `files`. */
void sb_iterations_finish(sb_iterations *iterations, int thread_count, sb_buffer *texts,
                          sb_pssm_files *files);
