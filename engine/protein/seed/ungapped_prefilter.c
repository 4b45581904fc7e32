#include "engine/protein/seed/ungapped_prefilter.h"

#include "engine/protein/seed/neighborhood.h"
#include "kernels/seed/ungapped_scan.h"

#include <string.h>

constexpr int MARGIN = 128; /* padding positions on each side of the word profile */
constexpr int DIAGONAL_CACHE_SIZE = 64;
constexpr int DEFICIT_ROWS =
    SB_REDUCED_OTHER + 1; /* in the word profile; a row of margins follows */
static_assert(SB_FLANK_LEFT + SB_FLANK_RIGHT <= SB_MAX_SEGMENT_LENGTH,
              "the scan's segment span must cover both flanks of the seed join");

/* A range of one diagonal that has already been searched for seeds. */
typedef struct {
    int64_t diagonal;
    int32_t start, end; /* offsets in the query block */
} diagonal_range;

typedef sb_segment_ends segment_end_buffer[SB_MAX_SCAN_LENGTH * SB_STRIPED_MAX_PERIOD + 1];

struct sb_ungapped_prefilter {
    const sb_query_block *queries;
    const sb_ungapped_scan_kernels *kernels;
    sb_word_profile word_profile;
    sb_striped_profile striped_profile;
    SB_ARRAY(uint32_t) positions;     /* query block offset of each profile position */
    segment_end_buffer *segment_ends; /* one buffer per thread */
};

/* Lists the query positions that are not sentinels. Stops once there are more than `max_count`. */
static void list_positions(sb_ungapped_prefilter *prefilter, size_t max_count) {
    for (uint32_t position = 0; position < prefilter->queries->tile_count * SB_QUERY_TILE_SIZE &&
                                prefilter->positions.count <= max_count;
         position++) {
        const sb_context_entry *entry =
            sb_get_tile_context(prefilter->queries, position / SB_QUERY_TILE_SIZE);
        if (position - entry->block_offset < entry->context->length)
            SB_PUSH(prefilter->positions, position);
    }
}

static size_t get_profile_size(const sb_striped_profile *profile) {
    return SB_STRIPED_ALPHABET_SIZE *
           sb_striped_profile_get_row_size(profile->lane_count, profile->period);
}

static void fill_striped_profile(sb_ungapped_prefilter *prefilter) {
    const sb_query_block *queries = prefilter->queries;
    sb_striped_profile *profile = &prefilter->striped_profile;
    const size_t row_size = sb_striped_profile_get_row_size(profile->lane_count, profile->period);
    int8_t *scores =
        memset(sb_pages_alloc(get_profile_size(profile)), INT8_MIN, get_profile_size(profile));
    int min_cutoff = INT8_MAX;
    for (size_t i = 0; i < prefilter->positions.count; i++) {
        const uint32_t position = prefilter->positions.data[i];
        min_cutoff = SB_MIN(min_cutoff, sb_compute_query_seed(queries, position).ungapped_cutoff);
        for (size_t letter = 0; letter != SB_SENTINEL % SB_STRIPED_ALPHABET_SIZE; letter++)
            scores[letter * row_size + i % profile->period * profile->lane_count +
                   i / profile->period] =
                queries->reduced_rows[queries->rows[position]].scores[letter];
    }
    profile->scores = scores;
    profile->cutoff = (int8_t)min_cutoff;
}

static void fill_word_profile(sb_ungapped_prefilter *prefilter) {
    const sb_query_block *queries = prefilter->queries;
    const size_t position_count = (size_t)queries->tile_count * SB_QUERY_TILE_SIZE,
                 stride = position_count + 2 * MARGIN;
    uint8_t *deficits =
        memset(SB_NEW(uint8_t, (DEFICIT_ROWS + 1) * stride), UINT8_MAX, DEFICIT_ROWS * stride);
    uint8_t *score_margins = deficits + DEFICIT_ROWS * stride;
    prefilter->word_profile =
        (sb_word_profile){&queries->plan->shape, deficits, stride, score_margins};
    for (uint32_t position = 0; position < position_count; position++) {
        const int score_margin = sb_compute_query_seed(queries, position).score_margin;
        score_margins[MARGIN + position] = (uint8_t)SB_MIN(SB_MAX(score_margin, 0), UINT8_MAX);
        for (size_t reduced_letter = 0; reduced_letter < SB_REDUCED_ALPHABET_SIZE &&
                                        queries->rows[position] != SB_SENTINEL_ROW;
             reduced_letter++)
            deficits[reduced_letter * stride + MARGIN + position] =
                queries->word_rows[queries->rows[position]].deficits[reduced_letter];
    }
}

sb_ungapped_prefilter *sb_ungapped_prefilter_create(const sb_query_block *queries,
                                                    size_t max_columns, size_t memory_limit,
                                                    int thread_count) {
    sb_ungapped_prefilter *prefilter = SB_NEW(sb_ungapped_prefilter, 1);
    prefilter->queries = queries;
    prefilter->kernels = sb_ungapped_scan_kernels_select(queries->plan->model->isa);
    list_positions(prefilter, SB_STRIPED_MAX_PERIOD * prefilter->kernels->lane_count);
    prefilter->striped_profile.lane_count = prefilter->kernels->lane_count;
    prefilter->striped_profile.period =
        (prefilter->positions.count - 1) / prefilter->striped_profile.lane_count + 1;
    if (prefilter->striped_profile.period > SB_MIN(max_columns, SB_STRIPED_MAX_PERIOD) ||
        (size_t)thread_count * sizeof(segment_end_buffer) > memory_limit) {
        sb_ungapped_prefilter_destroy(prefilter);
        return nullptr;
    }
    fill_striped_profile(prefilter);
    fill_word_profile(prefilter);
    prefilter->segment_ends = SB_NEW(segment_end_buffer, (size_t)thread_count);
    return prefilter;
}

void sb_ungapped_prefilter_destroy(sb_ungapped_prefilter *prefilter) {
    if (!prefilter) return;
    sb_pages_free((void *)prefilter->striped_profile.scores,
                  get_profile_size(&prefilter->striped_profile));
    free((void *)prefilter->word_profile.deficits);
    free(prefilter->positions.data);
    free(prefilter->segment_ends);
    free(prefilter);
}

/* The state of one sb_ungapped_prefilter_find_seeds call. */
typedef struct {
    const sb_ungapped_prefilter *prefilter;
    const uint8_t *subjects;
    const sb_seed_queues *queues;
    diagonal_range searched[DIAGONAL_CACHE_SIZE]; /* indexed by the diagonal's low bits */
} scan_state;

/* Queues the seeds at SB_WORDS_PER_MASK query positions of `diagonal`, beginning at `start`. */
static void find_seeds(const scan_state *state, int64_t diagonal, int32_t start) {
    const sb_ungapped_prefilter *prefilter = state->prefilter;
    uint64_t bits =
        prefilter->kernels->find_seeds(&prefilter->word_profile, (size_t)((int64_t)start + MARGIN),
                                       state->subjects + (diagonal + start));
    for (; bits; bits &= bits - 1) {
        const uint32_t query_position = (uint32_t)(start + __builtin_ctzll(bits));
        const int64_t subject_position = diagonal + query_position;
        if (sb_is_seed(prefilter->queries, state->queues->seeds[query_position],
                       state->subjects + subject_position))
            sb_seed_queues_push(state->queues, query_position, (uint32_t)subject_position);
    }
}

/* Queues the seeds that could belong to the segment ending at `query_position`. A seed hit's
 * segment ends in or just before its right flank. If the scan or the join saturated, that end may
 * be unreported, but then an end that scores above INT8_MAX is within one of the flanks. */
static void find_seeds_near(scan_state *state, int32_t query_position,
                            const sb_segment_ends *ends) {
    const int64_t diagonal = (int64_t)ends->subject_position - query_position;
    const int32_t start = query_position - (SB_FLANK_RIGHT - 1);
    const int32_t last = query_position + (ends->is_high_scoring ? SB_FLANK_LEFT : 1);
    diagonal_range *searched = &state->searched[diagonal & (DIAGONAL_CACHE_SIZE - 1)];
    if (searched->diagonal != diagonal || start < searched->start || start > searched->end)
        *searched = (diagonal_range){diagonal, start, start};
    for (; searched->end <= last; searched->end += SB_WORDS_PER_MASK)
        find_seeds(state, diagonal, searched->end);
}

void sb_ungapped_prefilter_find_seeds(const sb_ungapped_prefilter *prefilter, int thread,
                                      const uint8_t *subjects, uint32_t first, size_t count,
                                      const sb_seed_queues *queues) {
    scan_state state = {prefilter, subjects, .queues = queues};
    sb_segment_ends *ends = prefilter->segment_ends[thread];
    const size_t end_count = prefilter->kernels->find_segments(&prefilter->striped_profile,
                                                               subjects, first, count, ends);
    for (const sb_segment_ends *end = ends; end < ends + end_count; end++) {
        for (uint64_t lanes = end->lane_mask; lanes; lanes &= lanes - 1) {
            const size_t position_index =
                (size_t)__builtin_ctzll(lanes) * prefilter->striped_profile.period + end->column;
            if (position_index < prefilter->positions.count)
                find_seeds_near(&state, (int32_t)prefilter->positions.data[position_index], end);
        }
    }
}
