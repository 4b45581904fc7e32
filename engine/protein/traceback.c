/* The traceback stage without composition-based statistics. */
#include "engine/hits/purge.h"
#include "engine/protein/pair_state.h"

constexpr int INITIAL_MARGIN = 256;

/* Trims `hsp` to its highest-scoring prefix. An HSP that was never extended to the right can end
 * after its maximum score. */
static void trim_to_max_score(sb_pair_state *state, sb_hsp *hsp) {
    const uint8_t *query = sb_pair_get_context(state, hsp)->residues + hsp->query_start;
    sb_pair_read_subject(state, hsp->subject_frame, hsp->subject_start, hsp->subject_end);
    const sb_sequence_view subject = state->subject_view;
    hsp->score = 0;
    for (int32_t i = 0, score = 0; i < subject.end - subject.start; i++) {
        score += state->shared->model->matrix[query[i]][subject.residues[i]];
        if (score <= hsp->score) continue;
        hsp->score = score;
        hsp->query_end = hsp->query_start + i + 1;
        hsp->subject_end = hsp->subject_start + i + 1;
    }
}

/* In an ungapped search, the preliminary HSPs are only trimmed and given a one-operation script. */
static void save_ungapped_hsps(sb_pair_state *state) {
    for (; state->next_pending < state->pending.count; state->next_pending++) {
        sb_hsp hsp = state->pending.data[state->next_pending];
        if (hsp.subject_frame) trim_to_max_score(state, &hsp);
        hsp.script_offset = (uint32_t)state->edit_scripts.count;
        SB_PUSH(state->edit_scripts, 1);
        SB_PUSH(state->edit_scripts,
                sb_edit_make_op(SB_EDIT_MATCH, (uint32_t)(hsp.query_end - hsp.query_start)));
        SB_PUSH(state->results, hsp);
    }
}

static void begin_stage(sb_pair_state *state) {
    state->traced.count = 0;
    if (state->shared->model->options.ungapped)
        save_ungapped_hsps(state);
    else
        sb_hsps_sort_by_position(state->pending.data, state->pending.count);
}

/* Reads the subject around the seed of state->current_hsp, with `margin` extra residues, and
 * returns the extension request. The caller retries with a larger margin until the alignment
 * fits. */
static sb_extension make_traceback_extension(sb_pair_state *state, int64_t margin) {
    sb_hsp *hsp = state->current_hsp;
    const sb_anchor seed = {hsp->query_seed, hsp->subject_seed, hsp->context,
                            .subject_frame = hsp->subject_frame};
    const sb_region region = sb_pair_compute_anchor_region(state, &seed, margin);
    state->traceback_margin = margin;
    sb_pair_read_subject(state, hsp->subject_frame, region.start, region.end);
    return (sb_extension){&state->shared->final, sb_pair_get_query_view(state, hsp),
                          state->subject_view, hsp, &state->edit_scripts};
}

static bool resume_stage(sb_pair_state *state, sb_extension *extension) {
    if (state->shared->model->options.ungapped) return false;
    if (state->current_hsp &&
        sb_pair_is_near_view_boundary(state, state->current_hsp, INITIAL_MARGIN / 2)) {
        *extension = make_traceback_extension(state, 4 * state->traceback_margin);
        return true;
    }
    if (state->current_hsp && state->current_hsp->score > 0) sb_pair_save_current_hsp(state);

    const int64_t margin = state->shared->model->options.program->subject == SB_SEQUENCE_PROTEIN
                               ? INT32_MAX
                               : INITIAL_MARGIN;
    sb_hsps *pending = &state->pending, *results = &state->results;
    while (!sb_pair_take_uncontained_hsp(state)) {
        if (state->next_pending == pending->count) {
            results->count = sb_hsps_purge_common_endpoints(results->data, results->count);
            results->count = sb_hsps_purge_contained(results->data, results->count);
            return false;
        }
        sb_pair_begin_group(
            state, sb_hsps_count_first_cluster(pending->data + state->next_pending,
                                               pending->count - state->next_pending,
                                               margin + state->shared->query->contexts[0].length));
    }
    if (state->current_hsp->subject_frame) SB_PUSH(state->traced, *state->current_hsp);
    *extension = make_traceback_extension(state, margin);
    return true;
}

const sb_aligner_stage sb_traceback_stage = {begin_stage, resume_stage};
