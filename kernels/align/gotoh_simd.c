/* A local pass first runs in 16-bit lanes (gotoh_striped.h). The 32-bit pass has one lane per
 * column: after adding a ramp of gap extension costs, horizontal gaps become a prefix maximum, so
 * the run time does not depend on the scores. */
#include "kernels/align/gotoh_striped.h"

/* Computes the next row of h_row and f_row, and returns its best score. */
SB_INLINE int32_t fill_row(const sb_gotoh_pass *pass, const int16_t *row_scores) {
    const vec32 open = v32_broadcast(pass->scoring->gap_open),
                score_floor = v32_broadcast(pass->score_floor);
    const vec32 extend = v32_broadcast(pass->scoring->gap_extend),
                ramp = v32_get_lane_indexes() * extend;
    const uint32_t *subject = pass->subject;
    int32_t *h_row = pass->h_row, *f_row = pass->f_row;
    int16_t scores[SB_XDROP_ALPHABET_SIZE]; /* a local copy can stay in registers */
    __builtin_memcpy(scores, row_scores, sizeof scores);

    vec32 previous_above = v32_broadcast(SB_GOTOH_SCORE_MIN), carry = previous_above,
          best = previous_above;
    for (int64_t column = 0, last = pass->subject_length; column <= last; column += V32_LANES) {
        const vec32 above = (vec32)v_load(h_row + column);
        const vec32 substitution = (vec32)lanes_look_up(2, scores, v_load(subject + column)) >> 16;
        const vec32 f_score = v32_max((vec32)v_load(f_row + column), above - open) - extend;
        const vec32 h_partial = v32_max(v32_shift_up(above, previous_above) + substitution,
                                        v32_max(f_score, score_floor));
        const vec32 ramped = v32_prefix_max(h_partial + ramp);
        v_store(f_row + column, (vec)f_score);
        v_store(h_row + column, (vec)v32_max(h_partial, v32_max(ramped, carry) - (ramp + open)));
        carry = v32_max(v32_broadcast_last(ramped), carry) - extend * V32_LANES;
        best = v32_max(best, h_partial);
        previous_above = above;
    }
    return v32_prefix_max(best)[V32_LANES - 1];
}

/* Returns a mask with four bits set for each of the V32_LANES cells that reach score. */
SB_INLINE uint64_t get_score_mask(const int32_t *cells, int32_t score) {
    return v8_compare_greater(v_zero(), (vec)((vec32)v_load(cells) >= score));
}

SB_INLINE int32_t find_first_column(const int32_t *row, int32_t column, int32_t score) {
    while (!get_score_mask(row + column, score)) column += V32_LANES;
    return column + __builtin_ctzll(get_score_mask(row + column, score)) / 4;
}

/* Returns the last column of row that reaches score. Padding can reach it only if the last real
 * column does, so the result is clamped to subject_length. */
SB_INLINE int32_t find_last_column(const int32_t *row, int32_t subject_length, int32_t score) {
    int32_t column = subject_length & -V32_LANES;
    while (!get_score_mask(row + column, score)) column -= V32_LANES;
    const int32_t last = column + (63 - __builtin_clzll(get_score_mask(row + column, score))) / 4;
    return last < subject_length ? last : subject_length;
}

static sb_max_cells fill_matrix_32(const sb_gotoh_pass *pass) {
    sb_max_cells max_cells = {};
    for (int32_t row = 1; row <= pass->query_length && max_cells.best.score < pass->stop_score;
         row++) {
        const int32_t score = fill_row(pass, sb_gotoh_get_row_scores(pass, row));
        if (score < pass->min_score) continue;
        const int32_t first = find_first_column(pass->h_row, 0, pass->min_score);
        if (first > pass->subject_length) continue;
        sb_max_cells_extend_bounds(
            &max_cells, row, first,
            find_last_column(pass->h_row, pass->subject_length, pass->min_score));
        if (score > max_cells.best.score)
            max_cells.best =
                (sb_dp_cell){score, row, find_first_column(pass->h_row, first & -V32_LANES, score)};
    }
    return max_cells;
}

static sb_max_cells fill_matrix(const sb_gotoh_pass *pass) {
    sb_max_cells max_cells = {};
    return pass->score_floor == 0 && pass->query && fill_matrix_striped(pass, &max_cells)
               ? max_cells
               : fill_matrix_32(pass);
}

const sb_gotoh_kernels SB_VARIANT(sb_gotoh_kernels) = {fill_matrix};
