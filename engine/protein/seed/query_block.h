/* The contexts of a batch, concatenated for the seed filters. Each context starts on a tile
 * boundary, so its tiles do not depend on the other queries. */
#pragma once

#include "engine/align/method.h"
#include "engine/protein/seed/thresholds.h"

typedef struct {
    const sb_context *context;
    uint32_t query; /* index in the batch */
    uint32_t block_offset;
    sb_seed_thresholds thresholds;
    uint8_t context_index; /* index in the query's contexts */
} sb_context_entry;

typedef struct {
    const sb_seed_plan *plan;
    uint16_t *rows;
    uint8_t *threshold_offsets; /* per position; see sb_compute_threshold_offsets */
    sb_context_entry *contexts;
    uint32_t *tile_contexts;
    uint32_t tile_count;
    uint32_t end_query; /* index of the first query after this block */

    /* Score rows. A residue's row index is its code plus SB_RESIDUE_CODE_COUNT times its local
     * bias. PSSM rows follow those. */
    size_t row_count;
    sb_reduced_score_row *reduced_rows;
    sb_residue_score_row *residue_rows;
    sb_word_scores *word_rows;
} sb_query_block;

/* Adds the queries of `batch` from `first_query` on, while their row indexes fit in 16 bits. Omits
 * those of another seeding kind than the plan's. If `min_scores` is not nullptr, query q
 * needs only the hits that score at least min_scores[q], and is omitted if that is
 * SB_SKIP_MAIN_PASS. */
void sb_query_block_init(sb_query_block *queries, const sb_seed_plan *plan, const sb_batch *batch,
                         const int32_t *min_scores, uint32_t first_query);
void sb_query_block_release(sb_query_block *queries);

static inline const sb_context_entry *sb_get_tile_context(const sb_query_block *queries,
                                                          size_t tile) {
    return &queries->contexts[queries->tile_contexts[tile]];
}
