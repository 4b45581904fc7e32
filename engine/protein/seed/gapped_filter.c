#include "engine/protein/seed/gapped_filter.h"

#include <string.h>

constexpr int MAX_PENDING_BANDS = 1 << 14;
constexpr int QUERY_REGION_LENGTH = 4 * SB_QUERY_TILE_SIZE;

/* Removes duplicate band ids with a lossy hash table. A missed duplicate costs time but does not
 * change the result. */
static void drop_duplicate_bands(sb_gapped_filter *filter) {
    sb_band_ids *band_ids = &filter->band_ids;
    int bits = sb_get_dedup_table_bits(band_ids->count);
    uint32_t *dedup_table = SB_RESERVE(filter->dedup_table, (size_t)1 << bits);
    memset(dedup_table, 0xFF, sizeof *dedup_table << bits); /* UINT32_MAX is not a valid band id */
    size_t kept_count = 0;
    for (size_t i = 0; i < band_ids->count; i++) {
        uint32_t band_id = band_ids->data[i], *slot = &dedup_table[sb_hash_to_slot(band_id, bits)];
        band_ids->data[kept_count] = band_id;
        kept_count += *slot != band_id;
        *slot = band_id;
    }
    band_ids->count = kept_count;
}

/* Returns the tile row at the midpoint of the best ungapped segment on the band's center
 * diagonal. */
static uint32_t find_anchor_row(const sb_sequence_blocks *blocks, uint32_t tile_start,
                                uint32_t band_id) {
    int sum = 0, max_score = INT8_MIN - 1;
    uint32_t start = 0, middle = 0;
    for (uint32_t row = 0; row < SB_QUERY_TILE_SIZE; row++) {
        uint16_t query_row = blocks->queries[tile_start + row];
        uint8_t letter = blocks->subjects[band_id + row];
        if (query_row == SB_SENTINEL_ROW || letter == SB_SENTINEL) continue;
        start = sum > 0 ? start : row;
        sum = SB_MAX(sum, 0) + sb_get_residue_score(blocks, query_row, letter);
        middle = sum > max_score ? (start + row) / 2 : middle;
        max_score = SB_MAX(max_score, sum);
    }
    return middle;
}

/* A pair that is searched over its full length needs one anchor, except in anchors-only mode, which
 * needs one per QUERY_REGION_LENGTH positions of each context. */
static sb_dedup_key get_dedup_key(const sb_seed_inputs *inputs, uint32_t tile) {
    const sb_scoring_model *model = inputs->plan->model;
    const sb_context_entry *entry = sb_get_tile_context(inputs->queries, tile);
    if (!sb_is_full_length_search(model, entry->context))
        return (sb_dedup_key){entry->query, SB_NO_QUERY_REGION};
    const uint32_t query_region =
        (tile * SB_QUERY_TILE_SIZE - entry->block_offset) / QUERY_REGION_LENGTH * SB_MAX_CONTEXTS +
        entry->context_index;
    const bool anchors_only = inputs->plan->parameters->uses_anchors_only;
    return (sb_dedup_key){entry->query, anchors_only ? query_region : 0};
}

static sb_pair_cache_entry *get_cache_slot(sb_gapped_filter *filter, sb_dedup_key key,
                                           const sb_sequence_chunk *chunk) {
    return &filter->pair_cache[sb_hash_to_slot(
        (key.query + (key.query_region << 12)) * 1000003 + chunk->index, SB_PAIR_CACHE_BITS)];
}

/* Whether `slot` holds a candidate for this `key` and `chunk`. */
static bool has_cached_candidate(const sb_pair_cache_entry *slot, sb_dedup_key key,
                                 const sb_sequence_chunk *chunk) {
    return slot->chunk == chunk && slot->key.query == key.query &&
           slot->key.query_region == key.query_region;
}

static void add_candidate(sb_gapped_filter *filter, const sb_seed_inputs *inputs, uint32_t tile,
                          sb_scored_band band) {
    const sb_context_entry *entry = sb_get_tile_context(inputs->queries, tile);
    const sb_sequence_chunk *chunk = band.chunk;
    uint32_t row = find_anchor_row(&inputs->blocks, tile * SB_QUERY_TILE_SIZE, band.id);
    sb_anchor anchor = {
        .query_position = (int32_t)(tile * SB_QUERY_TILE_SIZE + row - entry->block_offset),
        .subject_position = (int32_t)(band.id + row - chunk->block_offset + chunk->start),
        .context = entry->context_index,
        .subject_frame = chunk->frame,
        .filter_score = band.coarse_score};
    const sb_dedup_key key = get_dedup_key(inputs, tile);
    sb_candidate candidate = {key.query, chunk->volume, chunk->index, key.query_region,
                              .anchor = anchor};
    sb_pair_cache_entry *slot = get_cache_slot(filter, key, chunk);
    if (key.query_region == SB_NO_QUERY_REGION) {
        SB_PUSH(filter->candidates, candidate);
    } else if (!has_cached_candidate(slot, key, chunk)) {
        *slot = (sb_pair_cache_entry){chunk, key, (uint32_t)filter->candidates.count, tile,
                                      band.coarse_score};
        SB_PUSH(filter->candidates, candidate);
    } else if (band.coarse_score > slot->filter_score ||
               sb_compare_candidates(&candidate, &filter->candidates.data[slot->candidate_index]) <
                   0) {
        slot->filter_score = band.coarse_score;
        slot->tile = tile;
        filter->candidates.data[slot->candidate_index] = candidate;
    }
}

/* Stores the bands whose coarse gapped score reaches the cutoff in filter->scored_bands. */
static void run_coarse_filter(sb_gapped_filter *filter, const sb_seed_inputs *inputs,
                              uint32_t tile) {
    const sb_seed_plan *plan = inputs->plan;
    const sb_band_ids *band_ids = &filter->band_ids;
    uint8_t *scores = SB_RESERVE(filter->scores, band_ids->count);
    const sb_band_query band_query =
        sb_get_band_query(inputs, tile, plan->coarse_gap_open, plan->coarse_gap_extend);
    const sb_band_kernels *kernels = sb_band_kernels_select(plan->model->isa);
    (plan->scores_diagonals ? kernels->score_diagonal : kernels->score_coarse)(
        &band_query, band_ids->data, band_ids->count, scores);

    const sb_context_entry *entry = sb_get_tile_context(inputs->queries, tile);
    const sb_dedup_key key = get_dedup_key(inputs, tile);
    uint8_t threshold = entry->thresholds.coarse;
    sb_scored_band *passed = SB_RESERVE(filter->scored_bands, band_ids->count);
    size_t count = 0;
    for (size_t i = 0; i < band_ids->count; i++) {
        passed[count] = (sb_scored_band){.id = band_ids->data[i], .coarse_score = scores[i]};
        count += scores[i] >= threshold;
    }
    filter->scored_bands.count = count;
    /* One loop per dependent load, so that the cache misses of different bands overlap. */
    for (size_t i = 0; i < count; i++) {
        passed[i].chunk = sb_subject_block_get_chunk_hint(inputs->subject_block, passed[i].id);
        __builtin_prefetch(passed[i].chunk);
        __builtin_prefetch(passed[i].chunk + 1);
    }
    for (size_t i = 0; i < count; i++) {
        passed[i].chunk = sb_find_sequence_chunk(passed[i].chunk, passed[i].id);
        __builtin_prefetch(get_cache_slot(filter, key, passed[i].chunk));
    }
}

/* Whether the pair of `band` already has a better candidate. On equal scores the earlier tile
 * wins. */
static bool is_dominated(sb_gapped_filter *filter, sb_dedup_key key, uint32_t tile,
                         sb_scored_band band) {
    const sb_pair_cache_entry *slot = get_cache_slot(filter, key, band.chunk);
    return has_cached_candidate(slot, key, band.chunk) &&
           slot->filter_score + (slot->tile < tile) > band.coarse_score;
}

/* Removes the bands that need no narrow-band alignment: dominated ones are dropped, and those whose
 * coarse score reaches bypass_cutoff become candidates. */
static void apply_bypass_cutoff(sb_gapped_filter *filter, const sb_seed_inputs *inputs,
                                uint32_t tile) {
    const sb_context_entry *entry = sb_get_tile_context(inputs->queries, tile);
    const sb_dedup_key key = get_dedup_key(inputs, tile);
    size_t kept_count = 0;
    for (size_t i = 0; i < filter->scored_bands.count; i++) {
        sb_scored_band band = filter->scored_bands.data[i];
        if (is_dominated(filter, key, tile, band)) continue;
        band.cutoffs =
            entry->thresholds
                .band_cutoffs[sb_get_length_class(band.chunk->length, band.chunk->frame)];
        if (band.coarse_score >= band.cutoffs.bypass_cutoff)
            add_candidate(filter, inputs, tile, band);
        else
            filter->scored_bands.data[kept_count++] = band;
    }
    filter->scored_bands.count = kept_count;
}

/* Bands that reach accept_cutoff become candidates. Those that only reach reject_cutoff are queued
 * for the wide-band filter. */
static void run_narrow_band_filter(sb_gapped_filter *filter, const sb_seed_inputs *inputs,
                                   uint32_t tile) {
    const sb_scoring_model *model = inputs->plan->model;
    const size_t count = filter->scored_bands.count;
    if (!count) return;
    for (size_t i = 0; i < count; i++) filter->band_ids.data[i] = filter->scored_bands.data[i].id;
    const sb_scoring_options *options = &model->options;
    const sb_band_query band_query =
        sb_get_band_query(inputs, tile, options->gap_open, options->gap_extend);
    sb_band_kernels_select(model->isa)
        ->score_narrow(&band_query, filter->band_ids.data, count, filter->scores.data);
    for (size_t i = 0; i < count; i++) {
        sb_scored_band band = filter->scored_bands.data[i];
        if (filter->scores.data[i] >= band.cutoffs.accept_cutoff)
            add_candidate(filter, inputs, tile, band);
        else if (filter->scores.data[i] >= band.cutoffs.reject_cutoff)
            SB_PUSH(filter->wide_filter.pending, (sb_pending_band){band, .tile = tile});
    }
}

static void flush_pending_bands(sb_gapped_filter *filter) {
    const sb_seed_inputs *inputs = &filter->inputs;
    sb_wide_band_filter *wide_filter = &filter->wide_filter;
    size_t kept_count = 0;
    uint32_t tile = 0;
    sb_dedup_key key = {};
    for (size_t i = 0; i < wide_filter->pending.count; i++) {
        const sb_pending_band pending = wide_filter->pending.data[kept_count] =
            wide_filter->pending.data[i];
        if (!i || pending.tile != tile) key = get_dedup_key(inputs, tile = pending.tile);
        kept_count += !is_dominated(filter, key, tile, pending.band);
    }
    wide_filter->pending.count = kept_count;
    sb_wide_band_filter_run(wide_filter, inputs);
    for (size_t i = 0; i < wide_filter->pending.count; i++)
        add_candidate(filter, inputs, wide_filter->pending.data[i].tile,
                      wide_filter->pending.data[i].band);
    wide_filter->pending.count = 0;
}

void sb_gapped_filter_run(sb_gapped_filter *filter, const sb_seed_inputs *inputs, uint32_t tile) {
    if (!filter->band_ids.count) return;
    if (filter->is_pair_cache_stale) memset(filter->pair_cache, 0, sizeof filter->pair_cache);
    filter->is_pair_cache_stale = false;
    const sb_pending_band *first_pending = filter->wide_filter.pending.data;
    if (filter->wide_filter.pending.count >= MAX_PENDING_BANDS ||
        (filter->wide_filter.pending.count &&
         sb_get_tile_group_start(inputs->queries, first_pending->tile) !=
             sb_get_tile_group_start(inputs->queries, tile)))
        flush_pending_bands(filter);
    filter->inputs = *inputs;
    drop_duplicate_bands(filter);
    run_coarse_filter(filter, inputs, tile);
    apply_bypass_cutoff(filter, inputs, tile);
    run_narrow_band_filter(filter, inputs, tile);
    filter->band_ids.count = 0;
}

sb_candidates sb_gapped_filter_take_candidates(sb_gapped_filter *filter) {
    flush_pending_bands(filter);
    sb_candidates candidates = filter->candidates;
    filter->is_pair_cache_stale |= candidates.count > 0;
    filter->candidates = (sb_candidates){};
    return candidates;
}

void sb_gapped_filter_destroy(sb_gapped_filter *filter) {
    free(filter->band_ids.data);
    free(filter->candidates.data);
    free(filter->dedup_table.data);
    free(filter->scores.data);
    free(filter->scored_bands.data);
    sb_wide_band_filter_release(&filter->wide_filter);
    free(filter);
}
