/* The DP columns of a profile stay in registers, so a vector of cells costs one load, one add and
 * one max. INT8_MIN represents 0, so saturation restarts a segment. */
#include "kernels/seed/ungapped_scan.h"
#include "kernels/simd/vec_lanes.h"

#include <string.h>

/* With a short period, the latency of the lane shift dominates, so up to MAX_CHUNKS chunks of the
 * subject block are scanned in an interleaved loop. */
constexpr int MAX_CHUNKS = 4;

/* Advances every diagonal by one subject residue, and returns the maximum score of each lane. */
SB_INLINE vec8 advance_diagonals(vec8 *columns, const int period, const int8_t *scores) {
    const vec8 shifted = (vec8)v8_shift_up((vec)columns[period - 1], (vec)v8_broadcast(INT8_MIN));
    SB_UNROLL for (int k = period - 1; k >= 0; k--) {
        columns[k] = v8_add(k ? columns[k - 1] : shifted, (vec8)v_load(scores + k * VEC_BYTES));
    }
    vec8 max_scores = columns[0];
    SB_UNROLL for (int k = 1; k < period; k++) max_scores = v8_max(max_scores, columns[k]);
    return max_scores;
}

SB_INLINE size_t scan_fixed_period(const sb_striped_profile *profile, const int period,
                                   const uint8_t *subjects, uint32_t first, size_t count,
                                   sb_segment_ends *ends) {
    const int chunk_count = period > 6 ? 1 : period > 3 ? 2 : MAX_CHUNKS;
    const ptrdiff_t chunk_length = (ptrdiff_t)count / chunk_count;
    const vec cutoff = (vec)v8_broadcast((int8_t)(INT8_MIN + profile->cutoff));
    const int8_t *scores = profile->scores;
    vec8 columns[SB_STRIPED_MAX_PERIOD];
    SB_UNROLL for (int k = 0; k < chunk_count * period; k++) columns[k] = v8_broadcast(INT8_MIN);
    sb_segment_ends *next = ends;
    for (ptrdiff_t position = -SB_MAX_SEGMENT_LENGTH; position < chunk_length; position += 4) {
        /* Scalar loads compete with vector loads, so four residues are loaded at once. */
        uint32_t residues[MAX_CHUNKS];
        SB_UNROLL for (int chunk = 0; chunk < chunk_count; chunk++) {
            memcpy(&residues[chunk], subjects + first + chunk * chunk_length + position,
                   sizeof *residues);
        }
        SB_UNROLL for (int step = 0; step < 4; step++) {
            vec8 max_scores;
            SB_UNROLL for (int chunk = 0; chunk < chunk_count; chunk++) {
                const size_t residue = (residues[chunk] >> 8 * step) % SB_STRIPED_ALPHABET_SIZE;
                const vec8 chunk_max = advance_diagonals(
                    columns + chunk * period, period,
                    scores + residue * sb_striped_profile_get_row_size(VEC_BYTES, (size_t)period));
                max_scores = chunk ? v8_max(max_scores, chunk_max) : chunk_max;
            }
            if (__builtin_expect(!v8_compare_greater((vec)max_scores, cutoff), 1)) continue;
            if (position < 0) continue;
            const bool is_high_scoring = v8_compare_greater((vec)max_scores, (vec)v8_broadcast(-1));
            SB_UNROLL for (int k = 0; k < chunk_count * period; k++) {
                const uint64_t lane_mask = v8_compare_greater((vec)columns[k], cutoff);
                *next = (sb_segment_ends){
                    lane_mask, (uint32_t)(first + k / period * chunk_length + position + step),
                    (uint8_t)(k % period), is_high_scoring};
                next += lane_mask != 0;
            }
        }
    }
    return (size_t)(next - ends);
}

static size_t find_segments(const sb_striped_profile *profile, const uint8_t *subjects,
                            uint32_t first, size_t count, sb_segment_ends *ends) {
#define CASE(period)                                                                               \
    case period: return scan_fixed_period(profile, period, subjects, first, count, ends)
    switch (profile->period) {
        CASE(1);
        CASE(2);
        CASE(3);
        CASE(4);
        CASE(5);
        CASE(6);
        CASE(7);
        CASE(8);
        CASE(9);
        CASE(10);
        CASE(11);
    default: return scan_fixed_period(profile, SB_STRIPED_MAX_PERIOD, subjects, first, count, ends);
    }
#undef CASE
}

/* Returns each lane's deficit for its residue. Each bit of the reduced letter selects half of the
 * remaining rows. */
SB_INLINE vec select_deficits(const uint8_t *deficits, size_t stride, vec residues) {
    vec rows[16];
    SB_UNROLL for (size_t reduced_letter = 0; reduced_letter < 16; reduced_letter++)
        rows[reduced_letter] = v_load(deficits + reduced_letter * stride);
    vec selector = V(slli_epi16)(residues, 4);
    SB_UNROLL for (int half = 8; half > 0; half /= 2) {
        SB_UNROLL for (int i = 0; i < half; i++) rows[i] =
            v8_blend(selector, rows[half + i], rows[i]);
        selector = V(add_epi8)(selector, selector);
    }
    return rows[0];
}

static uint64_t find_seeds(const sb_word_profile *words, size_t query_position,
                           const uint8_t *subject) {
    uint8_t deficits[64 + VEC_BYTES] = {};
    SB_UNROLL for (size_t i = 0; i < 64; i += VEC_BYTES) {
        v_store(deficits + i, select_deficits(words->deficits + query_position + i, words->stride,
                                              v_load(subject + i)));
    }
    uint64_t bits = 0;
    SB_UNROLL for (size_t i = 0; i < 64; i += VEC_BYTES) {
        vec sum = v_load(deficits + i),
            score_margins = v_load(words->score_margins + query_position + i);
        for (int k = 1; k < words->shape->weight; k++)
            sum = V(adds_epu8)(sum, v_load(deficits + i + words->shape->offsets[k]));
        bits |= v8_compare_equal(V(max_epu8)(sum, score_margins), score_margins) << i;
    }
    return bits & (((uint64_t)1 << SB_WORDS_PER_MASK) - 1);
}

const sb_ungapped_scan_kernels SB_VARIANT(sb_ungapped_scan_kernels) = {VEC_BYTES, find_segments,
                                                                       find_seeds};
