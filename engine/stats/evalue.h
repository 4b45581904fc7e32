/* Converts raw scores to bit scores and E-values.
 *
 * `score` is in the units of the unadjusted matrix. It is a double because a composition-adjusted
 * score is divided by SB_COMPOSITION_SCALE_FACTOR without rounding. `subject_length` is in
 * residues: for a translated subject it is a third of its bases, except as
 * sb_get_final_subject_length specifies. */
#pragma once

#include "engine/stats/context.h"

static inline const sb_karlin *sb_get_karlin_parameters(const sb_scoring_model *model,
                                                        const sb_context *context) {
    if (context->gapped.lambda > 0) return &context->gapped;
    return model->has_gap_statistics ? &model->gapped_karlin : &context->ungapped;
}

/* Returns the gapped parameters of a profile: those of the matrix, with K multiplied by the ratio
 * of ungapped->k to the standard ungapped K. */
sb_karlin sb_derive_gapped_karlin(const sb_scoring_model *model, const sb_karlin *ungapped);

/* Returns the gapped parameters that reports print for `context`. */
static inline sb_karlin sb_get_reported_gapped_karlin(const sb_scoring_model *model,
                                                      const sb_context *context) {
    return context->profile ? sb_derive_gapped_karlin(model, &context->ungapped)
                            : model->gapped_karlin;
}

/* Returns lambda * score - ln K, in nats. Sum statistics add these values over a linked set. */
static inline double sb_normalize_score(const sb_scoring_model *model, const sb_context *context,
                                        double score) {
    const sb_karlin *karlin = sb_get_karlin_parameters(model, context);
    return karlin->lambda * score - karlin->log_k;
}

double sb_compute_bit_score(const sb_scoring_model *model, const sb_context *context,
                            int32_t score);

/* Returns the E-value of one HSP without sum statistics: Spouge's if the model has the finite-size
 * correction, otherwise Karlin and Altschul's. With sum statistics, use
 * sb_compute_single_hsp_evalue. */
double sb_compute_evalue(const sb_scoring_model *model, const sb_context *context, double score,
                         uint32_t subject_length);

/* Returns the subject_length for final E-values, given the subject's `letter_count` in the
 * database. For tblastn it depends on the options. */
uint32_t sb_get_final_subject_length(const sb_scoring_model *model, uint32_t letter_count);
