/* The form of a PSSM that a search uses. A profile is one contiguous block without pointers, so it
 * can be sent between ranks, and is immutable after it is built. */
#pragma once

#include "engine/stats/composition.h"

constexpr int SB_PROFILE_SERIES_TERMS = 20;
constexpr double SB_PROFILE_SERIES_CENTER = 0.75;

typedef struct {
    float values[SB_MATRIX_DIMENSION]; /* by residue code; stop is not rescaled, X is unused */
} sb_profile_row;

/* `length` rows of unscaled int8_t scores follow scaled_rows in memory. */
typedef struct {
    uint32_t length;
    sb_karlin ungapped, gapped;
    /* For each residue, the Taylor series in (ratio - SB_PROFILE_SERIES_CENTER) of the mean over
     * all positions of exp(ratio * lambda * score). It makes the cost of computing a subject's
     * lambda independent of the query length. */
    double series[SB_STANDARD_RESIDUE_COUNT][SB_PROFILE_SERIES_TERMS];
    sb_profile_row scaled_rows[];
} sb_profile;

/* Composition-based statistics (Schaffer et al., 2001): fills `rows` with one row of scores per
 * query position, multiplied by SB_COMPOSITION_SCALE_FACTOR and rescaled so that their lambda for
 * the composition `subject` equals the profile's. `subject` must count at least one standard
 * residue. */
void sb_profile_scale_scores(const sb_profile *profile, const sb_composition *subject,
                             int16_t (*rows)[SB_MATRIX_DIMENSION]);
