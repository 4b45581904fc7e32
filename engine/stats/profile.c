#include "engine/stats/profile.h"

#include "engine/base/memory.h"
#include "kernels/math/elementary.h"

/* The ratio of a subject's lambda to the profile's is clamped to [MIN_LAMBDA_RATIO, 1]. */
constexpr double MIN_LAMBDA_RATIO = 0.5;

/* Returns the ratio of the lambda for `subject` to the profile's lambda. As in
 * sb_compute_karlin_lambda, Newton's method converges to it from above. */
static double compute_lambda_ratio(const sb_profile *profile, const sb_composition *subject) {
    double series[SB_PROFILE_SERIES_TERMS] = {}, ratio = 1, step = 1;
    for (size_t i = 0; i < SB_STANDARD_RESIDUE_COUNT; i++) {
        double frequency = (double)subject->counts[i] / subject->total;
        for (size_t k = 0; k < SB_PROFILE_SERIES_TERMS; k++)
            series[k] += frequency * profile->series[i][k];
    }
    while (step > 1e-6) {
        double value = 0, slope = 0;
        for (int k = SB_PROFILE_SERIES_TERMS - 1; k >= 0; k--) {
            slope = slope * (ratio - SB_PROFILE_SERIES_CENTER) + value;
            value = value * (ratio - SB_PROFILE_SERIES_CENTER) + series[k];
        }
        if (value <= 1) break;
        step = slope > 0 ? sb_log(value) * value / slope : 1;
        ratio -= step;
        if (ratio <= MIN_LAMBDA_RATIO) return MIN_LAMBDA_RATIO;
    }
    return ratio;
}

/* Adding 1.5 * 2^23 leaves the nearest integer in the low mantissa bits. Unlike lroundf(), this
 * vectorizes on every instruction set. */
static inline int16_t round_score(float score) {
    int32_t bits;
    score += 0x1.8p23F;
    memcpy(&bits, &score, sizeof bits);
    return (int16_t)bits;
}

static float compute_mean_score(const sb_profile_row *row, const sb_profile_row *weights) {
    float sums[4] = {};
    for (size_t i = 0; i < SB_RESIDUE_CODE_COUNT; i += 4)
        for (size_t j = 0; j < 4; j++) sums[j] += row->values[i + j] * weights->values[i + j];
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

void sb_profile_scale_scores(const sb_profile *profile, const sb_composition *subject,
                             int16_t (*rows)[SB_MATRIX_DIMENSION]) {
    const float ratio = (float)compute_lambda_ratio(profile, subject);
    sb_profile_row weights = {{0}};
    for (size_t i = 0; i < SB_STANDARD_RESIDUE_COUNT; i++)
        weights.values[sb_standard_residue_codes[i]] =
            ratio * (float)subject->counts[i] / (float)subject->total;
    for (uint32_t i = 0; i < profile->length; i++) {
        const sb_profile_row *row_scores = &profile->scaled_rows[i];
        for (size_t code = 0; code < SB_MATRIX_DIMENSION; code++)
            rows[i][code] = round_score(ratio * row_scores->values[code]);
        /* X gets the expected score of a residue drawn from the subject's composition, at most
         * -1. */
        const int16_t x_score = round_score(compute_mean_score(row_scores, &weights));
        rows[i][SB_RESIDUE_X] = rows[i][SB_RESIDUE_O] = (int16_t)SB_MIN(x_score, -1);
        rows[i][SB_RESIDUE_STOP] = round_score(row_scores->values[SB_RESIDUE_STOP]);
    }
}
