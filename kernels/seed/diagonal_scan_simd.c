/* The query profile is striped (Farrar 2007): lane l of column k is position l * period + k. A
 * register follows its diagonals through the columns and then shifts by one lane, so a vector of
 * cells costs one aligned load, one add and one max. INT8_MIN represents 0, so saturation restarts
 * a segment. */
#include "kernels/seed/diagonal_scan.h"
#include "kernels/simd/vec_transpose.h"

/* Number of registers that advance together. They read up to GROUP_SIZE columns past the period,
 * and GROUP_SIZE padding positions precede the query. */
constexpr int GROUP_SIZE = SB_VECTOR_BITS == 512 ? 8 : 6;

/* With a shorter period, the extra lane shifts would cost more than the unused lanes. */
constexpr int MIN_PERIOD = 3;

static size_t compute_period(const sb_diagonal_query *query) {
    const size_t period = (query->length + GROUP_SIZE + VEC_BYTES - 1) / VEC_BYTES;
    return period > MIN_PERIOD ? period : MIN_PERIOD;
}

static void build_profile(const sb_diagonal_query *query) {
    const size_t period = compute_period(query), column_count = period + GROUP_SIZE;
    for (size_t column = 0; column < column_count; column++) {
        uint32_t row_offsets[VEC_BYTES];
        int8_t max_scores[VEC_BYTES];
        for (size_t lane = 0; lane < VEC_BYTES; lane++) {
            const size_t position = lane * period + column - GROUP_SIZE;
            const bool is_in_query = position < query->length;
            row_offsets[lane] =
                is_in_query
                    ? (uint32_t)(sb_diagonal_get_score_row(query, position) - *query->scores)
                    : 0;
            max_scores[lane] = is_in_query ? INT8_MAX : INT8_MIN;
        }
        for (size_t first = 0; first < SB_DIAGONAL_ALPHABET_SIZE; first += SUBVEC_BYTES) {
            vec scores[SUBVEC_BYTES];
            v_gather_columns((const uint8_t *)query->scores + first, row_offsets, scores, 1);
            SB_UNROLL
            for (size_t i = 0; i < SUBVEC_BYTES; i++)
                v_store(query->striped_profile + ((first + i) * column_count + column) * VEC_BYTES,
                        V(min_epi8)(scores[i], v_load(max_scores)));
        }
    }
}

typedef struct {
    const int8_t *striped_profile;
    const uint8_t *subject;
    size_t period, query_length, subject_length;
    int cutoff;
    sb_diagonal_hit_set hits;
} scan_state;

/* Adds a hit for each bit of lane_masks[r], for each register r in register_mask. Lane l of
 * register r is on diagonal `diagonal - r - l * period`. */
SB_INLINE void add_lane_hits(const scan_state *scan, uint64_t *lane_masks, unsigned register_mask,
                             size_t diagonal, size_t start, size_t end) {
    do {
        const size_t r = (size_t)__builtin_ctz(register_mask),
                     lane = (size_t)__builtin_ctzll(lane_masks[r]);
        sb_diagonal_add_hit(scan->hits, diagonal - r - lane * scan->period, start, end);
        lane_masks[r] &= lane_masks[r] - 1;
        register_mask ^= (unsigned)!lane_masks[r] << r;
    } while (register_mask);
}

/* Scans the diagonals that start in profile columns [column, column + count). */
SB_INLINE void scan_group(const scan_state *scan, size_t column, size_t count) {
    const vec8 zero = v8_broadcast(INT8_MIN);
    const vec below_cutoff = lanes_broadcast(1, INT8_MIN + scan->cutoff - 1);
    const size_t period = scan->period, length = scan->subject_length,
                 stride = (period + GROUP_SIZE) * VEC_BYTES;
    const uint8_t *const subject = scan->subject;
    vec8 running_scores[GROUP_SIZE], max_scores[GROUP_SIZE];
    SB_UNROLL
    for (size_t r = 0; r < count; r++) running_scores[r] = zero;

    for (size_t position = 0; position < length; column = 0) {
        const size_t start = position,
                     diagonal = scan->query_length + GROUP_SIZE + position - column;
        const size_t end =
            position + period - column < length ? position + period - column : length;
        SB_UNROLL
        for (size_t r = 0; r < count; r++) max_scores[r] = zero;
        for (const int8_t *profile_column = scan->striped_profile + column * VEC_BYTES;
             position < end; position++, profile_column += VEC_BYTES) {
            const int8_t *scores = profile_column + subject[position] * stride;
            SB_UNROLL
            for (size_t r = 0; r < count; r++) {
                running_scores[r] = v8_add(running_scores[r], (vec8)v_load(scores + r * VEC_BYTES));
                max_scores[r] = v8_max(max_scores[r], running_scores[r]);
            }
        }
        vec8 group_max = zero;
        SB_UNROLL
        for (size_t r = 0; r < count; r++) {
            group_max = v8_max(group_max, max_scores[r]);
            running_scores[r] = (vec8)v8_shift_up((vec)running_scores[r], (vec)zero);
        }
        if (!v8_compare_greater((vec)group_max, below_cutoff)) continue;
        uint64_t lane_masks[GROUP_SIZE];
        unsigned register_mask = 0;
        SB_UNROLL
        for (size_t r = 0; r < count; r++) {
            lane_masks[r] = v8_compare_greater((vec)max_scores[r], below_cutoff);
            register_mask |= (unsigned)(lane_masks[r] != 0) << r;
        }
        add_lane_hits(scan, lane_masks, register_mask, diagonal, start, end);
    }
}

static void find_diagonals(const sb_diagonal_query *query, const uint8_t *subject, size_t length,
                           int cutoff, sb_diagonal_hit_set hits) {
    const scan_state scan = {query->striped_profile,
                             subject,
                             compute_period(query),
                             query->length,
                             length,
                             cutoff,
                             hits};
    size_t group_count = (scan.period + GROUP_SIZE - 1) / GROUP_SIZE;
    for (size_t column = 0; group_count; group_count--) {
        const size_t count = (scan.period - column) / group_count;
        SB_UNROLL
        for (size_t constant_count = 1; constant_count <= GROUP_SIZE; constant_count++)
            if (count == constant_count) scan_group(&scan, column, constant_count);
        column += count;
    }
}

const sb_diagonal_kernels SB_VARIANT(sb_diagonal_kernels) = {build_profile, find_diagonals};
