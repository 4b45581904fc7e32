/* The ranges in which composition-based statistics realign a pair, and the adjusted matrix for
 * them. A protein is used in full; a translated sequence is limited to a window around a group of
 * HSPs. */
#pragma once

#include "engine/align/masker.h"
#include "engine/stats/composition.h"
#include "kernels/math/elementary.h"

constexpr int SB_MAX_SCALED_SCORE = 6000; /* no adjusted score reaches this */

typedef struct {
    sb_scaled_matrix matrix;
    const sb_scoring_model *model;
    const sb_context *contexts;
    sb_subject *subject_reader;
    sb_xdrop_scoring scoring; /* refers to `matrix`, or to the scaled PSSM */
    sb_matrix_method method;  /* SB_MATRIX_UNADJUSTED: no matrix could be computed */
    bool query_translated, subject_translated;
    sb_sequence_view query, subject;
    sb_hsp first_hsp; /* copied at the window's first read, before realignment */
} sb_composition_window;

static inline double sb_convert_bits_to_scaled_score(const sb_scoring_model *model, double bits) {
    return bits * SB_LN2 * SB_COMPOSITION_SCALE_FACTOR / model->gapped_karlin.lambda;
}

/* Borrows `model`, `query` and `subject`. */
void sb_window_init(sb_composition_window *window, const sb_scoring_model *model,
                    const sb_query *query, sb_subject *subject);

/* On HSPs sorted by sb_hsps_sort_by_window, sb_window_open sets `window` to cover hsps[0] and the
 * following HSPs whose margins overlap, and returns the number of HSPs covered. */
void sb_hsps_sort_by_window(sb_hsp *hsps, size_t hsp_count);
size_t sb_window_open(sb_composition_window *window, const sb_hsp *hsps, size_t hsp_count);

/* Reorders `hsps`, as sorted by sb_hsps_sort_by_window, so that the windows of a translated subject
 * are in order of subject start, regardless of frame. */
void sb_window_sort_by_subject_start(sb_composition_window *window, sb_hsp *hsps, size_t hsp_count);

bool sb_window_may_be_identical(const sb_composition_window *window, const sb_hsp *hsp);

/* Reads the subject range of `window` and masks it, unless `may_be_identical` is true and the
 * window's first HSP is nearly identical. Returns false if SEG finds nothing to mask, in which case
 * every HSP can use the same residues. */
bool sb_window_read_subject(sb_composition_window *window, sb_masker *masker, const sb_hsp *hsp,
                            bool may_be_identical);

/* Sets window->scoring and window->method from the compositions around `hsp`. The scores are stored
 * in window->matrix, or in `profile_scores` if the query has a PSSM. */
void sb_window_adjust_scores(sb_composition_window *window, const sb_hsp *hsp,
                             sb_profile_scores *profile_scores);
