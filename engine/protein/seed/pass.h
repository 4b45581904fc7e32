/* One pass of a range of query tiles over a subject block: the seed join, fed by a seed source
 * and followed by the gapped filters. */
#pragma once

#include "engine/base/parallel.h"
#include "engine/protein/seed/gapped_filter.h"
#include "engine/protein/seed/seed_source.h"

typedef struct {
    sb_seed_inputs inputs;
    uint32_t first_tile, end_tile;
    const sb_seed_source *source;
    size_t memory_limit;              /* bytes for the seed hits of all threads */
    size_t max_candidates;            /* per thread */
    sb_gapped_filter *const *filters; /* one per thread; they receive the candidates */
    sb_page_buffer *bin_buffers;      /* one per thread */
} sb_seed_pass;

/* Advances the progress of `parallel_context` to `progress_end`. Stops and returns false as soon as
 * a thread has more than pass->max_candidates. */
bool sb_seed_pass_run(const sb_seed_pass *pass, sb_parallel_context *parallel_context,
                      double progress_end);
