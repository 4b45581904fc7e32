/* The last gapped filter, for bands whose narrow-band score is between reject_cutoff and
 * accept_cutoff. Its band covers enough of the pair to require nearly BLAST's cutoff score.
 *
 * Such bands are rare, so those of a tile group are batched to fill the vector lanes. Bands on
 * nearby diagonals of one subject chunk use a single alignment. */
#pragma once

#include "engine/protein/seed/scored_band.h"

typedef struct {
    sb_scored_band band;
    uint32_t tile, lane;
} sb_pending_band;

typedef struct {
    const sb_sequence_chunk *chunk;
    int32_t column; /* chunk offset of the tile group's first row on the center diagonal */
} sb_wide_band_lane;

/* One thread's workspace. Zero-initialized means empty. */
typedef struct {
    SB_ARRAY(sb_pending_band) pending; /* input; all of one tile group */
    SB_ARRAY(sb_wide_band_lane) lanes;
    SB_ARRAY(uint32_t) dedup_table;
    SB_ARRAY(uint8_t) residues, scores;
} sb_wide_band_filter;

/* Returns the first tile of the tile group that contains `tile`. Tile groups are counted from the
 * start of their context. */
uint32_t sb_get_tile_group_start(const sb_query_block *queries, uint32_t tile);

/* Removes the bands whose wide-band score is below accept_cutoff from filter->pending. */
void sb_wide_band_filter_run(sb_wide_band_filter *filter, const sb_seed_inputs *inputs);
void sb_wide_band_filter_release(sb_wide_band_filter *filter);
