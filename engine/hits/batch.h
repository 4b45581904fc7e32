/* Prepares queries for a search: translates and masks them, and computes their statistics. A query
 * does not depend on the others in its batch. A batch is immutable after initialization. */
#pragma once

#include "engine/base/subgroup.h"
#include "engine/seq/input_options.h"
#include "engine/seq/sequence.h"
#include "engine/stats/context.h"

#include <stddef.h>

constexpr int SB_MAX_CONTEXTS = 6;

typedef struct {
    sb_sequence sequence; /* the -query_loc range, with SB_LOWER_CASE cleared */
    uint8_t context_count;
    const sb_context *contexts;
    uint32_t full_length;
} sb_query;

/* Returns the context of `query` in `frame`, which must exist. */
static inline const sb_context *sb_query_find_context(const sb_query *query, int frame) {
    const sb_context *context = query->contexts;
    while (context->frame != frame) context++;
    return context;
}

typedef struct {
    size_t count;
    sb_query *queries;
} sb_batch;

/* Copies the titles and letters of `sequences`, which the caller may then free. */
void sb_batch_init(sb_batch *batch, const sb_scoring_model *model, const sb_input_options *input,
                   const sb_sequence *sequences, size_t sequence_count, int thread_count);

/* As sb_batch_init, but collective: `ranks`, which all have `sequences`, divide the work of DUST.
 */
void sb_batch_init_on_ranks(sb_batch *batch, const sb_scoring_model *model,
                            const sb_input_options *input, const sb_sequence *sequences,
                            size_t sequence_count, int thread_count, const sb_subgroup *ranks);

void sb_batch_release(sb_batch *batch);
