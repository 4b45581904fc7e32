#include "kernels/math/elementary.h"
#include "kernels/math/real.h"

static void compute_exp(double *out, const double *in, double factor, size_t count) {
    for (size_t i = 0; i < count; i++) out[i] = sb_exp(factor * in[i]);
}

static void compute_log(double *out, const double *in, size_t count) {
    for (size_t i = 0; i < count; i++) out[i] = sb_log(in[i]);
}

static void multiply_arrays(double *out, const double *in, const double *factors, size_t count) {
    for (size_t i = 0; i < count; i++) out[i] = in[i] * factors[i];
}

static void combine_rows(sb_real_row *out, const sb_real_matrix *matrix, const double *weights) {
    for (int j = 0; j < SB_REAL_ROW_SIZE; j++) {
        double sum = 0;
        for (int i = 0; i < SB_REAL_RESIDUE_COUNT; i++)
            sum += weights[i] * matrix->values[i * SB_REAL_ROW_SIZE + j];
        out->values[j] = sum;
    }
}

static bool update_factors(const sb_real_matrix *matrix, sb_real_marginal *marginal,
                           const sb_real_marginal *other, double tolerance) {
    sb_real_row sums;
    combine_rows(&sums, matrix, other->factors.values);
    bool has_changed = false;
    for (int j = 0; j < SB_REAL_ROW_SIZE; j++) {
        double factor = marginal->target_sums.values[j] / sums.values[j];
        has_changed |= fabs(factor - marginal->factors.values[j]) > tolerance * factor;
        marginal->factors.values[j] = factor;
    }
    return has_changed;
}

static int balance_matrix(const sb_real_matrix *matrix, sb_real_marginal *rows,
                          sb_real_marginal *columns, double tolerance, int max_iterations) {
    for (int iteration = 1;; iteration++) {
        update_factors(matrix, rows, columns, tolerance);
        if (!update_factors(matrix, columns, rows, tolerance) || iteration >= max_iterations)
            return iteration;
    }
}

static void compute_correlation(double *out, const double *in, size_t count, const double *taps,
                                size_t tap_count) {
    for (size_t i = 0; i < count; i++) {
        out[i] = 0;
        for (size_t t = 0; t < tap_count; t++) out[i] += taps[t] * in[i + t];
    }
}

const sb_real_kernels sb_real_kernels_reference = {
    compute_exp, compute_log, multiply_arrays, combine_rows, balance_matrix, compute_correlation};
