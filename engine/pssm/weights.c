#include "engine/pssm/weights.h"

typedef struct {
    const uint8_t *cells;
    sb_column_range aligned_range; /* the first that ends after the current column */
    bool is_counted;
    double weight;
} weighted_row;

typedef struct {
    uint32_t counts[SB_MATRIX_DIMENSION]; /* by residue code, over the current block's rows */
} residue_histogram;

typedef struct {
    const sb_msa *msa;
    weighted_row *rows;
    SB_ARRAY(weighted_row *) aligned_rows;
    residue_histogram *histograms; /* one per column */
    sb_column_range block;
    double sigma, mean_distinct;
} weighting_state;

static void set_row_counted(weighting_state *state, weighted_row *row, bool is_counted) {
    for (uint32_t i = row->aligned_range.start; i < row->aligned_range.end; i++)
        state->histograms[i].counts[row->cells[i]] += is_counted ? 1U : UINT32_MAX;
    row->is_counted = is_counted;
}

/* Includes the query row in the block of `column` unless it is ignored there. Returns the next
 * column at which msa->query_masked changes. */
static uint32_t update_query_row(weighting_state *state, uint32_t column) {
    const sb_msa *msa = state->msa;
    bool is_included = !msa->ignores_query && !(msa->query_masked && msa->query_masked[column]);
    if (state->rows->is_counted != is_included) set_row_counted(state, state->rows, is_included);
    if (is_included) SB_PUSH(state->aligned_rows, state->rows);
    const bool *next_change =
        msa->query_masked
            ? memchr(msa->query_masked + column, !msa->query_masked[column], msa->length - column)
            : nullptr;
    return next_change ? (uint32_t)(next_change - msa->query_masked) : msa->length;
}

/* Sets state->block and state->aligned_rows for `column`. Returns the next column whose block
 * differs. */
static uint32_t find_block(weighting_state *state, uint32_t column) {
    state->aligned_rows.count = 0;
    uint32_t next_change = update_query_row(state, column);
    state->block = (sb_column_range){0, state->msa->length};
    for (size_t r = 1; r < state->msa->row_count; r++) {
        weighted_row *row = &state->rows[r];
        if (row->aligned_range.end <= column) {
            set_row_counted(state, row, false);
            row->aligned_range = sb_msa_find_aligned_range(state->msa, r, column);
        }
        if (row->aligned_range.start > column) {
            next_change = SB_MIN(next_change, row->aligned_range.start);
            continue;
        }
        if (!row->is_counted) set_row_counted(state, row, true);
        SB_PUSH(state->aligned_rows, row);
        state->block.start = SB_MAX(state->block.start, row->aligned_range.start);
        state->block.end = SB_MIN(state->block.end, row->aligned_range.end);
    }
    return SB_MIN(next_change, state->block.end);
}

/* The weight that each residue code in one column contributes to its row. */
typedef struct {
    double values[SB_MATRIX_DIMENSION];
} residue_weights;

/* Fills *weights for `column` and adds to state->sigma. Returns the number of distinct residues,
 * excluding gaps and X. */
static uint32_t compute_residue_weights(weighting_state *state, uint32_t column,
                                        residue_weights *weights) {
    const uint32_t *counts = state->histograms[column].counts;
    uint32_t distinct_count = 0;
    for (size_t code = 0; code < SB_MATRIX_DIMENSION; code++) distinct_count += counts[code] > 0;
    for (size_t code = 0; code < SB_RESIDUE_CODE_COUNT; code++)
        weights->values[code] = 1 / ((double)SB_MAX(counts[code], 1) * distinct_count);
    state->sigma += distinct_count;
    distinct_count -= (uint32_t)(counts[SB_CELL_GAP] > 0) + (counts[SB_RESIDUE_X] > 0);
    return SB_MIN(distinct_count, SB_STANDARD_RESIDUE_COUNT);
}

static double compute_upper_half_mean(const uint32_t *distinct_histogram, uint32_t length) {
    uint32_t half_length = (length + 1) / 2, remaining_count = half_length;
    double sum = 0;
    for (int distinct_count = SB_STANDARD_RESIDUE_COUNT; distinct_count > 0; distinct_count--) {
        uint32_t column_count = SB_MIN(distinct_histogram[distinct_count], remaining_count);
        sum += (double)column_count * distinct_count;
        remaining_count -= column_count;
    }
    return sum / half_length;
}

static double sum_row_weights(const uint8_t *cells, const residue_weights *weights,
                              uint32_t count) {
    double even_sum = 0, odd_sum = 0;
    for (uint32_t i = 0; i + 1 < count; i += 2) {
        even_sum += weights[i].values[cells[i]];
        odd_sum += weights[i + 1].values[cells[i + 1]];
    }
    return even_sum + odd_sum + (count % 2 ? weights[count - 1].values[cells[count - 1]] : 0);
}

static void compute_row_weights(weighting_state *state) {
    constexpr int TILE_WIDTH = 32; /* the weights of this many columns fit in the L1 cache */
    uint32_t distinct_histogram[SB_STANDARD_RESIDUE_COUNT + 1] = {}, length = state->block.end -
                                                                              state->block.start;
    state->sigma = 0;
    for (size_t r = 0; r < state->aligned_rows.count; r++) state->aligned_rows.data[r]->weight = 0;
    for (uint32_t tile_start = state->block.start; tile_start < state->block.end;
         tile_start += TILE_WIDTH) {
        residue_weights weights[TILE_WIDTH];
        uint32_t count = SB_MIN(state->block.end - tile_start, TILE_WIDTH);
        for (uint32_t i = 0; i < count; i++)
            distinct_histogram[compute_residue_weights(state, tile_start + i, &weights[i])]++;
        for (size_t r = 0; r < state->aligned_rows.count; r++)
            state->aligned_rows.data[r]->weight +=
                sum_row_weights(state->aligned_rows.data[r]->cells + tile_start, weights, count);
    }
    for (size_t r = 0; r < state->aligned_rows.count; r++)
        state->aligned_rows.data[r]->weight /= length;
    state->mean_distinct = compute_upper_half_mean(distinct_histogram, length);
}

/* Sets column->observed_frequencies. The weight of gaps is distributed over the standard residues
 * by their background frequencies. */
static sb_column_statistics compute_observed_frequencies(const weighting_state *state,
                                                         uint32_t column_index,
                                                         sb_pssm_column *column) {
    double *observed = column->observed_frequencies;
    for (size_t r = 0; r < state->aligned_rows.count; r++)
        observed[state->aligned_rows.data[r]->cells[column_index]] +=
            state->aligned_rows.data[r]->weight;
    double gap_weight = observed[SB_CELL_GAP];
    column->sigma = state->sigma;
    if (column->query_residue != SB_RESIDUE_X && state->aligned_rows.count > 1) {
        for (size_t i = 0; i < SB_STANDARD_RESIDUE_COUNT; i++)
            observed[sb_standard_residue_codes[i]] += gap_weight * sb_background_frequencies[i];
        observed[SB_CELL_GAP] = 0;
    }
    return (sb_column_statistics){true, state->mean_distinct, 1 - gap_weight};
}

/* Returns the block length as BLAST counts it: query positions with X are excluded, and a block
 * with no row but the query extends one column past each end. */
static int32_t compute_block_length(const weighting_state *state) {
    const uint8_t *query = sb_msa_get_row(state->msa, 0);
    int32_t length = state->aligned_rows.count > state->rows->is_counted ? 0 : 2;
    for (uint32_t i = state->block.start; i < state->block.end; i++)
        length += query[i] != SB_RESIDUE_X;
    return length;
}

void sb_compute_weighted_frequencies(const sb_msa *msa, sb_pssm *pssm,
                                     sb_column_statistics *statistics) {
    weighting_state state = {msa, SB_NEW(weighted_row, msa->row_count),
                             .histograms = SB_NEW(residue_histogram, msa->length)};
    for (size_t r = 0; r < msa->row_count; r++) state.rows[r].cells = sb_msa_get_row(msa, r);
    state.rows->aligned_range.end = msa->length;
    for (uint32_t column_index = 0; column_index < msa->length;) {
        uint32_t next_change = find_block(&state, column_index);
        bool has_rows = state.aligned_rows.count > !msa->ignores_query;
        if (has_rows) compute_row_weights(&state);
        for (int32_t length = compute_block_length(&state); column_index < next_change;
             column_index++) {
            sb_pssm_column *column = &pssm->columns[column_index];
            column->block_length = length;
            column->row_count = (int32_t)state.aligned_rows.count;
            statistics[column_index] =
                has_rows && length ? compute_observed_frequencies(&state, column_index, column)
                                   : (sb_column_statistics){};
        }
    }
    free(state.rows);
    free(state.aligned_rows.data);
    free(state.histograms);
}
