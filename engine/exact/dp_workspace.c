#include "engine/exact/dp_workspace.h"

/* subject residues; H and F rows per direction */
constexpr int ALIGNMENT = 64;
constexpr int ARRAY_COUNT = 5;

/* Prepares a pass in direction `step` whose boundary row is filled with `score_floor`. */
static sb_gotoh_pass prepare_pass(sb_dp_workspace *workspace, sb_dp_rectangle rectangle,
                                  int32_t step, int32_t score_floor) {
    const sb_dp_sequence_pair *sequences = &workspace->sequences;
    const int32_t column_count = sb_dp_count_columns(rectangle);
    const size_t padded_length = (size_t)column_count + 1 + SB_GOTOH_PADDING,
                 stride = (padded_length / ALIGNMENT + 1) * ALIGNMENT;
    int32_t *memory = SB_RESERVE(workspace->memory,
                                 ARRAY_COUNT * stride + ALIGNMENT +
                                     sb_gotoh_get_workspace_size(column_count) / sizeof *memory);
    /* NOLINTNEXTLINE(bugprone-sizeof-expression): bytes to elements */
    memory += -(uintptr_t)memory % ALIGNMENT / sizeof *memory;
    uint32_t *residues = (uint32_t *)memory;
    int32_t *h_row = memory + (step > 0 ? 1 : 3) * stride, *f_row = h_row + stride;
    for (size_t i = 0; i < padded_length; i++) {
        residues[i] = 0;
        h_row[i] = f_row[i] = score_floor;
    }
    const uint8_t *subject =
        sequences->subject.residues +
        ((step > 0 ? rectangle.left : rectangle.right - 1) - sequences->subject.start);
    for (int32_t i = 0; i < column_count; i++)
        residues[i + 1] = sb_gotoh_encode_residue(subject[step * i]);
    const int32_t first_row =
        (step > 0 ? rectangle.top : rectangle.bottom - 1) - sequences->query.start;
    return (sb_gotoh_pass){
        .scoring = sequences->scoring,
        .query = sequences->query.residues ? sequences->query.residues + first_row : nullptr,
        .step = step,
        .query_length = sb_dp_count_rows(rectangle),
        .subject_length = column_count,
        .score_floor = score_floor,
        .min_score = INT32_MAX,
        .stop_score = INT32_MAX,
        .subject = residues,
        .h_row = h_row,
        .f_row = f_row,
        .workspace = memory + ARRAY_COUNT * stride,
        .first_profile_row = first_row};
}

static sb_gotoh_pass prepare_global_pass(sb_dp_workspace *workspace, sb_dp_rectangle rectangle,
                                         int32_t step) {
    const sb_gotoh_pass pass = prepare_pass(workspace, rectangle, step, SB_GOTOH_SCORE_MIN);
    pass.h_row[0] = 0;
    for (int32_t i = 1, gap_score = -pass.scoring->gap_open; i <= pass.subject_length; i++)
        pass.h_row[i] = gap_score =
            SB_MAX(gap_score - pass.scoring->gap_extend, SB_GOTOH_SCORE_MIN);
    return pass;
}

sb_max_cells sb_dp_find_max_cells(sb_dp_workspace *workspace, sb_dp_rectangle rectangle,
                                  int32_t min_score) {
    sb_gotoh_pass pass = prepare_pass(workspace, rectangle, 1, 0);
    pass.min_score = min_score;
    return workspace->kernel->fill_matrix(&pass);
}

sb_dp_cell sb_dp_find_alignment_start(sb_dp_workspace *workspace, sb_dp_rectangle rectangle,
                                      int32_t score) {
    sb_gotoh_pass pass = prepare_global_pass(workspace, rectangle, -1);
    pass.min_score = pass.stop_score = score;
    return workspace->kernel->fill_matrix(&pass).best;
}

sb_dp_last_row sb_dp_compute_last_row(sb_dp_workspace *workspace, sb_dp_rectangle rectangle,
                                      int32_t step, int32_t gap_open) {
    const sb_gotoh_pass pass = prepare_global_pass(workspace, rectangle, step);
    pass.f_row[0] = -gap_open;
    workspace->kernel->fill_matrix(&pass);
    return (sb_dp_last_row){pass.h_row, pass.f_row};
}
