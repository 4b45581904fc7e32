/* The textbook recurrence in 32 bits, one cell at a time, with one traceback byte per cell. */
#include "kernels/align/xdrop.h"

constexpr int PRUNED = INT32_MIN / 2;
constexpr int OP_TYPE_MASK = 3;
constexpr int F_EXTENDS = 4;
constexpr int E_EXTENDS = 8;

typedef struct {
    int32_t score, f_score; /* f_score: the vertical gap that enters the cell below */
} cell;

typedef struct {
    size_t direction_offset; /* index of the row's first traceback byte */
    int32_t first_column;
} row_entry;

/* The first half of the workspace is a ring buffer of cells. Traceback bytes grow upward from the
 * middle, and row entries downward from the end. */
typedef struct {
    cell *ring;
    size_t ring_size;
    uint8_t *directions;
    row_entry *entries; /* row i is entries[-i] */
} workspace_layout;

static workspace_layout get_workspace_layout(const sb_xdrop_extension *extension) {
    uint8_t *workspace = extension->workspace;
    return (workspace_layout){extension->workspace, extension->workspace_size / 2 / sizeof(cell),
                              workspace + extension->workspace_size / 2,
                              (row_entry *)(workspace + extension->workspace_size) - 1};
}

typedef struct {
    int32_t first_column, last_column; /* live range of the last row; empty if last < first */
    size_t direction_count;            /* traceback bytes written */
} row_state;

static int32_t compute_gap_score(const sb_xdrop_scoring *scoring, int32_t score, int32_t gap,
                                 uint8_t flag, uint8_t *direction) {
    if (gap < score - scoring->gap_open) return score - scoring->gap_open - scoring->gap_extend;
    *direction |= flag;
    return gap - scoring->gap_extend;
}

static bool fill_row(const sb_xdrop_scoring *scoring, sb_xdrop_extension *extension,
                     const workspace_layout *layout, int32_t row, row_state *state) {
    const row_state above = *state;
    const int16_t *scores =
        row ? scoring->scores16[sb_xdrop_get_score_row_index(extension, row)] : nullptr;
    const uint8_t *limit = (const uint8_t *)(layout->entries - row);
    if (layout->directions + state->direction_count >= limit) return false;
    layout->entries[-row] = (row_entry){state->direction_count, above.first_column};
    state->last_column = -1;

    int32_t match_score = row ? PRUNED : 0, e_score = PRUNED;
    for (int32_t column = above.first_column; column <= extension->subject_length; column++) {
        if (layout->directions + state->direction_count >= limit ||
            (size_t)(column - above.first_column) >= layout->ring_size)
            return false;
        cell *current = &layout->ring[(size_t)column % layout->ring_size];
        const cell previous = column <= above.last_column ? *current : (cell){PRUNED, PRUNED};
        uint8_t *direction = &layout->directions[state->direction_count++];
        int32_t score = match_score;
        *direction = SB_XDROP_OP_MATCH;
        if (previous.f_score > score) score = previous.f_score, *direction = SB_XDROP_OP_INSERTION;
        if (e_score > score) score = e_score, *direction = SB_XDROP_OP_DELETION;
        match_score =
            scores ? previous.score + scores[extension->subject[extension->step * column]] : PRUNED;

        if (score < extension->score - scoring->xdrop) {
            if (column > above.last_column) break;
            *current = (cell){PRUNED, PRUNED};
            e_score = PRUNED;
            continue;
        }
        if (state->last_column < 0) state->first_column = column;
        state->last_column = column;
        if (score > extension->score)
            extension->score = score, extension->query_extent = row,
            extension->subject_extent = column;
        *current = (cell){
            score, compute_gap_score(scoring, score, previous.f_score, F_EXTENDS, direction)};
        e_score = compute_gap_score(scoring, score, e_score, E_EXTENDS, direction);
    }
    return true;
}

static bool extend(const sb_xdrop_scoring *scoring, sb_xdrop_extension *extensions, size_t count) {
    for (sb_xdrop_extension *extension = extensions; extension < extensions + count; extension++) {
        const workspace_layout layout = get_workspace_layout(extension);
        row_state state = {0, -1, 0};
        extension->score = extension->query_extent = extension->subject_extent = 0;
        for (int32_t row = 0;
             row <= extension->query_length && (row == 0 || state.last_column >= 0); row++)
            if (!fill_row(scoring, extension, &layout, row, &state)) return false;
    }
    return true;
}

static size_t trace_back(const sb_xdrop_scoring *scoring, const sb_xdrop_extension *extension,
                         uint32_t *edit_ops) {
    (void)scoring;
    const workspace_layout layout = get_workspace_layout(extension);
    size_t count = 0;
    uint32_t op_type = SB_XDROP_OP_MATCH;
    for (int32_t row = extension->query_extent, column = extension->subject_extent;
         row || column;) {
        const row_entry *entry = &layout.entries[-row];
        uint8_t direction =
            layout.directions[entry->direction_offset + (size_t)(column - entry->first_column)];
        bool in_gap = (op_type == SB_XDROP_OP_INSERTION && (direction & F_EXTENDS)) ||
                      (op_type == SB_XDROP_OP_DELETION && (direction & E_EXTENDS));
        if (!in_gap) op_type = direction & OP_TYPE_MASK;
        count = sb_xdrop_append_edit_op(edit_ops, count, op_type, 1);
        row -= op_type != SB_XDROP_OP_DELETION;
        column -= op_type != SB_XDROP_OP_INSERTION;
    }
    return count;
}

const sb_xdrop_kernels sb_xdrop_kernels_reference = {extend, trace_back};
