/* The 16-bit local pass of gotoh_simd.c. Each lane handles a stripe of consecutive columns (Farrar,
 * 2007), and horizontal gaps that leave a stripe are propagated by a prefix scan after each row
 * (Daily, 2016). Scores are biased by -32768, so that saturation implements the zero floor. */
#pragma once

#include "kernels/align/gotoh.h"
#include "kernels/simd/vec_lanes.h"
#include "kernels/simd/vec_wide.h"

typedef struct {
    const sb_gotoh_pass *pass;
    int32_t stripe_length;        /* also the number of vectors in each array */
    vec16 *h_row, *f_row;         /* h_row excludes gaps from other stripes */
    vec16 *column_max, *best_row; /* maxima over the rows that reach min_score; the best row */
    vec16 *codes, *profiles;      /* subject codes; scores per query residue, built on first use */
    uint32_t profile_mask;
    vec16 carry, diagonal; /* per stripe: the incoming horizontal gap and diagonal cell */
} striped_state;

static inline void set_column(const striped_state *state, vec16 *row, int32_t column,
                              int16_t value) {
    row[column % state->stripe_length][column / state->stripe_length] = value;
}

static inline void init_striped_state(striped_state *state, const sb_gotoh_pass *pass) {
    const int32_t stripe_length = (pass->subject_length + V16_LANES - 1) / V16_LANES;
    const vec16 score_floor = v16_broadcast(INT16_MIN);
    vec16 *workspace = pass->workspace;
    *state = (striped_state){pass,
                             stripe_length,
                             workspace,
                             workspace + stripe_length,
                             workspace + 2 * stripe_length,
                             workspace + 3 * stripe_length,
                             workspace + 4 * stripe_length,
                             workspace + 5 * stripe_length,
                             .carry = score_floor,
                             .diagonal = score_floor};
    for (int32_t k = 0; k < stripe_length; k++) {
        state->h_row[k] = state->f_row[k] = state->column_max[k] = score_floor;
        for (int32_t lane = 0, column = k; lane < V16_LANES; lane++, column += stripe_length)
            state->codes[k][lane] =
                (int16_t)(column < pass->subject_length ? pass->subject[column + 1] : 0);
    }
}

SB_INLINE const vec16 *get_profile(striped_state *state, uint8_t residue) {
    vec16 *profile = state->profiles + (size_t)residue * (size_t)state->stripe_length;
    if (state->profile_mask >> residue & 1) return profile;
    state->profile_mask |= 1u << residue;
    for (int32_t k = 0; k < state->stripe_length; k++)
        profile[k] =
            (vec16)lanes_look_up(2, state->pass->scoring->scores16[residue], (vec)state->codes[k]);
    for (int32_t column = state->pass->subject_length; column < state->stripe_length * V16_LANES;
         column++)
        set_column(state, profile, column, INT16_MIN);
    return profile;
}

/* Returns the unsigned gap scores in gaps, each extended by residue_count residues. */
SB_INLINE vec16 extend_gaps(const striped_state *state, vec16 gaps, int64_t residue_count) {
    const int64_t cost = residue_count * state->pass->scoring->gap_extend;
    return (vec16)V(subs_epu16)((vec)gaps,
                                (vec)v16_broadcast((int16_t)(cost < 0xFFFF ? cost : 0xFFFF)));
}

SB_INLINE vec16 max_unsigned(vec16 a, vec16 b) { return (vec16)V(max_epu16)((vec)a, (vec)b); }

/* Propagates the horizontal gap that leaves each stripe to all later stripes. */
SB_INLINE void propagate_gaps(striped_state *state, vec16 outgoing_gaps) {
    const vec16 sign = v16_broadcast(INT16_MIN);
    vec16 gaps = V16_SHIFT_UP(outgoing_gaps ^ sign, 1);
#define PROPAGATE(lanes)                                                                           \
    if ((lanes) < V16_LANES)                                                                       \
    gaps = max_unsigned(gaps, extend_gaps(state, V16_SHIFT_UP(gaps, lanes),                        \
                                          (int64_t)(lanes) * state->stripe_length))
    PROPAGATE(1);
    PROPAGATE(2);
    PROPAGATE(4);
    PROPAGATE(8);
    PROPAGATE(16);
#undef PROPAGATE
    const vec16 last = max_unsigned(state->h_row[state->stripe_length - 1] ^ sign,
                                    extend_gaps(state, gaps, state->stripe_length - 1));
    state->carry = gaps ^ sign;
    state->diagonal = V16_SHIFT_UP(last, 1) ^ sign;
}

/* Computes the next row, and returns the best score of each stripe. */
SB_INLINE vec16 fill_striped_row(striped_state *state, const vec16 *profile, vec16 open_extend,
                                 vec16 extend) {
    vec16 *const h_row = state->h_row, *const f_row = state->f_row;
    vec16 best = v16_broadcast(INT16_MIN), e_score = best, carry = state->carry,
          diagonal = state->diagonal;
    for (int64_t k = 0, stripe_length = state->stripe_length; k < stripe_length; k++) {
        const vec16 h_partial = v16_max(v16_add(diagonal, profile[k]), f_row[k]);
        const vec16 open_score = v16_subtract(h_partial, open_extend);
        diagonal = v16_max(h_row[k], carry);
        carry = v16_subtract(carry, extend);
        h_row[k] = v16_max(h_partial, e_score);
        /* A vertical gap after a horizontal one is omitted: the reverse order scores the same. */
        f_row[k] = v16_max(v16_subtract(f_row[k], extend), open_score);
        e_score = v16_max(v16_subtract(e_score, extend), open_score);
        best = v16_max(best, h_partial);
    }
    propagate_gaps(state, e_score);
    return best;
}

SB_INLINE void record_row(striped_state *state, vec16 extend, bool is_best) {
    vec16 *const column_max = state->column_max, *const h_row = state->h_row,
                 *const corrected_row = is_best ? state->best_row : h_row;
    vec16 carry = state->carry;
    for (int64_t k = 0, stripe_length = state->stripe_length; k < stripe_length; k++) {
        corrected_row[k] = v16_max(h_row[k], carry);
        column_max[k] = v16_max(column_max[k], corrected_row[k]);
        carry = v16_subtract(carry, extend);
    }
}

/* Returns the first column of row that reaches score, or the last one if find_last. */
static inline int32_t find_column(const striped_state *state, const vec16 *row, int32_t score,
                                  bool find_last) {
    int32_t found = find_last ? 0 : INT32_MAX;
    for (int32_t k = 0; k < state->stripe_length; k++) {
        const vec16 score_mask = row[k] >= (int16_t)(score + INT16_MIN);
        const uint64_t byte_mask = v8_compare_greater(v_zero(), (vec)score_mask);
        if (!byte_mask) continue;
        const int32_t lane =
            (find_last ? 63 - __builtin_clzll(byte_mask) : __builtin_ctzll(byte_mask)) / 2;
        const int32_t column = lane * state->stripe_length + k + 1;
        if (find_last ? column > found : column < found) found = column;
    }
    return found < state->pass->subject_length ? found : state->pass->subject_length;
}

/* Returns false if the scores or gap costs overflow 16 bits, or the subject is empty. */
static inline bool fill_matrix_striped(const sb_gotoh_pass *pass, sb_max_cells *max_cells) {
    const int32_t gap_open_extend = pass->scoring->gap_open + pass->scoring->gap_extend;
    if (gap_open_extend > INT16_MAX || pass->min_score > UINT16_MAX || !pass->subject_length)
        return false;
    const vec16 open_extend = v16_broadcast((int16_t)gap_open_extend);
    const vec16 extend = v16_broadcast((int16_t)pass->scoring->gap_extend);
    const vec16 min_score = v16_broadcast((int16_t)(pass->min_score + INT16_MIN));
    striped_state state;
    init_striped_state(&state, pass);
    for (int32_t row = 1; row <= pass->query_length && max_cells->best.score < pass->stop_score;
         row++) {
        const vec16 best = fill_striped_row(
            &state, get_profile(&state, pass->query[pass->step * (row - 1)]), open_extend, extend);
        if (!v8_compare_greater(v_zero(), (vec)(best >= min_score))) continue;
        const int32_t score =
            lanes_get_first(2, lanes_broadcast_last(2, lanes_prefix_max(2, (vec)best))) - INT16_MIN;
        if (score == UINT16_MAX) return false;
        record_row(&state, extend, score > max_cells->best.score);
        if (score > max_cells->best.score)
            max_cells->best = (sb_dp_cell){.score = score, .row = row};
        sb_max_cells_extend_bounds(max_cells, row, 0, 0);
    }
    if (!max_cells->best.score) return true;
    max_cells->best.column = find_column(&state, state.best_row, max_cells->best.score, false);
    max_cells->first_column = find_column(&state, state.column_max, pass->min_score, false);
    max_cells->last_column = find_column(&state, state.column_max, pass->min_score, true);
    return true;
}
