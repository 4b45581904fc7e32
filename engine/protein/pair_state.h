/* The state of one query-subject pair in the aligner, and the stages that process it.
 *
 * A stage is a resumable state machine that does not run gapped extensions itself. Each call of
 * `resume` either requests one extension, whose result is available at the next call, or reports
 * that the stage is complete. The aligner interleaves many pairs in this way. */
#pragma once

#include "engine/align/composition_window.h"
#include "engine/align/parameters.h"
#include "engine/hits/containment.h"
#include "engine/hits/purge.h"
#include "engine/protein/aligner.h"
#include "engine/protein/fence.h"
#include "engine/protein/regions.h"
#include "engine/protein/word_finder.h"

/* Data shared by all pair states of one aligner. */
typedef struct {
    const sb_search_parameters *parameters;
    const sb_scoring_model *model; /* &parameters->model */
    const sb_query *query;
    sb_xdrop_scoring preliminary, final;
    sb_word_finder *word_finder;
    bool has_complete_anchors; /* every diagonal of the query with an HSP has an anchor */
    sb_masker *masker;
    sb_fence *fence; /* nullptr except in gapped tblastn without composition statistics */
} sb_aligner_context;

typedef struct {
    bool uses_anchors; /* seeds are the anchors instead of BLAST's word hits */
    size_t region_index;
    int frame_number;           /* 1 to 3, within the region's strand */
    int32_t max_ungapped_score; /* in the current frame */
} sb_preliminary_state;

typedef struct {
    size_t region_index;
    int frame_number;    /* of the subject: 1 to 3, within its strand */
    uint32_t chunk;      /* of the pending HSPs */
    size_t merged_count; /* HSPs at the front of `results` that come from earlier chunks */
} sb_long_query_state;

typedef struct {
    sb_composition_window window;
    int32_t max_window_end;   /* maximum subject end of the windows so far */
    size_t first_overlapping; /* earlier results are in windows disjoint from the current one */
    size_t matrix_count;      /* matrices computed for the current window */
    bool may_be_identical;    /* the latest HSP passed the near-identity pretest */
    bool may_be_biased;       /* the subject window may have low-complexity regions */
} sb_redo_state;

typedef struct {
    const sb_aligner_context *shared;
    const sb_aligner_pair *pair;
    sb_subject subject;
    sb_sequence_view subject_view; /* the most recently read subject range */
    SB_ARRAY(sb_anchor) anchors;
    sb_regions regions;

    sb_hsps pending, results; /* input and output of the stage */
    sb_hsps traced;           /* input HSP of each traceback in a translated subject */
    sb_containment_set containment;
    sb_hsp_index result_index; /* indexes `results`; maintained by the stage */
    sb_edit_scripts edit_scripts;
    sb_profile_scores scaled_profile;
    /* Pending HSPs are processed in independent groups. The first three fields index `pending`, and
     * the last indexes `results`. */
    size_t group_start, group_end, next_pending, group_first_result;
    sb_hsp *current_hsp; /* pending HSP whose extension was requested, or nullptr */

    union {
        sb_preliminary_state preliminary;
        sb_long_query_state long_query;
        int64_t traceback_margin;
        sb_redo_state redo;
    };
} sb_pair_state;

typedef struct {
    void (*begin)(sb_pair_state *state);
    bool (*resume)(sb_pair_state *state,
                   sb_extension *extension); /* false: `results` is complete */
} sb_aligner_stage;

extern const sb_aligner_stage sb_preliminary_stage;    /* anchors to HSPs with E-values */
extern const sb_aligner_stage sb_long_query_stage;     /* the same for a long translated query */
extern const sb_aligner_stage sb_traceback_stage;      /* preliminary HSPs to edit scripts */
extern const sb_aligner_stage sb_redo_alignment_stage; /* the same with composition adjustment */

/* Discards the HSPs of the previous pair. */
static inline void sb_pair_reset(sb_pair_state *state) {
    state->pending.count = state->results.count = state->edit_scripts.count = state->next_pending =
        state->group_end = 0;
    state->current_hsp = nullptr;
}

/* Computes preliminary E-values, and removes the results above `cutoff_factor` times the
 * preliminary cutoff. Returns whether any result remains. */
bool sb_pair_apply_preliminary_cutoff(sb_pair_state *state, double cutoff_factor);

/* Sets state->anchors before a preliminary stage. Returns false if the anchors' diagonals already
 * determine state->results. A true result with no anchors means that the whole pair must be
 * searched. */
bool sb_pair_load_anchors(sb_pair_state *state);

/* Makes the next `hsp_count` pending HSPs the current group, sorted by descending score. */
void sb_pair_begin_group(sb_pair_state *state, size_t hsp_count);

/* Advances to the next HSP of the group that no saved HSP contains, and returns it as
 * state->current_hsp. Returns nullptr at the end of the group. */
sb_hsp *sb_pair_take_uncontained_hsp(sb_pair_state *state);

/* Appends state->current_hsp to the results and to the containment set. */
void sb_pair_save_current_hsp(sb_pair_state *state);

/* Saves state->current_hsp, if there is one and its score reaches the context's gapped cutoff. */
void sb_pair_save_if_above_cutoff(sb_pair_state *state);

/* Makes all pending HSPs, which are ungapped, the current group. In an ungapped search they are
 * copied directly to the results. */
void sb_pair_begin_ungapped_group(sb_pair_state *state);

/* Returns the request for the score-only gapped extension of state->current_hsp. */
sb_extension sb_pair_make_preliminary_extension(const sb_pair_state *state);

/* Reads residues `start` to `end` of the subject's `frame` into state->subject_view. */
static inline void sb_pair_read_subject(sb_pair_state *state, int frame, int64_t start,
                                        int64_t end) {
    state->subject_view = sb_subject_read_range(
        &state->subject, &state->shared->model->subject_code.scoring, frame, start, end);
}

static inline const sb_context *sb_pair_get_context(const sb_pair_state *state, const sb_hsp *hsp) {
    return &state->shared->query->contexts[hsp->context];
}

static inline sb_sequence_view sb_pair_get_query_view(const sb_pair_state *state,
                                                      const sb_hsp *hsp) {
    const sb_context *context = sb_pair_get_context(state, hsp);
    sb_sequence_view query = sb_context_get_view(context);
    if (context->profile) query.residues = nullptr; /* selects PSSM scoring: see sb_extension */
    return query;
}

/* Returns the region of a translated subject that an ungapped, full-length alignment of the query
 * through `anchor` would cover, plus `margin` residues on each side. */
sb_region sb_pair_compute_anchor_region(const sb_pair_state *state, const sb_anchor *anchor,
                                        int64_t margin);

/* Returns whether `hsp` is within `margin` residues of a boundary of state->subject_view that is
 * not also an end of the frame. */
bool sb_pair_is_near_view_boundary(const sb_pair_state *state, const sb_hsp *hsp, int64_t margin);

void sb_pair_state_release(sb_pair_state *state);
