#include "engine/protein/seed/local_bias.h"

#include "engine/base/memory.h"
#include "engine/protein/seed/fitted_constants.h"
#include "engine/stats/matrices.h"

void sb_compute_local_biases(const sb_scoring_model *model, const sb_context *context,
                             uint8_t *biases) {
    constexpr int SCALE = 64;
    const uint8_t *residues = context->residues;
    const int64_t length = context->length;
    /* excess[a][b] is the scaled score of b against a, minus the mean score of b. */
    int16_t excess[SB_RESIDUE_CODE_COUNT][SB_MATRIX_DIMENSION] = {};
    for (int i = 0; i < SB_STANDARD_RESIDUE_COUNT; i++) {
        const uint8_t code = sb_standard_residue_codes[i];
        double mean_score = 0;
        for (int j = 0; j < SB_STANDARD_RESIDUE_COUNT; j++)
            mean_score +=
                sb_background_frequencies[j] * model->matrix[code][sb_standard_residue_codes[j]];
        for (int j = 0; j < SB_STANDARD_RESIDUE_COUNT; j++)
            excess[sb_standard_residue_codes[j]][code] =
                (int16_t)(SCALE * (model->matrix[code][sb_standard_residue_codes[j]] - mean_score));
    }
    int32_t sums[SB_MATRIX_DIMENSION] = {};
    for (int64_t i = -BIAS_RADIUS; i < length; i++) {
        const int16_t *added = excess[i + BIAS_RADIUS < length ? residues[i + BIAS_RADIUS] : 0],
                      *removed = excess[i > BIAS_RADIUS ? residues[i - BIAS_RADIUS - 1] : 0];
        for (int code = 0; code < SB_MATRIX_DIMENSION; code++)
            sums[code] += added[code] - removed[code];
        if (i < 0) continue;
        const int bias =
            (sums[residues[i]] - excess[residues[i]][residues[i]]) / (2 * BIAS_RADIUS * SCALE);
        biases[i] = (uint8_t)SB_MIN(SB_MAX(bias, 0), SB_MAX_LOCAL_BIAS);
    }
}
