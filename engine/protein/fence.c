#include "engine/protein/fence.h"

#include "engine/base/range.h"
#include "engine/hits/purge.h"

/* In bases. A window that ends within END_TOLERANCE of the subject's end is extended to it. */
constexpr int WINDOW_MARGIN = 99;
constexpr int END_TOLERANCE = 21;

/* A gap of this many residues after an HSP crosses the end of its window. */
constexpr int CROSSING_GAP_LENGTH = 48;

/* An unused residue code, with a score so high that any extension that reaches it ends on it. */
constexpr int SENTINEL_CODE = SB_XDROP_ALPHABET_SIZE - 1;
constexpr int SENTINEL_SCORE = 6000;

struct sb_fence {
    const sb_scoring_model *model;
    int16_t scores[SB_MATRIX_DIMENSION][SB_XDROP_ALPHABET_SIZE];
    sb_xdrop_scoring scoring;
    sb_extender extender;
};

sb_fence *sb_fence_create(const sb_scoring_model *model) {
    sb_fence *fence = SB_NEW(sb_fence, 1);
    fence->model = model;
    memcpy(fence->scores, model->matrix16, sizeof fence->scores);
    for (int row = 0; row < SB_MATRIX_DIMENSION; row++)
        fence->scores[row][SENTINEL_CODE] = SENTINEL_SCORE;
    fence->scoring = sb_make_xdrop_scoring(model, model->xdrop_final);
    fence->scoring.scores16 = (const void *)fence->scores;
    fence->scoring.scores8 = nullptr;
    fence->scoring.max_score = SENTINEL_SCORE;
    sb_extender_init(&fence->extender, model->isa);
    return fence;
}

void sb_fence_destroy(sb_fence *fence) {
    if (fence) sb_extender_release(&fence->extender);
    free(fence);
}

/* BLAST+ reuses a frame's `window` if it covers the window of `hsp`, or nearly the whole frame. */
static void update_window(sb_range64 *window, const sb_hsp *hsp, int64_t base_count) {
    if (window->end && !window->start && window->end >= base_count / 3 - 3) return;
    const int64_t start = SB_MAX(3 * (int64_t)hsp->subject_start - WINDOW_MARGIN, 0);
    int64_t end = 3 * (int64_t)hsp->subject_end + WINDOW_MARGIN;
    if (base_count - end <= END_TOLERANCE) end = base_count;
    if (start / 3 < window->start || end / 3 >= window->end)
        *window = (sb_range64){start / 3, (end + 1 - abs(hsp->subject_frame)) / 3};
}

/* BLAST+ reads one column further ahead than the X-drop kernels, so the sentinels here replace the
 * first and last residues of `window`. */
static bool is_sentinel_reached(sb_fence *fence, const sb_context *context, sb_subject *subject,
                                sb_hsp hsp, sb_range64 window) {
    const sb_sequence_view view = sb_subject_read_range(
        subject, &fence->model->subject_code.scoring, hsp.subject_frame, window.start, window.end);
    uint8_t *residues = sb_subject_get_residues(subject);
    residues[0] = residues[view.end - view.start - 1] = SENTINEL_CODE;
    sb_extender_extend_hsp(&fence->extender, &fence->scoring, sb_context_get_view(context), view,
                           &hsp, nullptr);
    return hsp.subject_start == view.start || hsp.subject_end == view.end;
}

uint32_t sb_fence_compute_length(sb_fence *fence, const sb_context *context, sb_subject *subject,
                                 sb_hsps *hsps) {
    const sb_xdrop_scoring *scoring = &fence->scoring;
    sb_hsps_sort_by_score(hsps->data, hsps->count);
    const int last_frame = hsps->data[hsps->count - 1].subject_frame;
    sb_range64 windows[7] = {}; /* in residues; indexed by frame + 3 */
    /* True with the default options, which therefore need no extra extension. */
    bool is_reached =
        (scoring->xdrop - scoring->gap_open) / scoring->gap_extend >= CROSSING_GAP_LENGTH;
    for (const sb_hsp *hsp = hsps->data; !is_reached && hsp < hsps->data + hsps->count; hsp++) {
        sb_range64 *window = &windows[hsp->subject_frame + 3];
        update_window(window, hsp, subject->length);
        is_reached = is_sentinel_reached(fence, context, subject, *hsp, *window);
    }
    return (uint32_t)(is_reached ? sb_subject_get_frame_length(subject, last_frame)
                                 : windows[last_frame + 3].end);
}
