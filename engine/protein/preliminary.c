/* BLAST's preliminary search of one pair: word hits, ungapped extension and score-only gapped
 * extension. Each pass iterates over the frames of every region; a protein subject is one region
 * with one frame. */
#include "engine/hits/purge.h"
#include "engine/protein/pair_state.h"
#include "engine/protein/restricted_alignment.h"

/* A region of a translated subject extends this many residues, plus the maximum intron length,
 * beyond each of its HSPs. That covers the gaps that the X-drop allows, and any linkable HSP. */
constexpr int REGION_MARGIN = 64;
constexpr int MAX_ANCHOR_SEED_EVALUE = 120; /* far from every common -evalue and from 5 times it */

static int64_t get_region_margin(const sb_pair_state *state) {
    return (int64_t)REGION_MARGIN + state->shared->model->max_intron_length;
}

static void choose_regions(sb_pair_state *state) {
    const int64_t length = state->subject.length;
    state->regions.count = 0;
    if (state->pair->subject.volume->protein) {
        SB_PUSH(state->regions, (sb_region){0, 0, .end = length});
    } else if (!state->anchors.count) {
        SB_PUSH(state->regions, (sb_region){1, 0, .end = length});
        SB_PUSH(state->regions, (sb_region){-1, 0, .end = length});
    } else {
        for (size_t i = 0; i < state->anchors.count; i++)
            SB_PUSH(state->regions, sb_pair_compute_anchor_region(state, &state->anchors.data[i],
                                                                  2 * get_region_margin(state)));
        sb_regions_merge(&state->regions);
    }
}

static sb_hsp make_anchor_hsp(const sb_anchor *anchor) {
    return (sb_hsp){.query_start = anchor->query_position,
                    .query_end = anchor->query_position + 1,
                    .query_seed = anchor->query_position,
                    .subject_start = anchor->subject_position,
                    .subject_end = anchor->subject_position + 1,
                    .subject_seed = anchor->subject_position,
                    .context = anchor->context,
                    .subject_frame = anchor->subject_frame};
}

static void enqueue_anchors(sb_pair_state *state) {
    for (size_t i = 0; i < state->anchors.count; i++) {
        sb_hsp hsp = make_anchor_hsp(&state->anchors.data[i]);
        hsp.score = state->anchors.data[i].filter_score / 2; /* extend the best anchor first */
        SB_PUSH(state->pending, hsp);
    }
}

static void search_current_frame(sb_pair_state *state) {
    sb_preliminary_state *stage = &state->preliminary;
    const sb_region region = state->regions.data[stage->region_index];
    const int frame = region.strand * stage->frame_number;
    if (frame) sb_pair_read_subject(state, frame, region.start, region.end);
    state->pending.count = state->next_pending = 0;
    if (!stage->uses_anchors)
        sb_word_finder_search_subject(state->shared->word_finder, state->subject_view, frame,
                                      &state->pending);
    else
        enqueue_anchors(state);
    sb_pair_begin_ungapped_group(state);
    stage->max_ungapped_score = state->pending.count ? state->pending.data->score : 0;
}

static void begin_pass(sb_pair_state *state, bool uses_anchors) {
    state->preliminary.uses_anchors = uses_anchors;
    state->preliminary.region_index = state->results.count = 0;
    state->preliminary.frame_number = 1;
    search_current_frame(state);
}

/* Widens the current region, merges it with those that it then overlaps, and discards their results
 * so that the merged region is searched again from its first frame. */
static void widen_region(sb_pair_state *state) {
    sb_preliminary_state *stage = &state->preliminary;
    const sb_region old_region = state->regions.data[stage->region_index];
    stage->region_index =
        sb_regions_widen(&state->regions, stage->region_index,
                         (old_region.end - old_region.start) / 4 + get_region_margin(state));
    stage->frame_number = 1;
    const sb_region new_region = state->regions.data[stage->region_index];
    sb_hsps *results = &state->results;
    while (results->count &&
           results->data[results->count - 1].subject_frame * new_region.strand > 0 &&
           results->data[results->count - 1].subject_start >= new_region.start)
        results->count--;
}

/* Replaces several HSPs by those of BLAST+'s restricted alignment, where it uses that. A single HSP
 * has the same traceback either way, and a pair that BLAST+ would drop is kept. */
static void apply_restricted_alignment(sb_pair_state *state) {
    const sb_aligner_context *shared = state->shared;
    const sb_context *context = shared->query->contexts;
    if (state->results.count < 2 || state->preliminary.uses_anchors ||
        !sb_uses_restricted_alignment(shared->model, context,
                                      state->preliminary.max_ungapped_score))
        return;
    sb_hsps hsps = {};
    sb_word_finder_search_subject(shared->word_finder, state->subject_view, 0, &hsps);
    sb_extend_restricted(&shared->preliminary, context, state->subject_view, &hsps);
    if (hsps.count) state->results.count = 0;
    for (size_t i = 0; i < hsps.count; i++) SB_PUSH(state->results, hsps.data[i]);
    free(hsps.data);
}

/* Finishes the current frame and searches the next one. Returns false at the end of a pass. */
static bool advance_frame(sb_pair_state *state) {
    sb_preliminary_state *stage = &state->preliminary;
    sb_hsps *results = &state->results;
    const size_t first = state->group_first_result;
    if (results->count > first + 1 && !state->shared->model->options.ungapped)
        results->count =
            first + sb_hsps_purge_common_endpoints(results->data + first, results->count - first);
    if (state->pair->subject.volume->protein) {
        apply_restricted_alignment(state);
        return false;
    }

    bool is_near_boundary = false;
    for (size_t i = first; i < results->count; i++)
        is_near_boundary |=
            sb_pair_is_near_view_boundary(state, &results->data[i], get_region_margin(state));
    if (is_near_boundary) {
        widen_region(state);
    } else if (++stage->frame_number > 3) {
        stage->frame_number = 1;
        if (++stage->region_index == state->regions.count) return false;
    }
    search_current_frame(state);
    return true;
}

/* Returns whether the pair's only anchor is inside an HSP that has already been extended. */
static bool is_anchor_covered(const sb_pair_state *state) {
    const sb_hsp anchor = make_anchor_hsp(state->anchors.data);
    return state->anchors.count == 1 &&
           sb_hsp_is_contained(&anchor, state->pending.data, state->pending.count, 0);
}

/* Returns whether anchors may seed gapped extensions where BLAST's word finder finds nothing.
 * Strict word options, like the threshold for translated subjects, are meant to reduce sensitivity;
 * anchors would undo that and add about 10% more pairs. Where random hits fill much of a hit list,
 * the extra pairs would displace BLAST's, as they would under -culling_limit and -best_hit_*. In
 * psiblast, one extra included alignment changes the PSSM and can add a whole protein family to
 * later iterations. */
static bool can_seed_from_anchors(const sb_search_parameters *parameters) {
    const sb_scoring_model *model = &parameters->model;
    const sb_scoring_options *options = &model->options;
    if (options->ungapped || options->program->subject != SB_SEQUENCE_PROTEIN) return false;
    if (options->program->is_iterative || sb_has_hit_list_filter(&parameters->hits.options))
        return false;
    return parameters->seeding.sensitivity != SB_SENSITIVITY_FULL ||
           (!parameters->seeding.has_strict_seeding &&
            model->preliminary_evalue <= MAX_ANCHOR_SEED_EVALUE);
}

/* Starts a pass that extends from the anchors, if BLAST's word finder has found nothing. Anchors
 * ignore the subject's masks, so they never seed a masked subject. */
static bool try_anchor_pass(sb_pair_state *state) {
    if (sb_pair_apply_preliminary_cutoff(state, 1) || state->preliminary.uses_anchors ||
        !state->anchors.count || !can_seed_from_anchors(state->shared->parameters) ||
        sb_subject_has_masks(&state->subject) || is_anchor_covered(state))
        return false;
    begin_pass(state, true);
    return true;
}

/* In anchors-only mode the word finder is skipped, unless a filter score is saturated: in repeats,
 * saturated scores do not identify the best diagonal. */
static bool can_skip_word_finder(const sb_pair_state *state) {
    bool can_skip = state->shared->parameters->uses_anchors_only && state->anchors.count &&
                    !sb_subject_has_masks(&state->subject);
    for (size_t i = 0; can_skip && i < state->anchors.count; i++)
        can_skip = state->anchors.data[i].filter_score < UINT8_MAX;
    return can_skip;
}

static void begin_stage(sb_pair_state *state) {
    choose_regions(state);
    if (state->pair->subject.volume->protein)
        sb_pair_read_subject(state, 0, 0, state->subject.length);
    begin_pass(state, can_skip_word_finder(state));
}

static bool resume_stage(sb_pair_state *state, sb_extension *extension) {
    sb_pair_save_if_above_cutoff(state);
    while (!sb_pair_take_uncontained_hsp(state))
        if (!advance_frame(state) && !try_anchor_pass(state)) return false;
    *extension = sb_pair_make_preliminary_extension(state);
    return true;
}

const sb_aligner_stage sb_preliminary_stage = {begin_stage, resume_stage};
