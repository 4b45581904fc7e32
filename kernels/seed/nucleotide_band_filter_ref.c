#include "kernels/seed/nucleotide_band_filter.h"

static int clamp_to_int8(int score) {
    return score < INT8_MIN ? INT8_MIN : score > INT8_MAX ? INT8_MAX : score;
}
static int max(int a, int b) { return a > b ? a : b; }

static unsigned get_base(uint8_t bases[][SB_DNA_BAND_LANES], int lane, int position) {
    return bases[position / 4][lane] >> (6 - 2 * (position % 4)) & 3;
}

/* Cells outside the band score INT8_MIN. Columns before the subject's start are treated as base
 * A. */
static void score_lane(sb_dna_band_scoring scoring, sb_dna_band_batch *batch, int lane) {
    constexpr int WIDTH = 2 * SB_DNA_BAND_HALF_WIDTH + 1;
    int h_row[WIDTH], f_row[WIDTH + 1], best = 0, row_max = INT8_MIN;
    for (int i = 0; i < WIDTH; i++) {
        const int column = i - SB_DNA_BAND_HALF_WIDTH;
        h_row[i] = column < 0 ? INT8_MIN
                   : column
                       ? clamp_to_int8(-scoring.gap_open_extend - (column - 1) * scoring.gap_extend)
                       : 0;
        f_row[i] = column ? INT8_MIN : -scoring.gap_open_extend;
    }
    f_row[WIDTH] = INT8_MIN;
    for (int row = 0; row < SB_DNA_BAND_ROWS; row++) {
        row_max = INT8_MIN;
        for (int i = 0, e_score = INT8_MIN; i < WIDTH; i++) {
            const int column = row + i - SB_DNA_BAND_HALF_WIDTH;
            const bool is_match = get_base(batch->query, lane, row) ==
                                  (column < 0 ? 0 : get_base(batch->subject, lane, column));
            const int h_partial =
                max(clamp_to_int8(h_row[i] + (is_match ? scoring.reward : scoring.penalty)),
                    f_row[i + 1]);
            h_row[i] = max(h_partial, e_score);
            f_row[i] = clamp_to_int8(
                max(f_row[i + 1] - scoring.gap_extend, h_partial - scoring.gap_open_extend));
            e_score = clamp_to_int8(
                max(e_score - scoring.gap_extend, h_partial - scoring.gap_open_extend));
            row_max = max(row_max, h_partial);
        }
        best = max(best, row_max);
    }
    batch->best_scores[lane] = (int8_t)best;
    batch->last_row_scores[lane] = (int8_t)row_max;
}

static void score_batch(sb_dna_band_scoring scoring, sb_dna_band_batch *batch) {
    for (int lane = 0; lane < SB_DNA_BAND_LANES; lane++) score_lane(scoring, batch, lane);
}

const sb_dna_band_kernels sb_dna_band_kernels_reference = {score_batch};
