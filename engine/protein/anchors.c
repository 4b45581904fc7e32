/* Loads a pair's anchors for the preliminary stage. In an ungapped search, the seed filters pass
 * every HSP that could be the best of a chain, and most of these are false positives. The diagonal
 * of each anchor is therefore searched first, which costs far less than searching its region. */
#include "engine/protein/pair_state.h"
#include "engine/stats/evalue.h"

#include <string.h>

constexpr int SEARCH_RADIUS = 128; /* residues on each side of an anchor */

/* The factor by which a chain's E-value can decrease when HSPs without an anchor are added to
 * it. */
static const double EVALUE_CUTOFF_FACTOR = 100;

static int64_t get_diagonal(const sb_anchor *anchor) {
    return (int64_t)anchor->subject_position - anchor->query_position;
}

static int compare_diagonals(const sb_anchor *a, const sb_anchor *b) {
    if (a->context != b->context) return SB_COMPARE(a->context, b->context);
    if (a->subject_frame != b->subject_frame) return SB_COMPARE(a->subject_frame, b->subject_frame);
    return SB_COMPARE(get_diagonal(a), get_diagonal(b));
}

static int compare_anchors(const void *first, const void *second) {
    const sb_anchor *a = first, *b = second;
    const int order = compare_diagonals(a, b);
    return order ? order : SB_COMPARE(a->subject_position, b->subject_position);
}

static void search_diagonals(sb_pair_state *state) {
    const sb_anchor *end = state->anchors.data + state->anchors.count;
    qsort(state->anchors.data, state->anchors.count, sizeof *end, compare_anchors);
    for (const sb_anchor *first = state->anchors.data, *last = first; first < end; first = ++last) {
        while (last + 1 < end && !compare_diagonals(last, last + 1) &&
               last[1].subject_position - last->subject_position <= 2 * SEARCH_RADIUS)
            last++;
        sb_pair_read_subject(state, first->subject_frame,
                             (int64_t)first->subject_position - SEARCH_RADIUS,
                             (int64_t)last->subject_position + SEARCH_RADIUS);
        sb_word_finder_search_diagonal(state->shared->word_finder, first->context,
                                       get_diagonal(first), state->subject_view,
                                       first->subject_frame, &state->results);
    }
}

/* Replaces the anchors with both endpoints of each result whose E-value is within
 * EVALUE_CUTOFF_FACTOR of the preliminary cutoff, and clears the results. */
static void replace_anchors_with_hsp_ends(sb_pair_state *state) {
    sb_pair_apply_preliminary_cutoff(state, EVALUE_CUTOFF_FACTOR);
    state->anchors.count = 0;
    for (size_t i = 0; i < state->results.count; i++) {
        const sb_hsp *hsp = &state->results.data[i];
        SB_PUSH(state->anchors, (sb_anchor){hsp->query_start, hsp->subject_start, hsp->context,
                                            .subject_frame = hsp->subject_frame});
        SB_PUSH(state->anchors, (sb_anchor){hsp->query_end - 1, hsp->subject_end - 1, hsp->context,
                                            .subject_frame = hsp->subject_frame});
    }
    state->results.count = 0;
}

static bool has_significant_hsp(const sb_pair_state *state) {
    const sb_scoring_model *model = state->shared->model;
    for (const sb_hsp *hsp = state->results.data; hsp < state->results.data + state->results.count;
         hsp++)
        if (sb_compute_evalue(model, sb_pair_get_context(state, hsp), hsp->score,
                              state->subject.length) <= model->options.evalue)
            return true;
    return false;
}

bool sb_pair_load_anchors(sb_pair_state *state) {
    const size_t anchor_count = state->anchors.count = state->pair->count;
    if (!anchor_count) return true;
    memcpy(SB_RESERVE(state->anchors, anchor_count), state->pair->anchors,
           anchor_count * sizeof(sb_anchor));
    if (!state->shared->model->options.ungapped) return true;
    search_diagonals(state);
    if (state->shared->has_complete_anchors) {
        sb_pair_apply_preliminary_cutoff(state, 1);
        return false;
    }
    /* Spaced seeds miss most of the random HSPs that join chains.
     * If a full search would follow, one significant HSP makes chaining unnecessary here. */
    const bool is_full_search = sb_chains_random_hsps(state->shared->model, state->subject.length);
    if (!is_full_search || !has_significant_hsp(state)) replace_anchors_with_hsp_ends(state);
    if (!state->anchors.count) return false;
    if (is_full_search) state->anchors.count = state->results.count = 0;
    return true;
}
