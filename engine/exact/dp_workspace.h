/* Dynamic programming passes over a rectangle of one pair's DP matrix, in memory linear in the
 * rectangle's width. Rows are query positions. An sb_dp_workspace belongs to one thread. */
#pragma once

#include "engine/align/extender.h"
#include "kernels/align/gotoh.h"

typedef struct {
    int32_t top, bottom, left, right;
} sb_dp_rectangle;

static inline int32_t sb_dp_count_rows(sb_dp_rectangle rectangle) {
    return rectangle.bottom - rectangle.top;
}
static inline int32_t sb_dp_count_columns(sb_dp_rectangle rectangle) {
    return rectangle.right - rectangle.left;
}

static inline sb_dp_rectangle sb_dp_get_hsp_rectangle(const sb_hsp *hsp) {
    return (sb_dp_rectangle){hsp->query_start, hsp->query_end, hsp->subject_start,
                             hsp->subject_end};
}

/* The sequences to align. Every rectangle is within both views. `subject` is padded as
 * sb_extender_extend_hsp requires, and a PSSM is specified as in sb_extension. */
typedef struct {
    const sb_xdrop_scoring *scoring;
    sb_sequence_view query, subject;
} sb_dp_sequence_pair;

typedef struct {
    const sb_gotoh_kernels *kernel;
    sb_dp_sequence_pair sequences;
    SB_ARRAY(int32_t) memory; /* release with free() */
} sb_dp_workspace;

/* Finds the cells where local alignments that score at least `min_score` end, relative to the top
 * left corner of `rectangle`. */
sb_max_cells sb_dp_find_max_cells(sb_dp_workspace *workspace, sb_dp_rectangle rectangle,
                                  int32_t min_score);

/* Finds the start of an alignment that has `score` and ends at the bottom right corner of
 * `rectangle`, counted backward from that corner. Such an alignment must exist. */
sb_dp_cell sb_dp_find_alignment_start(sb_dp_workspace *workspace, sb_dp_rectangle rectangle,
                                      int32_t score);

/* The last row of a global DP pass, indexed by column count. `h_row` holds the best scores, and
 * `f_row` the best of the paths that end in a vertical gap. */
typedef struct {
    const int32_t *h_row, *f_row;
} sb_dp_last_row;

/* Runs a global pass from the top left corner of `rectangle`, or from the bottom right if `step` is
 * -1. A vertical gap from that corner has the opening cost `gap_open`. The result stays valid
 * through one more call with the opposite `step` and the same columns. */
sb_dp_last_row sb_dp_compute_last_row(sb_dp_workspace *workspace, sb_dp_rectangle rectangle,
                                      int32_t step, int32_t gap_open);
