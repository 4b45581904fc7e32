#include "engine/protein/seed/wide_band_filter.h"

#include <string.h>

constexpr int DIAGONAL_STEP = 16;
constexpr int LANE_MARGIN =
    SB_WIDE_FLANK + SB_WIDE_DIAGONALS / 2; /* residues on each side of the tile group */
constexpr int LANE_LENGTH = SB_TILE_GROUP_SIZE + 2 * LANE_MARGIN;
constexpr int LANES_PER_CALL = 64;

uint32_t sb_get_tile_group_start(const sb_query_block *queries, uint32_t tile) {
    uint32_t first_tile = sb_get_tile_context(queries, tile)->block_offset / SB_QUERY_TILE_SIZE;
    return tile - (tile - first_tile) % (SB_TILE_GROUP_SIZE / SB_QUERY_TILE_SIZE);
}

static sb_wide_band_lane compute_lane(const sb_pending_band *pending, uint32_t group_start) {
    const sb_sequence_chunk *chunk = pending->band.chunk;
    uint32_t column =
        pending->band.id - chunk->block_offset - (pending->tile - group_start) * SB_QUERY_TILE_SIZE;
    return (sb_wide_band_lane){chunk,
                               (int32_t)((column + DIAGONAL_STEP / 2) & -(uint32_t)DIAGONAL_STEP)};
}

/* Assigns each pending band a lane, merging equal lanes with a lossy hash table. A missed duplicate
 * costs time but does not change the result. */
static void assign_lanes(sb_wide_band_filter *filter, uint32_t group_start) {
    const size_t count = filter->pending.count;
    const int bits = sb_get_dedup_table_bits(count);
    uint32_t *dedup_table =
        memset(SB_RESERVE(filter->dedup_table, (size_t)1 << bits), 0, sizeof *dedup_table << bits);
    sb_wide_band_lane *lanes = SB_RESERVE(filter->lanes, count);
    uint32_t lane_count = 0;
    for (sb_pending_band *pending = filter->pending.data; pending < filter->pending.data + count;
         pending++) {
        const sb_wide_band_lane lane = compute_lane(pending, group_start);
        uint32_t *slot =
            &dedup_table[sb_hash_to_slot(lane.chunk->block_offset + (uint32_t)lane.column, bits)];
        if (!lane_count || lanes[*slot].chunk != lane.chunk || lanes[*slot].column != lane.column) {
            *slot = lane_count++;
            lanes[*slot] = lane;
        }
        pending->lane = *slot;
    }
    filter->lanes.count = lane_count;
}

/* Copies the subject residues of `lane` to `residues`, with sentinels outside its chunk. */
static void copy_lane_residues(const uint8_t *subjects, sb_wide_band_lane lane, uint8_t *residues) {
    const int64_t first = (int64_t)lane.column - LANE_MARGIN, from = SB_MAX(first, 0);
    const int64_t to = SB_MIN(first + LANE_LENGTH, (int64_t)lane.chunk->length);
    memset(residues, SB_SENTINEL, LANE_LENGTH);
    memcpy(residues + (from - first), subjects + lane.chunk->block_offset + from,
           (size_t)(to - from));
}

static void score_lanes(sb_wide_band_filter *filter, const sb_seed_inputs *inputs,
                        uint32_t group_start) {
    const sb_scoring_model *model = inputs->plan->model;
    uint8_t *residues = SB_RESERVE(filter->residues, (size_t)LANES_PER_CALL * LANE_LENGTH);
    uint8_t *scores = SB_RESERVE(filter->scores, filter->lanes.count);
    sb_sequence_blocks blocks = inputs->blocks;
    blocks.subjects = residues + LANE_MARGIN;
    sb_band_query band_query =
        sb_get_band_query(inputs, group_start, model->options.gap_open, model->options.gap_extend);
    band_query.blocks = &blocks;
    for (size_t first = 0; first < filter->lanes.count; first += LANES_PER_CALL) {
        uint32_t band_ids[LANES_PER_CALL];
        const size_t count = SB_MIN(filter->lanes.count - first, LANES_PER_CALL);
        for (uint32_t i = 0; i < count; i++) {
            band_ids[i] = i * LANE_LENGTH;
            copy_lane_residues(inputs->blocks.subjects, filter->lanes.data[first + i],
                               residues + band_ids[i]);
        }
        sb_band_kernels_select(model->isa)
            ->score_wide(&band_query, band_ids, count, scores + first);
    }
}

void sb_wide_band_filter_run(sb_wide_band_filter *filter, const sb_seed_inputs *inputs) {
    if (!filter->pending.count) return;
    const uint32_t group_start =
        sb_get_tile_group_start(inputs->queries, filter->pending.data->tile);
    assign_lanes(filter, group_start);
    score_lanes(filter, inputs, group_start);
    size_t kept_count = 0;
    for (size_t i = 0; i < filter->pending.count; i++) {
        const sb_pending_band pending = filter->pending.data[i];
        filter->pending.data[kept_count] = pending;
        kept_count += filter->scores.data[pending.lane] >= pending.band.cutoffs.accept_cutoff;
    }
    filter->pending.count = kept_count;
}

void sb_wide_band_filter_release(sb_wide_band_filter *filter) {
    free(filter->pending.data);
    free(filter->lanes.data);
    free(filter->dedup_table.data);
    free(filter->residues.data);
    free(filter->scores.data);
}
