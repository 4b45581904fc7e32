#include "kernels/align/gotoh.h"

static int32_t max(int32_t a, int32_t b) { return a > b ? a : b; }

static sb_max_cells fill_matrix(const sb_gotoh_pass *pass) {
    const int32_t open = pass->scoring->gap_open, extend = pass->scoring->gap_extend;
    sb_max_cells max_cells = {};
    for (int32_t row = 1; row <= pass->query_length && max_cells.best.score < pass->stop_score;
         row++) {
        const int16_t *scores = sb_gotoh_get_row_scores(pass, row);
        int32_t diagonal = SB_GOTOH_SCORE_MIN, left = SB_GOTOH_SCORE_MIN,
                e_score = SB_GOTOH_SCORE_MIN;
        for (int32_t column = 0; column <= pass->subject_length; column++) {
            const int32_t match_score = diagonal + scores[(uint8_t)pass->subject[column]];
            diagonal = pass->h_row[column];
            pass->f_row[column] = max(pass->f_row[column], diagonal - open) - extend;
            e_score = max(e_score, left - open) - extend;
            left = max(max(match_score, pass->score_floor), max(pass->f_row[column], e_score));
            pass->h_row[column] = left;
            if (left < pass->min_score) continue;
            sb_max_cells_extend_bounds(&max_cells, row, column, column);
            if (left > max_cells.best.score) max_cells.best = (sb_dp_cell){left, row, column};
        }
    }
    return max_cells;
}

const sb_gotoh_kernels sb_gotoh_kernels_reference = {fill_matrix};
