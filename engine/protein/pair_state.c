#include "engine/protein/pair_state.h"

#include "engine/align/sequence_pair.h"
#include "engine/hits/purge.h"

bool sb_pair_apply_preliminary_cutoff(sb_pair_state *state, double cutoff_factor) {
    const uint32_t length = state->subject.length;
    if (state->results.count)
        sb_apply_evalue_cutoff(
            state->shared->model, state->shared->query,
            state->pair->subject.volume->protein ? length : length / 3, 1,
            cutoff_factor *
                sb_get_preliminary_evalue(state->shared->model, state->shared->query->contexts),
            &state->results);
    return state->results.count > 0;
}

void sb_pair_begin_group(sb_pair_state *state, size_t hsp_count) {
    state->group_start = state->next_pending;
    state->group_end = state->next_pending + hsp_count;
    state->group_first_result = state->results.count;
    sb_containment_set_clear(&state->containment);
    if (hsp_count) sb_hsps_sort_by_score(state->pending.data + state->next_pending, hsp_count);
}

sb_hsp *sb_pair_take_uncontained_hsp(sb_pair_state *state) {
    while (state->next_pending < state->group_end) {
        sb_hsp *hsp = &state->pending.data[state->next_pending++];
        if (!sb_containment_set_contains_hsp(&state->containment, hsp))
            return state->current_hsp = hsp;
    }
    return state->current_hsp = nullptr;
}

void sb_pair_save_current_hsp(sb_pair_state *state) {
    SB_PUSH(state->results, *state->current_hsp);
    sb_containment_set_add_hsp(&state->containment, state->current_hsp, nullptr);
}

void sb_pair_save_if_above_cutoff(sb_pair_state *state) {
    sb_hsp *hsp = state->current_hsp;
    if (!hsp || hsp->score < sb_pair_get_context(state, hsp)->gapped_cutoff) return;
    hsp->script_offset = (uint32_t)state->results.count; /* creation order, to break ties */
    sb_pair_save_current_hsp(state);
}

void sb_pair_begin_ungapped_group(sb_pair_state *state) {
    sb_pair_begin_group(state, state->pending.count);
    for (; state->shared->model->options.ungapped && state->next_pending < state->group_end;
         state->next_pending++)
        SB_PUSH(state->results, state->pending.data[state->next_pending]);
}

sb_extension sb_pair_make_preliminary_extension(const sb_pair_state *state) {
    return (sb_extension){&state->shared->preliminary,
                          sb_pair_get_query_view(state, state->current_hsp), state->subject_view,
                          state->current_hsp, nullptr};
}

sb_region sb_pair_compute_anchor_region(const sb_pair_state *state, const sb_anchor *anchor,
                                        int64_t margin) {
    const int64_t diagonal = (int64_t)anchor->subject_position - anchor->query_position;
    return (sb_region){anchor->subject_frame < 0 ? -1 : 1, diagonal - margin,
                       .end = diagonal + state->shared->query->contexts[anchor->context].length +
                              margin};
}

bool sb_pair_is_near_view_boundary(const sb_pair_state *state, const sb_hsp *hsp, int64_t margin) {
    const sb_sequence_view view = state->subject_view;
    return (view.start > 0 && hsp->subject_start - view.start < margin) ||
           (view.end < sb_subject_get_frame_length(&state->subject, hsp->subject_frame) &&
            view.end - hsp->subject_end < margin);
}

void sb_pair_state_release(sb_pair_state *state) {
    sb_subject_release(&state->subject);
    free(state->anchors.data);
    free(state->regions.data);
    free(state->pending.data);
    free(state->results.data);
    free(state->traced.data);
    sb_containment_set_release(&state->containment);
    sb_hsp_index_release(&state->result_index);
    free(state->edit_scripts.data);
    free(state->scaled_profile.data);
}
