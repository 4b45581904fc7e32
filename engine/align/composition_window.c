#include "engine/align/composition_window.h"

#include "engine/align/identity.h"
#include "engine/stats/profile.h"

#include <string.h>

constexpr int WINDOW_MARGIN = 200;
constexpr int MIN_NEAR_IDENTICAL_LENGTH = 50;
static const double near_identical_bits = 1.74; /* minimum bits per aligned position */

void sb_window_init(sb_composition_window *window, const sb_scoring_model *model,
                    const sb_query *query, sb_subject *subject) {
    const sb_scoring_options *options = &model->options;
    const int32_t gap_open = options->gap_open * SB_COMPOSITION_SCALE_FACTOR,
                  gap_extend = options->gap_extend * SB_COMPOSITION_SCALE_FACTOR;
    window->model = model;
    window->contexts = query->contexts;
    window->subject_reader = subject;
    window->scoring =
        (sb_xdrop_scoring){.scores16 = window->matrix.score,
                           .gap_open = gap_open,
                           .gap_extend = gap_extend,
                           .xdrop = SB_MAX(model->xdrop_scaled, gap_open + gap_extend)};
    window->method = SB_MATRIX_UNADJUSTED;
    window->query_translated = options->program->query == SB_SEQUENCE_TRANSLATED;
    window->subject_translated = options->program->subject == SB_SEQUENCE_TRANSLATED;
}

static int32_t get_view_length(sb_sequence_view view) { return view.end - view.start; }

bool sb_window_may_be_identical(const sb_composition_window *window, const sb_hsp *hsp) {
    const int32_t query_span = hsp->query_end - hsp->query_start;
    const int32_t subject_span = hsp->subject_end - hsp->subject_start;
    const int32_t query_length = (int32_t)window->contexts[hsp->context].length;
    return subject_span + 1 >= SB_MIN(query_length, MIN_NEAR_IDENTICAL_LENGTH) &&
           (double)hsp->score * SB_COMPOSITION_SCALE_FACTOR / SB_MIN(query_span, subject_span) >=
               sb_convert_bits_to_scaled_score(window->model, near_identical_bits);
}

bool sb_window_read_subject(sb_composition_window *window, sb_masker *masker, const sb_hsp *hsp,
                            bool may_be_identical) {
    /* BLAST+ always tests the identity of the window's first HSP, even when realigning a later
     * one. */
    if (!window->subject.residues) window->first_hsp = *hsp;
    hsp = &window->first_hsp;
    window->subject =
        sb_subject_read_range(window->subject_reader, &window->model->subject_code.scoring,
                              hsp->subject_frame, window->subject.start, window->subject.end);
    if (may_be_identical &&
        sb_is_nearly_identical(window->query.residues + (hsp->query_start - window->query.start),
                               hsp->query_end - hsp->query_start,
                               window->subject.residues +
                                   (hsp->subject_start - window->subject.start),
                               hsp->subject_end - hsp->subject_start))
        return true;
    return sb_masker_mask_subject(masker, window->subject_reader,
                                  (uint32_t)get_view_length(window->subject));
}

static sb_composition compute_view_composition(sb_sequence_view view, bool is_translated,
                                               int32_t start, int32_t end) {
    if (!is_translated)
        return sb_compute_composition(view.residues, (uint32_t)get_view_length(view));
    return sb_compute_composition_around_hsp(view.residues, (uint32_t)get_view_length(view),
                                             (uint32_t)(start - view.start),
                                             (uint32_t)(end - view.start));
}

static int32_t find_max_score(const sb_scaled_matrix *matrix) {
    const int16_t *scores = (const int16_t *)matrix->score;
    int16_t max_score = 0;
    for (int i = 0; i < SB_MATRIX_DIMENSION * SB_MATRIX_DIMENSION; i++)
        if (scores[i] > max_score) max_score = scores[i];
    return max_score;
}

static void adjust_matrix(sb_composition_window *window, const sb_hsp *hsp) {
    const sb_composition query = compute_view_composition(window->query, window->query_translated,
                                                          hsp->query_start, hsp->query_end);
    const sb_composition subject = compute_view_composition(
        window->subject, window->subject_translated, hsp->subject_start, hsp->subject_end);
    window->method = SB_MATRIX_UNADJUSTED;
    if (!sb_scaled_matrix_init(&window->matrix, window->model, &query, &subject)) return;
    window->method = window->matrix.adjusted ? SB_MATRIX_ADJUSTED : SB_MATRIX_SCALED;
    window->scoring.max_score = find_max_score(&window->matrix);
}

static void scale_profile(sb_composition_window *window, const sb_hsp *hsp,
                          sb_profile_scores *scores) {
    int16_t (*rows)[SB_MATRIX_DIMENSION] =
        (void *)SB_RESERVE(*scores, (size_t)window->contexts->length * SB_MATRIX_DIMENSION);
    const sb_composition subject = compute_view_composition(
        window->subject, window->subject_translated, hsp->subject_start, hsp->subject_end);
    window->method = subject.total ? SB_MATRIX_SCALED : SB_MATRIX_UNADJUSTED;
    if (subject.total) sb_profile_scale_scores(window->contexts->scaled_profile, &subject, rows);
    window->scoring.scores16 = (const int16_t (*)[SB_MATRIX_DIMENSION])rows;
    window->scoring.max_score = SB_MAX_SCALED_SCORE;
}

void sb_window_adjust_scores(sb_composition_window *window, const sb_hsp *hsp,
                             sb_profile_scores *profile_scores) {
    if (window->contexts->profile)
        scale_profile(window, hsp, profile_scores);
    else
        adjust_matrix(window, hsp);
}

static int compare_window_order(const void *first, const void *second) {
    const sb_hsp *a = first, *b = second;
    if (a->context != b->context) return SB_COMPARE(a->context, b->context);
    if (a->subject_frame != b->subject_frame) return SB_COMPARE(a->subject_frame, b->subject_frame);
    return a->subject_frame ? SB_COMPARE(a->subject_start, b->subject_start)
                            : SB_COMPARE(a->query_start, b->query_start);
}

void sb_hsps_sort_by_window(sb_hsp *hsps, size_t hsp_count) {
    qsort(hsps, hsp_count, sizeof *hsps, compare_window_order);
}

size_t sb_window_open(sb_composition_window *window, const sb_hsp *hsps, size_t hsp_count) {
    const bool is_subject_window = window->subject_translated;
    const int32_t margin =
        is_subject_window || window->query_translated ? WINDOW_MARGIN : INT32_MAX;
    const int64_t start =
        (int64_t)(is_subject_window ? hsps->subject_start : hsps->query_start) - margin;
    int64_t end = start;
    size_t group_size = 0;
    for (const sb_hsp *hsp = hsps; group_size < hsp_count; hsp++, group_size++) {
        if (hsp->context != hsps->context || hsp->subject_frame != hsps->subject_frame ||
            (int64_t)(is_subject_window ? hsp->subject_start : hsp->query_start) - margin > end)
            break;
        end =
            SB_MAX(end, (int64_t)(is_subject_window ? hsp->subject_end : hsp->query_end) + margin);
    }
    window->query = sb_context_get_view(&window->contexts[hsps->context]);
    window->subject = (sb_sequence_view){
        .end = sb_subject_get_frame_length(window->subject_reader, hsps->subject_frame)};
    sb_sequence_view *windowed_view = is_subject_window ? &window->subject : &window->query;
    windowed_view->start = (int32_t)SB_MAX(start, 0);
    windowed_view->end = (int32_t)SB_MIN(end, windowed_view->end);
    window->query.residues += window->query.start;
    return group_size;
}

typedef struct {
    sb_sequence_view subject;
    size_t first, count; /* range of the window's HSPs */
} window_group;

static int compare_window_groups(const void *first, const void *second) {
    const window_group *a = first, *b = second;
    if (a->subject.start != b->subject.start) return SB_COMPARE(a->subject.start, b->subject.start);
    if (a->subject.end != b->subject.end) return SB_COMPARE(a->subject.end, b->subject.end);
    return SB_COMPARE(a->first, b->first);
}

void sb_window_sort_by_subject_start(sb_composition_window *window, sb_hsp *hsps,
                                     size_t hsp_count) {
    if (!window->subject_translated || hsp_count < 2) return;
    window_group *windows = SB_NEW(window_group, hsp_count);
    size_t window_count = 0;
    for (size_t first = 0, group_size; first < hsp_count; first += group_size) {
        group_size = sb_window_open(window, hsps + first, hsp_count - first);
        windows[window_count++] = (window_group){window->subject, first, group_size};
    }
    qsort(windows, window_count, sizeof *windows, compare_window_groups);
    sb_hsp *copy = memcpy(SB_NEW(sb_hsp, hsp_count), hsps, hsp_count * sizeof *hsps);
    for (size_t i = 0; i < window_count; hsps += windows[i++].count)
        memcpy(hsps, copy + windows[i].first, windows[i].count * sizeof *hsps);
    free(copy);
    free(windows);
}
