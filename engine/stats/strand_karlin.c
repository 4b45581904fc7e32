#include "engine/stats/strand_karlin.h"

#include <math.h>

/* IEEE binary128 (113-bit significand) in both branches. */
#ifdef __SIZEOF_FLOAT128__
typedef __float128 quad;
#else
typedef long double quad;
#endif

/* Returns ln x correctly rounded, as glibc's log nearly always is; sb_log may differ in the last
 * bit. */
static double compute_rounded_log(double x) {
    const quad ratio = ((quad)x - 1) / ((quad)x + 1), square = ratio * ratio;
    quad sum = 0, power = 2 * ratio;
    for (int odd = 1; fabs((double)power) > 0x1p-80; odd += 2) {
        sum += power / odd;
        power *= square;
    }
    return (double)sum;
}

static bool init_score_distribution(sb_score_distribution *distribution,
                                    const sb_scoring_model *model, const double *counts) {
    /* ACGT RYMKWS BDHV */
    static const uint8_t order[] = {1, 2, 4, 8, 5, 10, 3, 12, 9, 6, 14, 13, 11, 7};
    double total = 0, weights[256] = {};
    for (size_t i = 0; i < sizeof order; i++) total += counts[order[i]];
    for (size_t i = 0; total > 0 && i < sizeof order; i++)
        for (size_t base = 1; base < SB_BASE_CODE_COUNT; base *= 2)
            weights[model->matrix[order[i]][base] - INT8_MIN] += counts[order[i]] / total / 4;
    return sb_score_distribution_init_from_weights(distribution, weights);
}

/* Returns the root in (0, 1) of E[x^(max_score - score)] - x^max_score, with scores divided by
 * `score_gcd`. Uses Newton's method, safeguarded by bisection. */
static double find_root(const sb_score_distribution *distribution, int score_gcd) {
    double x = 0.6065306597126334 /* e^-0.5 */, lower_bound = 0, upper_bound = 1;
    for (int iteration = 0; iteration < 100; iteration++) {
        double value = 0, slope = 0;
        for (int score = distribution->min_score; score <= distribution->max_score;
             score += score_gcd) {
            slope = slope * x + value;
            value = value * x + distribution->probability[score - distribution->min_score] -
                    (score == 0);
        }
        if (value == 0) break;
        *(value > 0 ? &lower_bound : &upper_bound) = x;
        const double step = slope < 0 ? -value / slope : INFINITY;
        const bool is_bracketed = lower_bound < x + step && x + step < upper_bound,
                   converged =
                       upper_bound - lower_bound < 2 * lower_bound * (1 - upper_bound) * 1e-5;
        x = is_bracketed && !converged ? x + step : (lower_bound + upper_bound) / 2;
        if (converged || (is_bracketed && fabs(step) < 1e-5 * x * (1 - x))) break;
    }
    return x;
}

bool sb_compute_strand_karlin(const sb_scoring_model *model, const double *counts,
                              sb_karlin *karlin) {
    sb_score_distribution distribution;
    if (!init_score_distribution(&distribution, model, counts)) return false;
    /* All unambiguous bases have the same score distribution, so only ambiguity codes change the
     * parameters by more than rounding. */
    bool is_unambiguous = true;
    for (size_t code = 1; code < SB_BASE_CODE_COUNT; code++)
        is_unambiguous &= !(code & (code - 1)) || counts[code] == 0;
    *karlin = model->standard_karlin;
    if (is_unambiguous && model->has_gap_statistics)
        return true; /* E-values do not use these parameters */
    const int score_gcd = sb_compute_score_gcd(&distribution);
    const double lambda = -compute_rounded_log(find_root(&distribution, score_gcd)) / score_gcd;
    if (!is_unambiguous) *karlin = sb_compute_karlin_parameters(&distribution, lambda, model->isa);
    karlin->lambda = lambda;
    return true;
}
