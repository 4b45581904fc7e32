/* The floating-point loops of the alignment statistics. No sum runs across lanes, so all variants
 * return bit-identical results. */
#pragma once

#include "kernels/simd/isa.h"

#include <stddef.h>

/* A row has one value per standard residue, padded to a whole number of vectors of any width. */
constexpr int SB_REAL_STEP = 8;
constexpr int SB_REAL_RESIDUE_COUNT = 20;
constexpr int SB_REAL_ROW_SIZE = 24;

typedef struct {
    alignas(64) double values[SB_REAL_ROW_SIZE];
} sb_real_row;

typedef struct {
    alignas(64) double values[SB_REAL_RESIDUE_COUNT * SB_REAL_ROW_SIZE];
} sb_real_matrix;

/* The row or column constraints of a matrix balancing problem. */
typedef struct {
    sb_real_row target_sums; /* positive, including the padding */
    sb_real_row factors;     /* initial estimate on entry, solution on return */
} sb_real_marginal;

/* count must be a multiple of 4: four partial sums hide the latency of the additions. */
static inline double sb_compute_dot_product(const double *a, const double *b, size_t count) {
    double sums[4] = {};
    for (size_t i = 0; i < count; i += 4)
        for (size_t j = 0; j < 4; j++) sums[j] += a[i + j] * b[i + j];
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

/* Every count must be a multiple of SB_REAL_STEP, and out may alias in. */
typedef struct {
    /* out[i] = sb_exp(factor * in[i]); the products must be within +-SB_EXP_LIMIT. */
    void (*compute_exp)(double *out, const double *in, double factor, size_t count);
    void (*compute_log)(double *out, const double *in, size_t count);
    void (*multiply_arrays)(double *out, const double *in, const double *factors, size_t count);

    /* out = the sum over i of weights[i] * row i of matrix. */
    void (*combine_rows)(sb_real_row *out, const sb_real_matrix *matrix, const double *weights);

    /* Sinkhorn iteration: finds row and column factors that scale a symmetric, positive matrix to
     * the target sums. Stops when no column factor has a relative change above tolerance, or after
     * max_iterations. Returns the number of iterations. */
    int (*balance_matrix)(const sb_real_matrix *matrix, sb_real_marginal *rows,
                          sb_real_marginal *columns, double tolerance, int max_iterations);

    /* out[i] = the sum over t of taps[t] * in[i + t]. Here out must not overlap in. */
    void (*compute_correlation)(double *out, const double *in, size_t count, const double *taps,
                                size_t tap_count);
} sb_real_kernels;

SB_KERNEL_FAMILY(sb_real_kernels)
