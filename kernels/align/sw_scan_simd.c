/* Each lane scans an equal chunk of the subject block (after Rognes, 2011), and continues into the
 * next chunk as far as an alignment could extend. REGISTER_COLUMNS columns are computed together,
 * in registers. Scores are biased by -128, so that saturation implements the zero floor of local
 * alignment. */
#include "kernels/align/sw_scan.h"
#include "kernels/simd/vec_transpose.h"

constexpr int REGISTER_COLUMNS = SB_VECTOR_BITS == 512 ? 8 : 4; /* columns held in registers */
constexpr int TRANSPOSE_COLUMNS = 16;                           /* columns per transposition */
constexpr int CELLS_PER_POLL = 1 << 18;                         /* per lane */

/* The scores that a row carries from one group of columns to the next. */
typedef struct {
    vec8 h_score, e_score;
} row_state;

/* The scores that a group of columns carries from one row to the next. */
typedef struct {
    vec8 diagonal[REGISTER_COLUMNS], f_scores[REGISTER_COLUMNS];
} column_state;

typedef struct {
    vec8 profile[SB_SW_ALPHABET_SIZE]
                [REGISTER_COLUMNS]; /* per query residue, for the current columns */
    vec8 restart_limit;             /* INT8_MIN where a subject starts, else INT8_MAX */
    const sb_sw_scan *scan;
    uint32_t residue_mask; /* one bit per residue code in the queries */
    uint32_t chunk_length; /* columns between the starts of adjacent lanes */
} scan_state;

/* Computes the rows of [residues, end), and returns the best score of a cell that ends in an
 * aligned pair. */
SB_INLINE vec8 scan_rows(const scan_state *state, const uint8_t *residues, const uint8_t *end,
                         row_state *row, column_state *columns, const bool has_subject_start) {
    const vec8 open_extend = v8_broadcast(state->scan->gap_open_extend),
               extend = v8_broadcast(state->scan->gap_extend);
    const vec restart_limit = (vec)state->restart_limit;
    vec8 best = v8_broadcast(INT8_MIN);
    for (; residues < end; residues++, row++) {
        const vec8 *profile = state->profile[*residues];
        vec8 left = row->h_score, e_score = row->e_score;
        if (has_subject_start) {
            left = (vec8)V(min_epi8)((vec)left, restart_limit);
            e_score = (vec8)V(min_epi8)((vec)e_score, restart_limit);
        }
        vec8 match_score = v8_add(columns->diagonal[0], profile[0]);
        columns->diagonal[0] = left;
        SB_UNROLL for (int c = 0; c < REGISTER_COLUMNS; c++) {
            best = v8_max(best, match_score);
            const vec8 h_partial = v8_max(match_score, columns->f_scores[c]);
            if (c + 1 < REGISTER_COLUMNS)
                match_score = v8_add(columns->diagonal[c + 1], profile[c + 1]);
            *(c + 1 < REGISTER_COLUMNS ? &columns->diagonal[c + 1] : &row->h_score) =
                v8_max(h_partial, e_score);
            /* A vertical gap after a horizontal one is omitted: the reverse order scores the
             * same. */
            const vec8 open_score = v8_subtract(h_partial, open_extend);
            columns->f_scores[c] = v8_max(v8_subtract(columns->f_scores[c], extend), open_score);
            e_score = v8_max(v8_subtract(e_score, extend), open_score);
        }
        row->e_score = e_score;
    }
    return best;
}

static void report_lanes(const scan_state *state, sb_sw_tile tile, uint32_t column, vec8 best,
                         uint64_t hit_mask) {
    for (; hit_mask; hit_mask &= hit_mask - 1) {
        const uint32_t lane = (uint32_t)__builtin_ctzll(hit_mask);
        tile.tile_column = (lane * state->chunk_length + column) / SB_SW_TILE_COLUMNS;
        tile.score = (uint8_t)(best[lane] - INT8_MIN);
        if (tile.tile_column < state->scan->tile_column_count)
            state->scan->report_tile(state->scan->state, tile);
    }
}

SB_INLINE void scan_queries(const scan_state *state, uint32_t column,
                            const bool has_subject_start) {
    row_state *rows = state->scan->workspace;
    for (uint32_t q = 0; q < state->scan->query_count; q++) {
        const sb_sw_query query = state->scan->queries[q];
        const vec below_threshold = V(set1_epi8)((int8_t)(query.threshold - 1 + INT8_MIN));
        column_state columns;
        SB_UNROLL for (int c = 0; c < REGISTER_COLUMNS; c++) {
            columns.diagonal[c] = columns.f_scores[c] = v8_broadcast(INT8_MIN);
        }
        for (uint32_t first_row = 0; first_row < query.length; first_row += SB_SW_TILE_ROWS) {
            const uint32_t end = query.length - first_row < SB_SW_TILE_ROWS
                                     ? query.length
                                     : first_row + SB_SW_TILE_ROWS;
            const vec8 best = scan_rows(state, query.residues + first_row, query.residues + end,
                                        rows + first_row, &columns, has_subject_start);
            const uint64_t hit_mask = v8_compare_greater((vec)best, below_threshold);
            if (__builtin_expect(hit_mask != 0, 0))
                report_lanes(
                    state, (sb_sw_tile){.query_index = q, .tile_row = first_row / SB_SW_TILE_ROWS},
                    column, best, hit_mask);
        }
        rows += query.length;
    }
}

static void scan_columns(scan_state *state, vec residues[REGISTER_COLUMNS], uint32_t column) {
    const vec int8_max = V(set1_epi8)(INT8_MAX);
    const bool has_subject_start = v8_compare_greater(v_zero(), residues[0]) != 0;
    state->restart_limit = ((vec8)residues[0] < 0) ^ (vec8)int8_max;
    residues[0] = v_and(residues[0], int8_max);
    for (uint32_t codes = state->residue_mask; codes; codes &= codes - 1) {
        const int code = __builtin_ctz(codes);
        const v8_table scores = v8_table_load(state->scan->matrix[code]);
        SB_UNROLL for (int c = 0; c < REGISTER_COLUMNS; c++) {
            state->profile[code][c] = (vec8)v8_look_up(scores, residues[c]);
        }
    }
    if (has_subject_start)
        scan_queries(state, column, true);
    else
        scan_queries(state, column, false);
}

/* Returns how many columns the lanes must scan past their chunks: to the end of the subject that
 * crosses a boundary, up to max_alignment_span. */
static uint32_t compute_overlap(const scan_state *state, uint32_t length) {
    uint32_t max_overlap = 0;
    for (uint32_t boundary = state->chunk_length; boundary < length;
         boundary += state->chunk_length) {
        uint32_t overlap = 0;
        while (overlap < state->scan->max_alignment_span && boundary + overlap < length &&
               state->scan->subject_block[boundary + overlap] < SB_SW_SUBJECT_START)
            overlap += SB_SW_TILE_COLUMNS;
        if (overlap > max_overlap) max_overlap = overlap;
    }
    return max_overlap;
}

/* Clears the row states, sets residue_mask, and returns the number of rows. */
static size_t init_rows(scan_state *state) {
    row_state *rows = state->scan->workspace;
    size_t count = 0;
    state->residue_mask = 0;
    for (uint32_t q = 0; q < state->scan->query_count; q++) {
        const sb_sw_query *query = &state->scan->queries[q];
        for (uint32_t i = 0; i < query->length; i++) {
            state->residue_mask |= 1u << query->residues[i];
            rows[count++] = (row_state){v8_broadcast(INT8_MIN), v8_broadcast(INT8_MIN)};
        }
    }
    return count;
}

static void run_scan(const sb_sw_scan *scan) {
    const uint32_t length = scan->tile_column_count * SB_SW_TILE_COLUMNS;
    scan_state state;
    state.scan = scan;
    /* An odd number of cache lines, so that the lanes do not map to the same cache sets. */
    state.chunk_length = (length / VEC_BYTES / 64 + 1) * 64 | 64;
    const size_t row_count = init_rows(&state);
    const uint32_t column_count = state.chunk_length + compute_overlap(&state, length);

    size_t cell_count = 0;
    for (uint32_t column = 0; column < column_count && column < length;
         column += TRANSPOSE_COLUMNS) {
        uint32_t starts[VEC_BYTES];
        for (uint32_t lane = 0; lane < VEC_BYTES; lane++) {
            const uint32_t start = lane * state.chunk_length + column;
            starts[lane] = start < length ? start : length;
        }
        vec residues[TRANSPOSE_COLUMNS];
        v_gather_columns(scan->subject_block, starts, residues, 1);
        for (uint32_t c = 0; c < TRANSPOSE_COLUMNS; c += REGISTER_COLUMNS)
            scan_columns(&state, residues + c, column + c);

        cell_count += TRANSPOSE_COLUMNS * row_count;
        if (cell_count < CELLS_PER_POLL) continue;
        cell_count = 0;
        if (!scan->should_continue(scan->state)) return;
    }
}

const sb_sw_kernels SB_VARIANT(sb_sw_kernels) = {run_scan};
