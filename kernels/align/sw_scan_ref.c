/* Gotoh's recurrence, one cell at a time. */
#include "kernels/align/sw_scan.h"

#include <string.h>

typedef struct {
    int h_score, e_score; /* best and horizontal gap scores in the previous column */
} row_state;

static int max(int a, int b) { return a > b ? a : b; }

static void scan_column(const sb_sw_scan *scan, uint32_t query_index, size_t column) {
    const sb_sw_query *query = &scan->queries[query_index];
    const int residue = scan->subject_block[column] & ~SB_SW_SUBJECT_START;
    row_state *rows = scan->workspace;
    int diagonal = 0, above = 0, f_score = 0, best = 0;
    for (uint32_t i = 0; i < query->length; i++) {
        row_state *row = &rows[i];
        row->e_score = max(row->e_score - scan->gap_extend, row->h_score - scan->gap_open_extend);
        f_score = max(f_score - scan->gap_extend, above - scan->gap_open_extend);
        int match_score = diagonal + scan->matrix[query->residues[i]][residue];
        if (match_score > UINT8_MAX) match_score = UINT8_MAX;
        diagonal = row->h_score;
        above = row->h_score = max(max(match_score, 0), max(row->e_score, f_score));

        best = max(best, match_score);
        if ((i + 1) % SB_SW_TILE_ROWS && i + 1 < query->length) continue;
        if (best >= query->threshold)
            scan->report_tile(scan->state,
                              (sb_sw_tile){query_index, i / SB_SW_TILE_ROWS,
                                           (uint32_t)(column / SB_SW_TILE_COLUMNS), (uint8_t)best});
        best = 0;
    }
}

static void run_scan(const sb_sw_scan *scan) {
    for (uint32_t query_index = 0; query_index < scan->query_count; query_index++) {
        for (size_t column = 0; column < (size_t)scan->tile_column_count * SB_SW_TILE_COLUMNS;
             column++) {
            if (column % SB_SW_TILE_COLUMNS == 0 && !scan->should_continue(scan->state)) return;
            if (!column || scan->subject_block[column] & SB_SW_SUBJECT_START)
                memset(scan->workspace, 0, scan->queries[query_index].length * sizeof(row_state));
            scan_column(scan, query_index, column);
        }
    }
}

const sb_sw_kernels sb_sw_kernels_reference = {run_scan};
