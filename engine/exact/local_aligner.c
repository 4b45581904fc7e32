#include "engine/exact/local_aligner.h"

#include "engine/exact/hirschberg.h"

void sb_local_aligner_init(sb_local_aligner *aligner, sb_isa isa) {
    *aligner = (sb_local_aligner){.workspace.kernel = sb_gotoh_kernels_select(isa)};
    sb_extender_init(&aligner->extender, isa);
}

void sb_local_aligner_release(sb_local_aligner *aligner) {
    sb_extender_release(&aligner->extender);
    free(aligner->workspace.memory.data);
    free(aligner->rectangles.data);
}

/* Sets the coordinates and, optionally, the edit script of `hsp`, given that an alignment with
 * hsp->score in `rectangle` ends at its seed. X-drop extension nearly always reaches that score at
 * a fraction of the cost; otherwise falls back to full dynamic programming. */
static void complete_hsp(sb_local_aligner *aligner, sb_dp_rectangle rectangle, sb_hsp *hsp,
                         sb_edit_scripts *edit_scripts) {
    const sb_dp_sequence_pair *sequences = &aligner->workspace.sequences;
    const int32_t score = hsp->score;
    sb_extender_extend_hsp(&aligner->extender, sequences->scoring, sequences->query,
                           sequences->subject, hsp, edit_scripts);
    if (hsp->score >= score) return;

    rectangle.bottom = hsp->query_end = hsp->query_seed + 1;
    rectangle.right = hsp->subject_end = hsp->subject_seed + 1;
    const sb_dp_cell start = sb_dp_find_alignment_start(&aligner->workspace, rectangle, score);
    hsp->score = start.score;
    hsp->query_start = rectangle.bottom - start.row;
    hsp->subject_start = rectangle.right - start.column;
    if (!edit_scripts) return;
    edit_scripts->count = hsp->script_offset;
    sb_hirschberg_trace_alignment(&aligner->workspace, hsp, edit_scripts);
}

/* Pushes the part of `rectangle` that can contain an alignment ending within `end_bounds`. */
static void push_rectangle(sb_local_aligner *aligner, sb_dp_rectangle rectangle,
                           sb_dp_rectangle end_bounds) {
    rectangle.bottom = SB_MIN(rectangle.bottom, end_bounds.bottom);
    rectangle.right = SB_MIN(rectangle.right, end_bounds.right);
    if (rectangle.bottom > end_bounds.top && rectangle.right > end_bounds.left)
        SB_PUSH(aligner->rectangles, rectangle);
}

/* Pushes the four rectangles that surround `hsp`. The two along the longer sequence include the
 * corners, because that is where repeats of the shorter sequence occur. */
static void push_surrounding_rectangles(sb_local_aligner *aligner, sb_dp_rectangle rectangle,
                                        sb_dp_rectangle end_bounds, const sb_hsp *hsp) {
    const sb_dp_rectangle covered = {
        SB_MAX(SB_MIN(hsp->query_start, hsp->query_seed), rectangle.top),
        SB_MIN(SB_MAX(hsp->query_end, hsp->query_seed + 1), rectangle.bottom),
        SB_MAX(SB_MIN(hsp->subject_start, hsp->subject_seed), rectangle.left),
        SB_MIN(SB_MAX(hsp->subject_end, hsp->subject_seed + 1), rectangle.right)};
    const bool is_wide = sb_dp_count_columns(rectangle) >= sb_dp_count_rows(rectangle);
    const sb_dp_rectangle row_bounds = is_wide ? rectangle : covered,
                          column_bounds = is_wide ? covered : rectangle;
    push_rectangle(
        aligner,
        (sb_dp_rectangle){rectangle.top, covered.top, column_bounds.left, column_bounds.right},
        end_bounds);
    push_rectangle(aligner,
                   (sb_dp_rectangle){covered.bottom, rectangle.bottom, column_bounds.left,
                                     column_bounds.right},
                   end_bounds);
    push_rectangle(
        aligner, (sb_dp_rectangle){row_bounds.top, row_bounds.bottom, rectangle.left, covered.left},
        end_bounds);
    push_rectangle(
        aligner,
        (sb_dp_rectangle){row_bounds.top, row_bounds.bottom, covered.right, rectangle.right},
        end_bounds);
}

void sb_local_aligner_find_hsps(sb_local_aligner *aligner,
                                const sb_local_alignment_request *request, sb_hsps *out,
                                sb_edit_scripts *edit_scripts) {
    aligner->workspace.sequences = request->sequences;
    SB_PUSH(aligner->rectangles, request->rectangle);
    for (int32_t min_score = request->min_score; aligner->rectangles.count;
         min_score = SB_MAX(min_score, request->min_suboptimal_score)) {
        const sb_dp_rectangle rectangle = aligner->rectangles.data[--aligner->rectangles.count];
        const int64_t max_aligned_pairs =
            SB_MIN(sb_dp_count_rows(rectangle), sb_dp_count_columns(rectangle));
        if (max_aligned_pairs * request->sequences.scoring->max_score < min_score) continue;
        const sb_max_cells max_cells =
            sb_dp_find_max_cells(&aligner->workspace, rectangle, min_score);
        if (!max_cells.best.score) continue;

        sb_hsp hsp = request->hsp_template;
        hsp.score = max_cells.best.score;
        hsp.query_seed = rectangle.top + max_cells.best.row - 1;
        hsp.subject_seed = rectangle.left + max_cells.best.column - 1;
        hsp.script_offset = (uint32_t)out->count;
        complete_hsp(aligner, rectangle, &hsp, edit_scripts);
        SB_PUSH(*out, hsp);
        const sb_dp_rectangle end_bounds = {
            rectangle.top + max_cells.first_row - 1, rectangle.top + max_cells.last_row,
            rectangle.left + max_cells.first_column - 1, rectangle.left + max_cells.last_column};
        if (max_cells.best.score >= request->min_suboptimal_score)
            push_surrounding_rectangles(aligner, rectangle, end_bounds, &hsp);
    }
}

void sb_local_aligner_trace_hsp(sb_local_aligner *aligner, sb_dp_sequence_pair sequences,
                                sb_hsp *hsp, sb_edit_scripts *edit_scripts) {
    aligner->workspace.sequences = sequences;
    complete_hsp(aligner, sb_dp_get_hsp_rectangle(hsp), hsp, edit_scripts);
}
