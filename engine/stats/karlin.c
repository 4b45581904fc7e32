#include "engine/stats/karlin.h"

#include "engine/base/memory.h"
#include "kernels/math/elementary.h"
#include "kernels/math/real.h"

bool sb_score_distribution_init(sb_score_distribution *distribution,
                                const int8_t matrix[][SB_MATRIX_DIMENSION],
                                const double *query_weights, const double *subject_weights) {
    double weights[256] = {};
    for (int b = 1; b < SB_RESIDUE_CODE_COUNT; b++)
        for (int a = 1; subject_weights[b] > 0 && a < SB_RESIDUE_CODE_COUNT; a++)
            weights[matrix[a][b] - INT8_MIN] += query_weights[a] * subject_weights[b];
    return sb_score_distribution_init_from_weights(distribution, weights);
}

bool sb_score_distribution_init_from_weights(sb_score_distribution *distribution,
                                             const double weights[256]) {
    const double *weight = weights - INT8_MIN;
    double total = 0, mean = 0;
    int min_score = INT8_MIN, max_score = INT8_MAX;
    while (min_score < 0 && weight[min_score] == 0) min_score++;
    while (max_score > 0 && weight[max_score] == 0) max_score--;
    for (int score = min_score; score <= max_score; score++) {
        total += weight[score];
        mean += score * weight[score];
    }
    if (max_score == 0 || mean >= -1e-9 * total) return false;
    distribution->min_score = min_score;
    distribution->max_score = max_score;
    for (int score = min_score; score <= max_score; score++)
        distribution->probability[score - min_score] = weight[score] / total;
    return true;
}

typedef struct {
    double value, slope;
} mgf_value;

/* Returns the moment generating function E[exp(lambda * score)] and its derivative. */
static mgf_value evaluate_mgf(const double *probabilities, int min_score, int max_score,
                              double lambda) {
    mgf_value sum = {0, 0};
    double power = sb_exp(lambda * max_score), step = sb_exp(-lambda);
    for (int score = max_score; score >= min_score; score--, power *= step) {
        double term = probabilities[score - min_score] * power;
        sum.value += term;
        sum.slope += score * term;
    }
    return sum;
}

/* The log of the moment generating function is convex, so Newton's method converges to the root
 * from any point above it. It starts where the term of max_score alone equals 1. */
double sb_compute_lambda(const double *probabilities, int min_score, int max_score) {
    double lambda = -sb_log(probabilities[max_score - min_score]) / max_score;
    for (int iteration = 0; iteration < 100; iteration++) {
        mgf_value mgf = evaluate_mgf(probabilities, min_score, max_score, lambda);
        double step = sb_log(mgf.value) * mgf.value / mgf.slope;
        lambda -= step;
        if (step < 1e-8 * lambda) break;
    }
    return lambda;
}

double sb_compute_karlin_lambda(const sb_score_distribution *distribution) {
    return sb_compute_lambda(distribution->probability, distribution->min_score,
                             distribution->max_score);
}

int sb_compute_score_gcd(const sb_score_distribution *distribution) {
    int score_gcd = distribution->max_score;
    for (int score = distribution->min_score; score <= distribution->max_score; score++)
        if (distribution->probability[score - distribution->min_score] > 0)
            score_gcd = sb_compute_gcd(score_gcd, abs(score));
    return SB_MAX(score_gcd, 1);
}

/* Returns the sum over n of E[min(1, exp(lambda * S_n))] / n, where S_n is a sum of n scores,
 * truncated as in BLAST. Scores are divided by their GCD, and taps[0] is the probability of
 * `max_score`. Values of S_n beyond +-max_sum are dropped: they would add less than 1e-9. */
static double sum_k_series(const double *taps, int min_score, int max_score, double lambda,
                           sb_isa isa) {
    constexpr int MAX_TERMS = 100;
    const sb_real_kernels *kernels = sb_real_kernels_select(isa);
    size_t tap_count = (size_t)(max_score - min_score) + 1;
    size_t max_sum =
        (size_t)SB_MIN(22 / lambda, (double)tap_count * MAX_TERMS) / SB_REAL_STEP * SB_REAL_STEP +
        SB_REAL_STEP;
    size_t padded_length = 2 * max_sum + tap_count;
    double *memory = SB_NEW(double, 3 * padded_length), *weights = memory + 2 * padded_length,
           sum = 0;
    double *probabilities = memory + max_score, *next = probabilities + padded_length;
    for (size_t i = 0; i < 2 * max_sum; i++) weights[i] = SB_MIN((double)i - (double)max_sum, 0);
    kernels->compute_exp(weights, weights, lambda, 2 * max_sum);
    probabilities[max_sum] = 1;
    for (int n = 1; n <= MAX_TERMS; n++) {
        kernels->compute_correlation(next, probabilities - max_score, 2 * max_sum, taps, tap_count);
        double term = sb_compute_dot_product(next, weights, 2 * max_sum) / n,
               *previous = probabilities;
        sum += term;
        if (term <= 1e-4) break;
        probabilities = next;
        next = previous;
    }
    free(memory);
    return sum;
}

static double compute_karlin_k(const sb_score_distribution *distribution, double lambda, double h,
                               sb_isa isa) {
    int score_gcd = sb_compute_score_gcd(distribution),
        min_score = distribution->min_score / score_gcd,
        max_score = distribution->max_score / score_gcd;
    double taps[256], mean = 0;
    for (int score = min_score; score <= max_score; score++) {
        taps[max_score - score] = distribution->probability[(score - min_score) * score_gcd];
        mean += score * taps[max_score - score];
    }
    lambda *= score_gcd;
    double slope = h / lambda, lattice_factor = 1 - sb_exp(-lambda);
    /* K has a closed form if the random walk moves by only 1 upward or by only 1 downward. */
    if (max_score == 1) return slope * lattice_factor;
    if (min_score == -1) return mean * mean / slope * lattice_factor;
    /* BLAST's series ignores score_gcd here, which overestimates K for scores such as 4 and -6. */
    for (int score = min_score; score <= max_score; score++)
        taps[max_score - score] = distribution->probability[score - min_score];
    return sb_exp(-2 * sum_k_series(taps, min_score, max_score, lambda, isa)) /
           (slope * lattice_factor);
}

sb_karlin sb_compute_karlin_parameters(const sb_score_distribution *distribution, double lambda,
                                       sb_isa isa) {
    double h = lambda * evaluate_mgf(distribution->probability, distribution->min_score,
                                     distribution->max_score, lambda)
                            .slope,
           k = compute_karlin_k(distribution, lambda, h, isa);
    return (sb_karlin){.lambda = lambda, .k = k, .log_k = sb_log(k), .h = h};
}
