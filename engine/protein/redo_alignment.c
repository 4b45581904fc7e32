/* The traceback stage with composition-based statistics. A pair's HSPs are realigned from their
 * seeds, against the masked subject and with a matrix adjusted for the pair. The HSPs of one
 * composition window form a group. Resulting scores are multiplied by SB_COMPOSITION_SCALE_FACTOR.
 */
#include "engine/hits/purge.h"
#include "engine/protein/pair_state.h"

static const double containment_margin_bits = 2; /* see is_covered */

/* Returns whether an earlier alignment contains `hsp` and outscores it by at least
 * containment_margin_bits. In a translated subject, that alignment may be in another frame. */
static bool is_covered(sb_pair_state *state, const sb_hsp *hsp) {
    sb_hsp scaled_hsp = *hsp;
    scaled_hsp.score = hsp->score * SB_COMPOSITION_SCALE_FACTOR +
                       (int32_t)ceil(sb_convert_bits_to_scaled_score(state->shared->model,
                                                                     containment_margin_bits));
    return sb_hsp_is_contained_indexed(&scaled_hsp, &state->result_index, state->results.data,
                                       state->redo.first_overlapping, state->results.count);
}

/* Reads and masks the subject and adjusts the matrix, as needed. Returns false if `hsp` is to be
 * skipped. */
static bool prepare_realignment(sb_pair_state *state, const sb_hsp *hsp) {
    sb_redo_state *redo = &state->redo;
    sb_composition_window *window = &redo->window;
    const bool may_be_identical = sb_window_may_be_identical(window, hsp);
    const bool needs_reload = hsp == state->pending.data + state->group_start ||
                              (redo->may_be_biased && may_be_identical != redo->may_be_identical);
    redo->may_be_identical = may_be_identical;
    if (needs_reload)
        redo->may_be_biased =
            sb_window_read_subject(window, state->shared->masker, hsp, may_be_identical);
    if (is_covered(state, hsp)) return false;
    if (needs_reload || window->subject_translated) {
        sb_window_adjust_scores(window, hsp, &state->scaled_profile);
        window->scoring.max_score = SB_MAX_SCALED_SCORE; /* common to all batched extensions */
        redo->matrix_count++;
    }
    return window->method != SB_MATRIX_UNADJUSTED;
}

static bool contains_point_on_diagonal(const sb_hsp *hsp, int32_t query_position,
                                       int32_t subject_position, int32_t diagonal) {
    return subject_position - query_position == diagonal && hsp->query_start <= query_position &&
           query_position <= hsp->query_end && hsp->subject_start <= subject_position &&
           subject_position <= hsp->subject_end;
}

static bool has_common_endpoint(const sb_hsp *a, const sb_hsp *b) {
    return (a->query_start == b->query_start && a->subject_start == b->subject_start) ||
           (a->query_end == b->query_end && a->subject_end == b->subject_end);
}

/* Returns whether the start or end of `new_hsp` is inside `old_hsp`, on the diagonal of its
 * corresponding endpoint. This is the redundancy test for alignments made with different
 * matrices. */
static bool has_similar_endpoint(const sb_hsp *new_hsp, const sb_hsp *old_hsp) {
    return contains_point_on_diagonal(old_hsp, new_hsp->query_start, new_hsp->subject_start,
                                      old_hsp->subject_start - old_hsp->query_start) ||
           contains_point_on_diagonal(old_hsp, new_hsp->query_end, new_hsp->subject_end,
                                      old_hsp->subject_end - old_hsp->query_end);
}

/* Searches the window's results for those that may contain the start of `hsp`, or its end if
 * `is_end`. */
static inline sb_hsp_search search_endpoint(sb_pair_state *state, const sb_hsp *hsp, bool is_end) {
    return sb_hsp_index_search_array(&state->result_index, state->results.data,
                                     state->group_first_result, state->results.count,
                                     sb_hsp_get_endpoint(hsp, is_end));
}

static bool is_distinct(sb_pair_state *state, const sb_hsp *new_hsp) {
    for (int is_end = 0; is_end < 2; is_end++) {
        sb_hsp_search search = search_endpoint(state, new_hsp, is_end);
        while (sb_hsp_search_next(&search)) {
            const sb_hsp *old_hsp = &state->results.data[search.id];
            if (old_hsp->score >= new_hsp->score &&
                (state->redo.matrix_count == 1 ? has_common_endpoint
                                               : has_similar_endpoint)(new_hsp, old_hsp))
                return false;
        }
    }
    return true;
}

/* Adds `new_hsp` to the results, unless one with an equal or higher score has a common endpoint.
 * Removes the lower-scoring results that have one. */
static void add_if_distinct(sb_pair_state *state, const sb_hsp *new_hsp) {
    sb_hsps *results = &state->results;
    const int32_t min_score =
        state->shared->model->links_hsps
            ? sb_pair_get_context(state, new_hsp)->gapped_cutoff * SB_COMPOSITION_SCALE_FACTOR
            : 0;
    if (new_hsp->score < SB_MAX(min_score, 1) || !is_distinct(state, new_hsp)) return;
    for (int is_end = 0; is_end < 2; is_end++) {
        sb_hsp_search search = search_endpoint(state, new_hsp, is_end);
        while (sb_hsp_search_next(&search))
            if (has_common_endpoint(new_hsp, &results->data[search.id]))
                results->data[search.id].score = SB_HSP_REMOVED;
    }
    SB_PUSH(*results, *new_hsp);
}

/* Purges contained alignments among the results of the current window, which all have the same
 * frames. */
static void close_window(sb_pair_state *state) {
    sb_hsps *results = &state->results;
    const size_t first = state->group_first_result;
    state->result_index.indexed_count = SB_MIN(state->result_index.indexed_count, first);
    if (results->count > first + 1)
        results->count =
            first + sb_hsps_purge_contained(results->data + first, results->count - first);
}

static void begin_stage(sb_pair_state *state) {
    sb_window_init(&state->redo.window, state->shared->model, state->shared->query,
                   &state->subject);
    state->group_first_result = 0;
    sb_hsp_index_clear(&state->result_index);
    state->redo.max_window_end = 0;
    sb_hsps_sort_by_window(state->pending.data, state->pending.count);
    sb_window_sort_by_subject_start(&state->redo.window, state->pending.data, state->pending.count);
}

static void open_window(sb_pair_state *state) {
    sb_redo_state *redo = &state->redo;
    sb_composition_window *window = &redo->window;
    sb_pair_begin_group(state, sb_window_open(window, state->pending.data + state->next_pending,
                                              state->pending.count - state->next_pending));
    if (!window->subject_translated || window->subject.start >= redo->max_window_end)
        redo->first_overlapping = state->results.count;
    redo->max_window_end = SB_MAX(redo->max_window_end, window->subject.end);
    redo->matrix_count = 0;
}

static bool resume_stage(sb_pair_state *state, sb_extension *extension) {
    sb_composition_window *window = &state->redo.window;
    const sb_hsps *pending = &state->pending;
    if (state->current_hsp) add_if_distinct(state, state->current_hsp);
    while (state->next_pending < pending->count) {
        if (state->next_pending == state->group_end) {
            close_window(state);
            open_window(state);
        }
        sb_hsp *hsp = state->current_hsp = &pending->data[state->next_pending++];
        if (!prepare_realignment(state, hsp)) continue;
        hsp->method = (uint8_t)window->method;
        const sb_sequence_view query =
            window->contexts->profile ? sb_pair_get_query_view(state, hsp) : window->query;
        *extension =
            (sb_extension){&window->scoring, query, window->subject, hsp, &state->edit_scripts};
        return true;
    }
    close_window(state);
    sb_hsps_sort_by_score(state->results.data, state->results.count);
    return false;
}

const sb_aligner_stage sb_redo_alignment_stage = {begin_stage, resume_stage};
