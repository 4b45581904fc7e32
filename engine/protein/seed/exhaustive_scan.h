/* Finds the candidates of the queries to which the seed filters do not apply. It is lossless: it
 * omits no pair in which BLAST could find an HSP.
 *
 * For a long query, every subject is a candidate. Short queries, which would leave most vector
 * lanes empty, are concatenated into groups and scanned for diagonals that reach the gap trigger,
 * provided that such diagonals are rare. */
#pragma once

#include "engine/align/parameters.h"
#include "engine/base/parallel.h"
#include "engine/protein/seed/candidates.h"

typedef struct {
    const sb_search_parameters *parameters;
    const sb_fragment *fragment;
    /* Receives all candidates of some pairs, sorted. Called concurrently by the threads. */
    void (*consume_candidates)(void *state, sb_candidate *candidates, size_t count);
    void *consumer_state;
} sb_exhaustive_scan;

/* Advances the progress of `parallel_context` by the fraction of the queries of `batch` that it
 * scans. */
void sb_exhaustive_scan_run(const sb_exhaustive_scan *scan, const sb_batch *batch,
                            sb_parallel_context *parallel_context);
