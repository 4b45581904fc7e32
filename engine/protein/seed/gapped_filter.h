/* Runs the gapped filters (coarse, narrow band, wide band) on the bands of one query tile, and
 * converts those that pass to candidates. An sb_gapped_filter is one thread's workspace. */
#pragma once

#include "engine/protein/seed/bins.h"
#include "engine/protein/seed/candidates.h"
#include "engine/protein/seed/wide_band_filter.h"

/* Of the bands with the same subject and key, only the best becomes a candidate. */
typedef struct {
    uint32_t query, query_region;
} sb_dedup_key;

/* The best candidate so far for one subject chunk and key. */
typedef struct {
    const sb_sequence_chunk *chunk;
    sb_dedup_key key;
    uint32_t candidate_index; /* in the filter's `candidates` */
    uint32_t tile;
    uint8_t filter_score;
} sb_pair_cache_entry;

constexpr int SB_PAIR_CACHE_BITS = 15;

typedef struct {
    sb_band_ids band_ids; /* input: filled by the caller, consumed by the filter */
    sb_candidates candidates;
    sb_band_ids dedup_table;
    SB_ARRAY(uint8_t) scores;
    SB_ARRAY(sb_scored_band) scored_bands;
    sb_wide_band_filter wide_filter;
    sb_seed_inputs inputs;    /* of the bands pending in `wide_filter` */
    bool is_pair_cache_stale; /* the owning thread clears it, in parallel with the others */
    sb_pair_cache_entry pair_cache[1 << SB_PAIR_CACHE_BITS]; /* indexed by a hash of the pair */
} sb_gapped_filter;

static inline sb_gapped_filter *sb_gapped_filter_create(void) {
    return SB_NEW(sb_gapped_filter, 1);
}

/* Filters the bands of `tile` in filter->band_ids. Of a pair's bands in one query region, only the
 * best is guaranteed to be kept. The subject and query blocks of `inputs` are borrowed until the
 * next sb_gapped_filter_take_candidates. */
void sb_gapped_filter_run(sb_gapped_filter *filter, const sb_seed_inputs *inputs, uint32_t tile);

/* Filters the pending bands and transfers all candidates to the caller. Must be called before the
 * subject block changes. */
sb_candidates sb_gapped_filter_take_candidates(sb_gapped_filter *filter);
void sb_gapped_filter_destroy(sb_gapped_filter *filter);
