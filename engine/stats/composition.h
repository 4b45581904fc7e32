/* Composition-based statistics: a score matrix for the compositions of one query and one subject
 * (Schaffer et al., 2001; Yu and Altschul, 2005). The functions are pure. */
#pragma once

#include "engine/stats/scoring_model.h"

#include <stddef.h>

/* Composition-adjusted scores, with their gap costs and X-drop, are multiplied by
 * SB_COMPOSITION_SCALE_FACTOR. */
constexpr int SB_COMPOSITION_SCALE_FACTOR = 32;
constexpr int SB_SCALED_SCORE_MIN = INT16_MIN;

typedef struct {
    uint32_t counts[SB_STANDARD_RESIDUE_COUNT]; /* in SB_STANDARD_LETTERS order; U counts as C */
    uint32_t total;                             /* sum of counts */
    uint32_t length;                            /* of the sequence or window, including X */
} sb_composition;

/* `residues` holds codes below SB_MATRIX_DIMENSION. */
sb_composition sb_compute_composition(const uint8_t *residues, uint32_t length);

/* Returns the composition of the HSP [start, end) of a translated `window`, extended on each side
 * to 20 residues before the nearest stop codon, or to the window's end. */
sb_composition sb_compute_composition_around_hsp(const uint8_t *window, uint32_t length,
                                                 uint32_t start, uint32_t end);

/* Indexed by [query residue][subject residue]. Code 0 and the padding score SB_SCALED_SCORE_MIN. */
typedef struct {
    alignas(64) int16_t score[SB_MATRIX_DIMENSION][SB_MATRIX_DIMENSION];
    bool adjusted; /* true for matrix adjustment, false for scaling only */
} sb_scaled_matrix;

/* Scales or adjusts the model's matrix according to -comp_based_stats. Returns false if `query` or
 * `subject` has no standard residue; BLAST then reports nothing for the pair. */
bool sb_scaled_matrix_init(sb_scaled_matrix *matrix, const sb_scoring_model *model,
                           const sb_composition *query, const sb_composition *subject);
