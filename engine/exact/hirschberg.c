#include "engine/exact/hirschberg.h"

/* A rectangle still to be traced. A vertical gap at its top left or bottom right corner has the
 * opening cost `top_open` or `bottom_open`, which is 0 if the gap continues outside. */
typedef struct {
    sb_dp_rectangle rectangle;
    int32_t top_open, bottom_open;
} subproblem;

typedef struct {
    sb_dp_workspace *workspace;
    sb_edit_op *edits;
    size_t edit_count;
    subproblem stack[2 * 32 + 1]; /* each split grows it by two entries */
    size_t stack_size;
} traceback_state;

static void append_edit(traceback_state *state, sb_edit_type kind, int32_t length) {
    state->edit_count = sb_xdrop_append_edit_op(state->edits, state->edit_count, kind, length);
}

static int64_t compute_gap_cost(const sb_xdrop_scoring *scoring, int32_t length) {
    return length ? scoring->gap_open + (int64_t)scoring->gap_extend * length : 0;
}

/* Traces a rectangle of one row: its query residue is aligned to the best column, or joins the
 * vertical gap with the lower opening cost. */
static void trace_single_row(traceback_state *state, subproblem problem) {
    const sb_dp_sequence_pair *sequences = &state->workspace->sequences;
    const sb_xdrop_scoring *scoring = sequences->scoring;
    const int32_t row = problem.rectangle.top - sequences->query.start;
    const int16_t *scores =
        scoring->scores16[sequences->query.residues ? sequences->query.residues[row] : row];
    const uint8_t *subject =
        sequences->subject.residues + (problem.rectangle.left - sequences->subject.start);
    const int32_t column_count = sb_dp_count_columns(problem.rectangle);
    int64_t max_score = -SB_MIN(problem.top_open, problem.bottom_open) - scoring->gap_extend -
                        compute_gap_cost(scoring, column_count);
    int32_t leading_gap_length = problem.top_open <= problem.bottom_open ? 0 : column_count;
    bool is_aligned = false;
    for (int32_t i = 0; i < column_count; i++) {
        const int64_t score = scores[subject[i]] - compute_gap_cost(scoring, i) -
                              compute_gap_cost(scoring, column_count - 1 - i);
        if (score <= max_score) continue;
        max_score = score;
        leading_gap_length = i;
        is_aligned = true;
    }
    append_edit(state, SB_EDIT_DELETION, leading_gap_length);
    append_edit(state, is_aligned ? SB_EDIT_MATCH : SB_EDIT_INSERTION, 1);
    append_edit(state, SB_EDIT_DELETION, column_count - leading_gap_length - is_aligned);
}

static void split_subproblem(traceback_state *state, subproblem problem) {
    const int32_t gap_open = state->workspace->sequences.scoring->gap_open,
                  column_count = sb_dp_count_columns(problem.rectangle);
    sb_dp_rectangle upper = problem.rectangle, lower = problem.rectangle;
    upper.bottom = lower.top = problem.rectangle.top + sb_dp_count_rows(problem.rectangle) / 2;
    const sb_dp_last_row forward =
        sb_dp_compute_last_row(state->workspace, upper, 1, problem.top_open);
    const sb_dp_last_row reverse =
        sb_dp_compute_last_row(state->workspace, lower, -1, problem.bottom_open);

    int64_t max_score = INT64_MIN;
    bool in_gap = false;
    for (int32_t i = 0; i <= column_count; i++) {
        const int64_t h_score = (int64_t)forward.h_row[i] + reverse.h_row[column_count - i];
        const int64_t f_score =
            (int64_t)forward.f_row[i] + reverse.f_row[column_count - i] + gap_open;
        if (SB_MAX(h_score, f_score) <= max_score) continue;
        max_score = SB_MAX(h_score, f_score);
        in_gap = f_score > h_score;
        upper.right = lower.left = problem.rectangle.left + i;
    }
    upper.bottom -= in_gap;
    lower.top += in_gap;
    const sb_dp_rectangle middle = {upper.bottom, lower.top, upper.right, lower.left};
    state->stack[state->stack_size++] =
        (subproblem){lower, in_gap ? 0 : gap_open, problem.bottom_open};
    state->stack[state->stack_size++] = (subproblem){middle, 0, 0};
    state->stack[state->stack_size++] =
        (subproblem){upper, problem.top_open, in_gap ? 0 : gap_open};
}

void sb_hirschberg_trace_alignment(sb_dp_workspace *workspace, sb_hsp *hsp,
                                   sb_edit_scripts *edit_scripts) {
    const int32_t gap_open = workspace->sequences.scoring->gap_open;
    const sb_dp_rectangle rectangle = sb_dp_get_hsp_rectangle(hsp);
    SB_RESERVE(*edit_scripts, edit_scripts->count + 1 + (size_t)sb_dp_count_rows(rectangle) +
                                  (size_t)sb_dp_count_columns(rectangle));
    traceback_state state = {workspace, edit_scripts->data + edit_scripts->count + 1,
                             .stack = {{rectangle, gap_open, gap_open}}, .stack_size = 1};
    while (state.stack_size) {
        const subproblem problem = state.stack[--state.stack_size];
        const int32_t row_count = sb_dp_count_rows(problem.rectangle),
                      column_count = sb_dp_count_columns(problem.rectangle);
        if (!row_count || !column_count)
            append_edit(&state, row_count ? SB_EDIT_INSERTION : SB_EDIT_DELETION,
                        row_count + column_count);
        else
            (row_count == 1 ? trace_single_row : split_subproblem)(&state, problem);
    }
    hsp->script_offset = (uint32_t)edit_scripts->count;
    edit_scripts->data[edit_scripts->count] = (sb_edit_op)state.edit_count;
    edit_scripts->count += 1 + state.edit_count;
}
