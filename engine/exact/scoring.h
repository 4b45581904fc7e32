/* The unadjusted scores of a scoring model, in the formats of the -exact kernels. */
#pragma once

#include "engine/align/parameters.h"
#include "engine/stats/context.h"
#include "kernels/align/xdrop.h"

/* Contains pointers to its own fields, so it must not be moved. Read-only after initialization. */
typedef struct {
    const sb_search_parameters *parameters;
    const sb_scoring_model *model; /* &parameters->model */
    int32_t scale; /* multiplies the model's scores: 2 for half-integer gap costs, else 1 */
    int16_t matrix16[SB_MATRIX_DIMENSION][SB_MATRIX_DIMENSION];
    sb_xdrop_scoring xdrop_scoring;

    /* For the 8-bit Smith-Waterman scan. A scan score below saturation_score is an upper bound on
     * the true score. */
    int8_t matrix8[SB_MATRIX_DIMENSION][SB_MATRIX_DIMENSION];
    int8_t gap_first, gap_extend;
    int32_t saturation_score;
} sb_exact_scoring;

void sb_exact_scoring_init(sb_exact_scoring *scoring, const sb_search_parameters *parameters);

/* Returns the maximum number of residues of one sequence in an alignment with a positive score, if
 * the other sequence has `length` residues. */
static inline int32_t sb_exact_get_max_span(const sb_exact_scoring *scoring, uint32_t length) {
    const int64_t max_gap_length =
        (int64_t)length * scoring->xdrop_scoring.max_score / scoring->gap_extend;
    return (int32_t)(length + max_gap_length < 1 << 28 ? length + max_gap_length : 1 << 28);
}

/* Returns the minimum score, in the model's units, of an HSP that could be reported. */
static inline int32_t sb_exact_get_min_score(const sb_scoring_model *model,
                                             const sb_context *context) {
    const int32_t min_score =
        model->links_hsps ? context->gap_trigger : context->evalue_cutoff_score;
    return min_score > 1 ? min_score : 1;
}
