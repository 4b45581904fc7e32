/* The row recurrence of xdrop_batch_simd.c, in which each 128-bit subvector holds the band of one
 * extension.
 *
 * A band's diagonals are striped (Farrar 2007): lane l of vector k is cell l * depth + k.
 * Horizontal gaps and the best score in row-major order therefore propagate from vector to vector,
 * and cross the lanes once per row for all subvectors together. */
#pragma once

#include "kernels/simd/vec_subvectors.h"

constexpr int MAX_DEPTH = 22;
constexpr int BLOCK_ROWS = SUBVEC_BYTES; /* rows between band shifts */

/* Each row depends on the previous one, so short rows are computed for several independent vector
 * groups at once to hide the latency. */
typedef struct {
    int lane_size, depth, group_count; /* depth: vectors per row of a group */
} band_shape;

SB_INLINE int get_lane_count(band_shape shape) { return SUBVEC_BYTES / shape.lane_size; }
SB_INLINE int get_band_width(band_shape shape) { return get_lane_count(shape) * shape.depth; }

/* A stored row has two vectors that each lane receives from the lower lanes (the horizontal gap and
 * the X-drop threshold), followed by its cells, to which neither is applied yet. A cell is live if
 * it reaches the threshold. Cells after a new best score in the same lane are reachable by a gap
 * from it, so they are live regardless of the threshold. */
enum { ROW_E_CARRY, ROW_THRESHOLD, ROW_CELLS };

SB_INLINE int get_row_vector_count(band_shape shape) { return ROW_CELLS + shape.depth; }

typedef struct {
    vec xdrop, extend, open_extend, lane_gap_costs[3];
} cost_vectors;

SB_INLINE cost_vectors make_cost_vectors(band_shape shape, int open, int extend, int xdrop) {
    const int max_value = ~lanes_get_min_value(shape.lane_size);
    cost_vectors c = {lanes_broadcast(shape.lane_size, xdrop),
                      lanes_broadcast(shape.lane_size, extend),
                      lanes_broadcast(shape.lane_size, open + extend),
                      {v_zero()}};
    SB_UNROLL
    for (int i = 0; i < 3; i++)
        c.lane_gap_costs[i] = lanes_broadcast(
            shape.lane_size,
            (extend * shape.depth << i) < max_value ? extend * shape.depth << i : max_value);
    return c;
}

/* The state that a vector group carries from row to row. */
typedef struct {
    subvec_array *f_row;    /* the vertical gaps that enter the next row */
    vec e_carry, threshold; /* of the last row */
    vec row_max;            /* per lane, excluding horizontal gaps */
    vec min_live_score;     /* the best score so far minus xdrop */
    vec overflow; /* >= 0 in a subvector's first or last lane once a live gap has left that edge */
} group_state;

/* The row of a vector group that is being computed. */
typedef struct {
    subvec_tables tables;
    const subvec_array *keys, *above;
    subvec_array *cells;
    vec wrapped_f, e_score, row_max;
} row_state;

SB_INLINE void fill_cell(band_shape shape, const cost_vectors *c, group_state *state,
                         row_state *row, int k) {
    const int lane_size = shape.lane_size;
    if (!k) row->wrapped_f = subvec_shift(lane_size, state->f_row[0].vector, 1);
    const vec diagonal = lanes_max(lane_size, row->above[ROW_CELLS + k].vector, state->e_carry);
    const vec match_score = lanes_add(lane_size, diagonal,
                                      subvec_look_up(lane_size, &row->tables, row->keys[k].vector));
    const vec f_score = k + 1 < shape.depth ? state->f_row[k + 1].vector : row->wrapped_f;
    const vec extended_f = lanes_subtract(lane_size, f_score, c->extend);
    const vec h_partial =
        lanes_max_where(lane_size, f_score, match_score, diagonal, state->threshold);
    /* A vertical gap after a horizontal one is omitted: the reverse order scores the same. */
    const vec open_score = lanes_subtract(lane_size, h_partial, c->open_extend);
    state->f_row[k].vector = lanes_max(lane_size, extended_f, open_score);
    row->cells[ROW_CELLS + k].vector =
        k ? lanes_max(lane_size, h_partial, row->e_score) : h_partial;
    row->e_score =
        k ? lanes_max(lane_size, lanes_subtract(lane_size, row->e_score, c->extend), open_score)
          : open_score;
    row->row_max = state->row_max = k ? lanes_max(lane_size, row->row_max, h_partial) : h_partial;
    state->e_carry = lanes_subtract(lane_size, state->e_carry, c->extend);
}

SB_INLINE int get_scan_step_count(band_shape shape) { return shape.lane_size == 1 ? 4 : 3; }

/* One prefix scan step: propagates e_score and row_max upward by 2^step lanes. No live gap spans
 * more than half of the lanes, so the last step omits e_score. */
SB_INLINE void scan_across_lanes(band_shape shape, const cost_vectors *c, row_state *row,
                                 int step) {
    const int lane_size = shape.lane_size;
    row->row_max =
        lanes_max(lane_size, row->row_max, subvec_shift_up_clamped(lane_size, row->row_max, step));
    if (step == get_scan_step_count(shape) - 1) return;
    const vec below = subvec_shift_up_clamped(lane_size, row->e_score, step);
    row->e_score = lanes_max(lane_size, row->e_score,
                             lanes_subtract(lane_size, below, c->lane_gap_costs[step]));
}

SB_INLINE void finish_row(int lane_size, const cost_vectors *c, group_state *state,
                          row_state *row) {
    const vec min_live_score = lanes_subtract(lane_size, row->row_max, c->xdrop);
    row->cells[ROW_E_CARRY].vector = state->e_carry = subvec_shift(lane_size, row->e_score, -1);
    row->cells[ROW_THRESHOLD].vector = state->threshold =
        lanes_max(lane_size, subvec_shift(lane_size, min_live_score, -1), state->min_live_score);
    state->min_live_score = lanes_max(lane_size, subvec_broadcast_last(lane_size, min_live_score),
                                      state->min_live_score);
    const vec outgoing_gaps = v8_blend(v_load_broadcast(subvec_get_shift_indexes(lane_size)),
                                       row->e_score, state->f_row[0].vector);
    state->overflow = lanes_max(lane_size, state->overflow,
                                lanes_subtract(lane_size, outgoing_gaps, state->min_live_score));
}

/* Computes one row of each vector group. The groups are interleaved cell by cell, because the CPU's
 * out-of-order window is too small to overlap whole rows. */
SB_INLINE void fill_rows(band_shape shape, const cost_vectors *c, group_state *states,
                         row_state *rows) {
    SB_UNROLL
    for (int k = 0; k < shape.depth; k++) {
        SB_UNROLL
        for (int i = 0; i < shape.group_count; i++) fill_cell(shape, c, &states[i], &rows[i], k);
    }
    SB_UNROLL
    for (int step = 0; step < get_scan_step_count(shape); step++) {
        SB_UNROLL
        for (int i = 0; i < shape.group_count; i++) scan_across_lanes(shape, c, &rows[i], step);
    }
    SB_UNROLL
    for (int i = 0; i < shape.group_count; i++)
        finish_row(shape.lane_size, c, &states[i], &rows[i]);
}
