/* X-drop extension one row at a time, with one lane per diagonal.
 *
 * Lanes hold scores relative to the best score so far, so the lane size depends on xdrop and not on
 * the sequence length. Horizontal gaps and the best score in row-major order are both computed as
 * prefix maxima. */
#include "kernels/align/xdrop_traceback.h"
#include "kernels/simd/vec_lanes.h"

#include <string.h>

/* Rows between calls of shift_band. A vertical gap extends the band by one lower diagonal per
 * row. */
constexpr int ROWS_PER_SHIFT = 8;

/* Returns the lane value that represents the best score, chosen so that a pruned cell plus any
 * substitution score remains more than xdrop below it. */
SB_INLINE int32_t get_best_lane_value(int lane_size, const sb_xdrop_scoring *scoring) {
    return lanes_get_min_value(lane_size) + scoring->max_score + 1 + scoring->xdrop;
}

static bool is_lane_size_sufficient(int lane_size, const sb_xdrop_scoring *scoring) {
    const int64_t ramp = (int64_t)scoring->gap_extend * (VEC_BYTES / lane_size),
                  max_value = ~lanes_get_min_value(lane_size);
    return scoring->xdrop <= max_value && ramp - scoring->gap_extend <= max_value &&
           scoring->gap_open + scoring->gap_extend <= max_value &&
           get_best_lane_value(lane_size, scoring) + scoring->max_score + ramp <= max_value;
}

/* Returns the smallest sufficient lane size in bytes, or 0 if scoring needs the 32-bit
 * reference. */
static int select_lane_size(const sb_xdrop_scoring *scoring) {
    return scoring->scores8 && is_lane_size_sufficient(1, scoring) ? 1
           : is_lane_size_sufficient(2, scoring)                   ? 2
                                                                   : 0;
}

typedef struct {
    vec pruned, best, xdrop, open, extend, ramp, last_ramp;
    int32_t best_lane_value, min_carry;
    const uint8_t *table;
} vector_constants;

SB_INLINE vector_constants make_constants(int lane_size, const sb_xdrop_scoring *scoring) {
    const vec ramp = lanes_make_ramp(lane_size, scoring->gap_extend);
    const int32_t best = get_best_lane_value(lane_size, scoring);
    return (vector_constants){.pruned = lanes_broadcast(lane_size, lanes_get_min_value(lane_size)),
                              .best = lanes_broadcast(lane_size, best),
                              .xdrop = lanes_broadcast(lane_size, scoring->xdrop),
                              .open = lanes_broadcast(lane_size, scoring->gap_open),
                              .extend = lanes_broadcast(lane_size, scoring->gap_extend),
                              .ramp = ramp,
                              .last_ramp = lanes_broadcast_last(lane_size, ramp),
                              .best_lane_value = best,
                              .min_carry = scoring->gap_open - scoring->xdrop,
                              .table = lane_size == 1 ? (const uint8_t *)scoring->scores8
                                                      : (const uint8_t *)scoring->scores16};
}

/* A completed row. These records grow downward from the end of the workspace. */
typedef struct {
    const uint8_t *cells;
    int32_t first_diagonal, vector_count; /* the diagonal (column - row) of the first lane */
    int32_t previous_best; /* the score that best_lane_value represents in this row */
} stored_row;

static stored_row *get_stored_rows(const sb_xdrop_extension *extension) {
    return (stored_row *)((uint8_t *)extension->workspace + extension->workspace_size) - 1;
}

/* The last row computed. Both arrays have one vector of pruned cells on each side. */
typedef struct {
    vec *h_row, *f_row; /* f_row: the vertical gaps that enter the next row */
} band_buffer;

typedef struct {
    vec best_increase; /* by how much the last row raised the best score */
    sb_xdrop_extension *extension;
    band_buffer current, alternate;
    int32_t first_diagonal, vector_count, max_vectors;
    int32_t row, best, best_row;
    vec *next_cells; /* where the next row's cells are stored */
    stored_row *next_stored_row;
} extension_state;

/* The four band arrays take about a quarter of the workspace, which leaves capacity to store rows
 * of the maximum width. */
SB_INLINE void init_extension(int lane_size, const vector_constants *c,
                              sb_xdrop_extension *extension, extension_state *state) {
    const size_t array_vectors =
        (extension->workspace_size / 16 / VEC_BYTES) | 5; /* odd, to avoid cache aliasing */
    vec *workspace = extension->workspace;
    *state = (extension_state){
        .best_increase = v_zero(),
        .extension = extension,
        .current = {workspace + 1, workspace + array_vectors + 1},
        .alternate = {workspace + 2 * array_vectors + 1, workspace + 3 * array_vectors + 1},
        .first_diagonal = -ROWS_PER_SHIFT,
        .vector_count = ROWS_PER_SHIFT * lane_size / VEC_BYTES + 1,
        .max_vectors = (int32_t)(array_vectors < INT32_MAX ? array_vectors : INT32_MAX) - 3,
        .next_cells = workspace + 4 * array_vectors,
        .next_stored_row = get_stored_rows(extension)};
    for (int32_t i = -1; i <= state->vector_count; i++)
        state->current.h_row[i] = state->current.f_row[i] = c->pruned;
    state->alternate.h_row[-1] = state->alternate.f_row[-1] = c->pruned;
    memcpy((uint8_t *)state->current.h_row + ROWS_PER_SHIFT * lane_size, &c->best,
           (size_t)lane_size);
}

/* Returns the horizontal gap scores, given the prefix maximum of score + ramp over earlier lanes
 * and earlier vectors. */
SB_INLINE vec compute_e_scores(int lane_size, const vector_constants *c, vec ramped) {
    return lanes_subtract(lane_size, lanes_subtract(lane_size, ramped, c->open), c->ramp);
}

SB_INLINE vec advance_carry(int lane_size, const vector_constants *c, vec carry) {
    return lanes_subtract(lane_size, lanes_subtract(lane_size, carry, c->extend), c->last_ramp);
}

/* Computes the next row from a row of substitution scores. Returns false if the workspace is too
 * small. */
SB_INLINE bool fill_row(int lane_size, bool backward, const vector_constants *c, const void *scores,
                        extension_state *state) {
    const int32_t lanes = VEC_BYTES / lane_size, subject_length = state->extension->subject_length;
    const uint8_t *const subject = state->extension->subject;
    vec *const row = state->current.h_row, *const f_row = state->current.f_row,
               *const stored_cells = state->next_cells;
    const vec best_increase = state->best_increase;
    if ((void *)(stored_cells + state->max_vectors + 1) > (void *)state->next_stored_row)
        return false;

    vec best = c->best, carry = c->pruned;
    int32_t i = 0, column = state->row + state->first_diagonal - 1;
    for (const int32_t vector_count = state->vector_count; i < vector_count; i++, column += lanes) {
        const int32_t clamped_column = column < subject_length ? column : subject_length;
        vec codes = lanes_load_codes(
            lane_size, backward ? subject - clamped_column : subject + clamped_column, backward);
        vec match_score = lanes_add(lane_size, lanes_subtract(lane_size, row[i], best_increase),
                                    lanes_look_up(lane_size, scores, codes));
        vec f_score = lanes_subtract(lane_size, lanes_shift_down(lane_size, f_row[i], f_row[i + 1]),
                                     best_increase);
        vec h_partial = lanes_max(lane_size, match_score, f_score);
        /* A vertical gap after a horizontal one is omitted: the reverse order scores the same. */
        f_score = lanes_max(lane_size, f_score, lanes_subtract(lane_size, h_partial, c->open));
        f_row[i] = lanes_subtract(lane_size, f_score, c->extend);

        vec ramped = lanes_prefix_max(lane_size, lanes_add(lane_size, h_partial, c->ramp));
        vec prefix_max = lanes_prefix_max(lane_size, h_partial);
        vec score = lanes_max(lane_size, h_partial,
                              compute_e_scores(lane_size, c, lanes_max(lane_size, ramped, carry)));
        vec threshold = lanes_subtract(lane_size, lanes_max(lane_size, prefix_max, best), c->xdrop);
        row[i] = stored_cells[i] = lanes_select_at_least(lane_size, score, threshold, c->pruned);
        carry = advance_carry(lane_size, c,
                              lanes_max(lane_size, lanes_broadcast_last(lane_size, ramped), carry));
        best = lanes_max(lane_size, lanes_broadcast_last(lane_size, prefix_max), best);
    }

    const int32_t row_best = lanes_get_first(lane_size, best);
    for (; lanes_get_first(lane_size, carry) >= row_best + c->min_carry;
         i++) { /* a gap widens the band */
        if (i >= state->max_vectors) return false;
        row[i] = stored_cells[i] =
            lanes_select_at_least(lane_size, compute_e_scores(lane_size, c, carry),
                                  lanes_subtract(lane_size, best, c->xdrop), c->pruned);
        row[i + 1] = f_row[i + 1] = c->pruned;
        carry = advance_carry(lane_size, c, carry);
    }

    *state->next_stored_row-- =
        (stored_row){(const uint8_t *)stored_cells, state->first_diagonal, i, state->best};
    state->next_cells = stored_cells + i;
    state->vector_count = i;
    state->best_increase = lanes_subtract(lane_size, best, c->best);
    state->best += row_best - c->best_lane_value;
    state->best_row = row_best > c->best_lane_value ? state->row : state->best_row;
    state->row++;
    return true;
}

SB_INLINE uint64_t get_live_mask(const vector_constants *c, vec v) {
    return v8_compare_equal(v, c->pruned) ^ (UINT64_MAX >> (64 - VEC_BYTES));
}

/* Shifts and resizes the band to cover its live cells and the next ROWS_PER_SHIFT rows. Returns
 * false if no cell is live. */
SB_INLINE bool shift_band(int lane_size, const vector_constants *c, extension_state *state) {
    const vec *row = state->current.h_row;
    int32_t low = 0, high = state->vector_count - 1;
    while (low <= high && !get_live_mask(c, row[low])) low++;
    if (low > high) return false;
    while (!get_live_mask(c, row[high])) high--;
    const int32_t byte_offset =
        ((low * VEC_BYTES + __builtin_ctzll(get_live_mask(c, row[low]))) & -lane_size) -
        ROWS_PER_SHIFT * lane_size;
    const int32_t last_byte = high * VEC_BYTES + 63 - __builtin_clzll(get_live_mask(c, row[high]));

    const band_buffer old = state->current, shifted = state->alternate;
    state->vector_count = (last_byte - byte_offset) / VEC_BYTES + 1;
    for (int32_t i = 0; i < state->vector_count; i++) {
        shifted.h_row[i] = v_load((const uint8_t *)(old.h_row + i) + byte_offset);
        shifted.f_row[i] = v_load((const uint8_t *)(old.f_row + i) + byte_offset);
    }
    shifted.h_row[state->vector_count] = shifted.f_row[state->vector_count] = c->pruned;
    state->first_diagonal += byte_offset / lane_size;
    state->current = shifted;
    state->alternate = old;
    return true;
}

SB_INLINE void finish_extension(int lane_size, const vector_constants *c,
                                const extension_state *state) {
    const stored_row *row = get_stored_rows(state->extension) - state->best_row;
    const vec best =
        lanes_broadcast(lane_size, state->best - row->previous_best + c->best_lane_value);
    int32_t byte = 0;
    for (;; byte += VEC_BYTES) {
        const uint64_t equal = lanes_compare_equal(lane_size, v_load(row->cells + byte), best);
        if (!equal) continue;
        byte += __builtin_ctzll(equal);
        break;
    }
    state->extension->score = state->best;
    state->extension->query_extent = state->best_row;
    state->extension->subject_extent = state->best_row + row->first_diagonal + byte / lane_size;
}

SB_INLINE bool fill_next_row(int lane_size, const vector_constants *c, extension_state *state) {
    static const int16_t
        zeros[SB_XDROP_ALPHABET_SIZE]; /* row 0 only propagates the origin's score */
    const void *scores = zeros;
    if (state->row)
        scores = c->table + sb_xdrop_get_score_row_index(state->extension, state->row) *
                                SB_XDROP_ALPHABET_SIZE * (size_t)lane_size;
    return state->extension->step < 0 ? fill_row(lane_size, true, c, scores, state)
                                      : fill_row(lane_size, false, c, scores, state);
}

SB_INLINE bool extend_specialized(int lane_size, const sb_xdrop_scoring *scoring,
                                  sb_xdrop_extension *extensions, size_t count) {
    const vector_constants c = make_constants(lane_size, scoring);
    extension_state states[SB_XDROP_MAX_EXTENSIONS];
    for (size_t i = 0; i < count; i++) init_extension(lane_size, &c, &extensions[i], &states[i]);
    while (count) {
        for (int row = 0; row < ROWS_PER_SHIFT; row++)
            for (extension_state *state = states; state < states + count; state++)
                if (state->row <= state->extension->query_length &&
                    !fill_next_row(lane_size, &c, state))
                    return false;
        for (size_t i = count; i-- > 0;) {
            extension_state *state = &states[i];
            if (state->row > state->extension->query_length || !shift_band(lane_size, &c, state)) {
                finish_extension(lane_size, &c, state);
                *state = states[--count];
            } else if (state->vector_count > state->max_vectors) {
                return false;
            }
        }
    }
    return true;
}

static bool extend(const sb_xdrop_scoring *scoring, sb_xdrop_extension *extensions, size_t count) {
    switch (select_lane_size(scoring)) {
    case 1: return extend_specialized(1, scoring, extensions, count);
    case 2: return extend_specialized(2, scoring, extensions, count);
    default: return sb_xdrop_kernels_reference.extend(scoring, extensions, count);
    }
}

typedef struct {
    int lane_size;
    const sb_xdrop_scoring *scoring;
    const stored_row *rows; /* row i is rows[-i] */
} stored_matrix;

SB_INLINE int32_t get_score(const void *cells, int32_t row, int32_t column) {
    const stored_matrix *c = cells;
    const stored_row *stored = c->rows - row;
    const int32_t lane = column - row - stored->first_diagonal;
    if (lane < 0 || lane >= stored->vector_count * (VEC_BYTES / c->lane_size)) return PRUNED_CELL;
    const int32_t lane_value = c->lane_size == 1 ? ((const int8_t *)stored->cells)[lane]
                                                 : ((const int16_t *)stored->cells)[lane];
    if (lane_value == lanes_get_min_value(c->lane_size)) return PRUNED_CELL;
    return lane_value - get_best_lane_value(c->lane_size, c->scoring) + stored->previous_best;
}

SB_INLINE int32_t get_score_bound(const void *cells, int32_t row) {
    const stored_matrix *c = cells;
    return c->rows[-row].previous_best + c->scoring->max_score;
}

SB_INLINE size_t trace_back_specialized(int lane_size, const sb_xdrop_scoring *scoring,
                                        const sb_xdrop_extension *extension, uint32_t *edit_ops) {
    const stored_matrix cells = {lane_size, scoring, get_stored_rows(extension)};
    return trace_from_scores(scoring, extension,
                             (cell_accessor){get_score, get_score_bound, &cells}, edit_ops);
}

static size_t trace_back(const sb_xdrop_scoring *scoring, const sb_xdrop_extension *extension,
                         uint32_t *edit_ops) {
    switch (select_lane_size(scoring)) {
    case 1: return trace_back_specialized(1, scoring, extension, edit_ops);
    case 2: return trace_back_specialized(2, scoring, extension, edit_ops);
    default: return sb_xdrop_kernels_reference.trace_back(scoring, extension, edit_ops);
    }
}

const sb_xdrop_kernels SB_VARIANT(sb_xdrop_kernels) = {extend, trace_back};
