/* The statistical parameters of ungapped alignments (Karlin and Altschul, 1990). */
#pragma once

#include "engine/seq/alphabet.h"
#include "kernels/simd/isa.h"

#include <stdint.h>

typedef struct {
    double lambda, k, log_k, h;
} sb_karlin;

/* The probability of each score for a random pair of residues. */
typedef struct {
    int min_score, max_score;
    double probability[256]; /* indexed by score - min_score */
} sb_score_distribution;

/* The weights are indexed by residue code and need not sum to 1. Returns false if no statistics
 * exist: no score is positive, or the expected score is not negative. */
bool sb_score_distribution_init(sb_score_distribution *distribution,
                                const int8_t matrix[][SB_MATRIX_DIMENSION],
                                const double *query_weights, const double *subject_weights);

/* Like sb_score_distribution_init, from `weights` indexed by score - INT8_MIN. */
bool sb_score_distribution_init_from_weights(sb_score_distribution *distribution,
                                             const double weights[256]);

int sb_compute_score_gcd(const sb_score_distribution *distribution);

/* `probabilities` is indexed by score - min_score. That of max_score, which must be positive, is
 * not 0, and the expected score is negative. */
double sb_compute_lambda(const double *probabilities, int min_score, int max_score);
double sb_compute_karlin_lambda(const sb_score_distribution *distribution);
sb_karlin sb_compute_karlin_parameters(const sb_score_distribution *distribution, double lambda,
                                       sb_isa isa);

/* Returns the greatest common divisor of non-negative `a` and `b`. */
static inline int sb_compute_gcd(int a, int b) { return b ? sb_compute_gcd(b, a % b) : a; }
