/* A position-specific scoring matrix, with the intermediate data that BLAST+'s checkpoint files
 * store (Altschul et al., 1997). A PSSM is one contiguous block without pointers, so it can be sent
 * between ranks. */
#pragma once

#include "engine/stats/scoring_model.h"
#include "kernels/math/real.h"

#include <math.h>
#include <stddef.h>

constexpr int SB_PSSM_SCORE_MIN = INT16_MIN; /* represents a score of minus infinity */

/* The arrays are indexed by residue code. target_frequencies is all 0 in a column where only the
 * query is aligned. A column's block is defined in weights.h. */
typedef struct {
    double observed_frequencies[SB_RESIDUE_CODE_COUNT]; /* weighted by sequence */
    double target_frequencies[SB_RESIDUE_CODE_COUNT];   /* with pseudocounts */
    double information_content;                         /* of the target frequencies, in bits */
    double relative_weight;                             /* of gapless matches to pseudocounts */
    double sigma; /* sum of distinct letters over the block's columns */
    int32_t block_length, row_count;
    int16_t scores[SB_RESIDUE_CODE_COUNT];
    uint8_t query_residue;
} sb_pssm_column;

typedef struct {
    uint32_t length;
    sb_karlin ungapped; /* of the scores, for the background frequencies */
    sb_pssm_column columns[];
} sb_pssm;

static inline size_t sb_pssm_get_size(size_t length) {
    return sizeof(sb_pssm) + length * sizeof(sb_pssm_column);
}

/* Returns a PSSM that is zero-initialized except for its length and query residues. The caller
 * frees it with free(). */
sb_pssm *sb_pssm_create(const uint8_t *query, uint32_t length);

/* The first computes the scores from the target frequencies, on the scale of the model's matrix,
 * and calls the second, which sets pssm->ungapped. Both return false if there are no
 * Karlin-Altschul parameters: the expected score must be negative and the maximum positive. */
bool sb_pssm_compute_scores(sb_pssm *pssm, const sb_scoring_model *model);
bool sb_pssm_compute_statistics(sb_pssm *pssm, const sb_scoring_model *model);

#define SB_NO_STATISTICS_MESSAGE                                                                   \
    "the scores have no statistics: their mean must be negative and their maximum positive"

/* Like sb_pssm_compute_scores, but with `scale` score units per unit of the matrix (Schaffer et
 * al., 1999). pssm->ungapped is that of the unscaled scores. */
bool sb_pssm_compute_scaled_scores(sb_pssm *pssm, const sb_scoring_model *model, int32_t scale);

/* Returns whether karlin->lambda is within a factor of 2 of the matrix's, so that the matrix's gap
 * costs and E-value parameters apply. */
static inline bool sb_is_on_matrix_scale(const sb_karlin *karlin, const sb_scoring_model *model) {
    return karlin->lambda > model->standard_karlin.lambda / 2 &&
           karlin->lambda < model->standard_karlin.lambda * 2;
}

/* Rounds half away from zero, several times faster than lround(). */
static inline int32_t sb_round_score(double score) {
    return (int32_t)(score + copysign(0.5, score));
}

/* Returns each standard residue's log of its target over its background frequency, or 0 if it has
 * no target frequency. */
sb_real_row sb_pssm_compute_log_odds(const sb_pssm_column *column, const sb_scoring_model *model);

/* A column's scores before lambda scaling, in units of 1 / SB_PSSM_PRECISION of a matrix score. */
constexpr int SB_PSSM_PRECISION = 200;
constexpr int SB_PRECISE_SCORE_MIN = INT32_MIN;

typedef struct {
    int32_t values[SB_RESIDUE_CODE_COUNT];
} sb_pssm_precise_scores;

sb_pssm_precise_scores sb_pssm_compute_precise_scores(const sb_pssm_column *column,
                                                      const sb_scoring_model *model);

/* Sets *karlin to the parameters of the precise scores when rounded without lambda scaling. Returns
 * false if they have none. */
bool sb_pssm_compute_unscaled_statistics(const sb_pssm *pssm, const sb_scoring_model *model,
                                         sb_karlin *karlin);
