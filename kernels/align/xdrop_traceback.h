/* The traceback of the vector X-drop kernels. They store only cell scores, from which each edit
 * operation is recomputed. */
#pragma once

#include "kernels/align/xdrop.h"
#include "kernels/simd/vec.h"

constexpr int PRUNED_CELL = INT32_MIN;

/* Access to a kernel's stored cells. Both functions are inlined. */
typedef struct {
    int32_t (*get_score)(const void *cells, int32_t row, int32_t column); /* or PRUNED_CELL */
    int32_t (*get_score_bound)(const void *cells, int32_t row); /* upper bound for rows 0 to row */
    const void *cells;
} cell_accessor;

typedef struct {
    int32_t row, column, score;
} traceback_cursor;

/* Returns the length of the longest vertical or horizontal gap that yields cursor.score, or 0 if
 * there is none. Every cell along a gap scores at least the gap's score there, which ends the
 * search early. */
SB_INLINE int32_t find_gap_length(const sb_xdrop_scoring *scoring, cell_accessor accessor,
                                  traceback_cursor cursor, bool is_vertical) {
    int32_t longest = 0;
    for (int32_t length = 1; length <= (is_vertical ? cursor.row : cursor.column); length++) {
        const int32_t gap_score = cursor.score + length * scoring->gap_extend;
        const int32_t score =
            accessor.get_score(accessor.cells, is_vertical ? cursor.row - length : cursor.row,
                               is_vertical ? cursor.column : cursor.column - length);
        if (score < gap_score) break;
        longest = score == gap_score + scoring->gap_open ? length : longest;
    }
    return longest;
}

/* Moves cursor back over match_count aligned pairs if they yield its score, and returns whether it
 * did. Intermediate cells need no check while they are within xdrop of the score bound: they are
 * live, and a higher score in one would have raised the cursor's score. */
SB_INLINE bool trace_matches(const sb_xdrop_scoring *scoring, const sb_xdrop_extension *extension,
                             cell_accessor accessor, int32_t match_count,
                             traceback_cursor *cursor) {
    if (cursor->row < match_count || cursor->column < match_count) return false;
    traceback_cursor target = *cursor;
    int32_t min_score = target.score;
    SB_UNROLL
    for (int32_t i = 0; i < match_count; i++, target.row--, target.column--) {
        const uint8_t code = extension->subject[extension->step * (target.column - 1)];
        min_score = target.score < min_score ? target.score : min_score;
        target.score -=
            scoring->scores16[sb_xdrop_get_score_row_index(extension, target.row)][code];
    }
    if ((match_count > 1 &&
         min_score < accessor.get_score_bound(accessor.cells, cursor->row) - scoring->xdrop) ||
        accessor.get_score(accessor.cells, target.row, target.column) != target.score)
        return false;
    *cursor = target;
    return true;
}

SB_INLINE size_t trace_from_scores(const sb_xdrop_scoring *scoring,
                                   const sb_xdrop_extension *extension, cell_accessor accessor,
                                   uint32_t *edit_ops) {
    constexpr int MATCH_STEP = 8;
    traceback_cursor cursor = {extension->query_extent, extension->subject_extent,
                               extension->score};
    for (size_t count = 0;;) {
        const int32_t start_row = cursor.row;
        while (trace_matches(scoring, extension, accessor, MATCH_STEP, &cursor)) continue;
        while (trace_matches(scoring, extension, accessor, 1, &cursor)) continue;
        count = sb_xdrop_append_edit_op(edit_ops, count, SB_XDROP_OP_MATCH, start_row - cursor.row);
        if (!cursor.row && !cursor.column) return count;

        const int32_t insertion_length = find_gap_length(scoring, accessor, cursor, true);
        const int32_t deletion_length =
            insertion_length ? 0 : find_gap_length(scoring, accessor, cursor, false);
        count = sb_xdrop_append_edit_op(
            edit_ops, count, insertion_length ? SB_XDROP_OP_INSERTION : SB_XDROP_OP_DELETION,
            insertion_length + deletion_length);
        cursor.row -= insertion_length;
        cursor.column -= deletion_length;
        cursor.score +=
            scoring->gap_open + (insertion_length + deletion_length) * scoring->gap_extend;
    }
}
