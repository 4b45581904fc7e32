/* Finds the candidate pairs of a query batch and a database fragment for the preliminary stage. It
 * processes one subject block at a time, within a memory limit. */
#pragma once

#include "engine/protein/seed/pass.h"

constexpr double SB_MAX_SPARSE_EVALUE = 0.01; /* random seed hits are rare below it */

typedef struct {
    const sb_seed_plan *plan;
    const sb_fragment *fragment;
    size_t memory_limit; /* bytes */
    /* Receives sorted candidates, which it may modify, as one progress step. All candidates of a
     * pair come in one call. */
    void (*consume_candidates)(void *state, sb_candidate *candidates, size_t count);
    void *consumer_state;
    const int32_t *min_scores; /* optional; see sb_query_block_init */
} sb_seeder;

/* Seeds the queries of `batch` to which the seed filters apply, and advances the progress of
 * `parallel_context` to 1. In a subgroup, each pair is delivered on exactly one rank. */
void sb_seeder_run(const sb_seeder *seeder, const sb_batch *batch,
                   sb_parallel_context *parallel_context);

/* Returns the maximum number of query positions in one pass over a subject block. A longer batch is
 * no faster per position. */
size_t sb_seeder_get_pass_length(const sb_search_parameters *parameters, size_t memory_limit);

/* Returns the approximate maximum number of database letters in one subject block. */
double sb_seeder_estimate_max_block_letters(const sb_scoring_model *model, size_t memory_limit);
