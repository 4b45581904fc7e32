/* Types and helpers common to the gapped filters, which score bands of diagonals (see
 * band_filter.h). */
#pragma once

#include "engine/protein/seed/query_block.h"
#include "engine/protein/seed/subject_block.h"

/* The query and subject inputs of the seed join. */
typedef struct {
    const sb_seed_plan *plan;
    const sb_query_block *queries;
    const sb_subject_block *subject_block;
    sb_sequence_blocks blocks;
} sb_seed_inputs;

/* A band that has passed the coarse gapped filter. */
typedef struct {
    const sb_sequence_chunk *chunk;
    uint32_t id;
    uint8_t coarse_score;
    sb_band_cutoffs cutoffs;
} sb_scored_band;

static inline sb_band_query sb_get_band_query(const sb_seed_inputs *inputs, uint32_t tile,
                                              int gap_open, int gap_extend) {
    const sb_context_entry *entry = sb_get_tile_context(inputs->queries, tile);
    int rows_before = (int)(tile * SB_QUERY_TILE_SIZE - entry->block_offset);
    return (sb_band_query){&inputs->blocks,  tile * SB_QUERY_TILE_SIZE,
                           rows_before,      (int)entry->context->length - rows_before,
                           (int8_t)gap_open, (int8_t)gap_extend};
}

/* Returns log2 of the size of a lossy deduplication table for `count` entries. */
static inline int sb_get_dedup_table_bits(size_t count) {
    int bits = 4;
    while (bits < 20 && (size_t)1 << bits < 2 * count) bits++;
    return bits;
}

static inline uint32_t sb_hash_to_slot(uint32_t value, int bits) {
    return value * 0x9E3779B1U >> (32 - bits);
}
