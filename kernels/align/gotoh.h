/* Gotoh's recurrence over the full DP matrix of one pair, for local and global alignment, in memory
 * linear in the subject length. Rows are query positions and columns are subject positions. */
#pragma once

#include "kernels/align/xdrop.h"

constexpr int SB_GOTOH_PADDING = 16;              /* entries after the last column of each array */
constexpr int SB_GOTOH_SCORE_MIN = INT32_MIN / 2; /* minus infinity */

/* Returns the sb_gotoh_pass.subject entry for a residue: its code replicated in every byte. */
static inline uint32_t sb_gotoh_encode_residue(uint8_t code) { return code * 0x01010101u; }

typedef struct {
    const sb_xdrop_scoring *scoring; /* only scores16 and the gap costs are used */
    const uint8_t *query;            /* points to the first row's residue; nullptr for a PSSM */
    int32_t step;                    /* 1, or -1 to go backward */
    int32_t query_length, subject_length;
    int32_t score_floor; /* 0 for local alignment, SB_GOTOH_SCORE_MIN for global */
    int32_t min_score;   /* lowest reported score; must exceed every initial h_row entry */
    int32_t stop_score;  /* the pass stops after the first row that reaches this score */

    /* subject, h_row and f_row have entries 0 to subject_length, where entry 0 precedes the first
     * residue, followed by padding: 0 in subject, and at most score_floor in the other two. */
    const uint32_t *subject;
    int32_t *h_row, *f_row; /* last row computed: best scores (H), vertical gap scores (F) */
    /* A local pass requires h_row and f_row to be zeroed, leaves them unspecified, and needs a
     * workspace of sb_gotoh_get_workspace_size() bytes. */
    void *workspace;           /* 64-byte aligned */
    int32_t first_profile_row; /* for a PSSM, the index in scores16 of the first row */
} sb_gotoh_pass;

/* Returns the scores of the 1-based `row`, indexed by subject residue. */
static inline const int16_t *sb_gotoh_get_row_scores(const sb_gotoh_pass *pass, int32_t row) {
    const int32_t offset = pass->step * (row - 1);
    return pass->scoring
        ->scores16[pass->query ? pass->query[offset] : pass->first_profile_row + offset];
}

static inline size_t sb_gotoh_get_workspace_size(int32_t subject_length) {
    return (SB_XDROP_ALPHABET_SIZE + 5) * sizeof(int16_t) * ((size_t)subject_length + 32);
}

/* row and column are 1-based. */
typedef struct {
    int32_t score, row, column;
} sb_dp_cell;

/* The best cell, and the bounding box of the cells that reach the pass's min_score. All fields are
 * 0 if no cell does. */
typedef struct {
    sb_dp_cell best; /* the first cell in row-major order with the best score */
    int32_t first_row, last_row, first_column, last_column; /* bounding box, inclusive */
} sb_max_cells;

typedef struct {
    sb_max_cells (*fill_matrix)(const sb_gotoh_pass *pass);
} sb_gotoh_kernels;

SB_KERNEL_FAMILY(sb_gotoh_kernels)

/* Extends the bounding box to include columns first_column to last_column of row. Rows must be
 * added in increasing order. */
static inline void sb_max_cells_extend_bounds(sb_max_cells *max_cells, int32_t row,
                                              int32_t first_column, int32_t last_column) {
    if (!max_cells->first_row || first_column < max_cells->first_column)
        max_cells->first_column = first_column;
    if (last_column > max_cells->last_column) max_cells->last_column = last_column;
    if (!max_cells->first_row) max_cells->first_row = row;
    max_cells->last_row = row;
}
