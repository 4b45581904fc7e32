#include "kernels/math/elementary.h"
#include "kernels/math/real.h"
#include "kernels/simd/vec_real.h"

constexpr int ROW_VECTORS = SB_REAL_ROW_SIZE / VEC_REALS;
constexpr int STEP_VECTORS = SB_REAL_STEP / VEC_REALS;

SB_INLINE vreal evaluate_polynomial(const double *coefficients, int term_count, vreal x) {
    vreal square = vr_mul(x, x), even = vr_broadcast(coefficients[term_count - 2]),
          odd = vr_broadcast(coefficients[term_count - 1]);
    SB_UNROLL
    for (int i = term_count - 4; i >= 0; i -= 2) {
        even = vr_add(vr_mul(even, square), vr_broadcast(coefficients[i]));
        odd = vr_add(vr_mul(odd, square), vr_broadcast(coefficients[i + 1]));
    }
    return vr_add(vr_mul(odd, x), even);
}

static void compute_exp(double *out, const double *in, double factor, size_t count) {
    for (size_t i = 0; i < count; i += VEC_REALS) {
        vreal x = vr_mul(vr_broadcast(factor), vr_load(in + i));
        vreal shifted =
            vr_add(vr_mul(x, vr_broadcast(1 / SB_LN2)), vr_broadcast(SB_ROUNDING_CONSTANT));
        vreal k = vr_sub(shifted, vr_broadcast(SB_ROUNDING_CONSTANT));
        x = vr_sub(vr_sub(x, vr_mul(k, vr_broadcast(SB_LN2_HIGH))),
                   vr_mul(k, vr_broadcast(SB_LN2_LOW)));
        vec mantissa = V_TO_BITS(evaluate_polynomial(sb_exp_series, SB_EXP_TERMS, x));
        v_store(out + i, V(add_epi64)(mantissa, V(slli_epi64)(V_TO_BITS(shifted), 52)));
    }
}

/* SSE and AVX2 lack arithmetic shifts and conversions of signed 64-bit integers, so the exponent
 * stays biased and is converted to double through SB_ROUNDING_CONSTANT. */
static void compute_log(double *out, const double *in, size_t count) {
    const vreal one = vr_broadcast(1);
    const vec offset = V(sub_epi64)(
        V_TO_BITS(one), V_TO_BITS(vr_broadcast(sb_cast_bits_to_double(SB_SQRT_HALF_BITS))));
    for (size_t i = 0; i < count; i += VEC_REALS) {
        vec bits = v_load(in + i), biased = V(srli_epi64)(V(add_epi64)(bits, offset), 52);
        vec exponent = V(sub_epi64)(V(slli_epi64)(biased, 52), V_TO_BITS(one));
        vreal mantissa = V_FROM_BITS(V(sub_epi64)(bits, exponent));
        vreal k = vr_sub(V_FROM_BITS(v_or(biased, V_TO_BITS(vr_broadcast(SB_ROUNDING_CONSTANT)))),
                         vr_broadcast(SB_ROUNDING_CONSTANT + 1023));
        vreal s = vr_div(vr_sub(mantissa, one), vr_add(mantissa, one));
        vreal log_mantissa =
            vr_mul(s, evaluate_polynomial(sb_log_series, SB_LOG_TERMS, vr_mul(s, s)));
        vr_store(out + i, vr_add(vr_mul(k, vr_broadcast(SB_LN2)), log_mantissa));
    }
}

static void multiply_arrays(double *out, const double *in, const double *factors, size_t count) {
    for (size_t i = 0; i < count; i += VEC_REALS)
        vr_store(out + i, vr_mul(vr_load(in + i), vr_load(factors + i)));
}

/* Sets sums to the weighted sum of count rows, which are stride doubles apart and vector_count
 * vectors wide. */
SB_INLINE void sum_weighted_rows(vreal *sums, size_t vector_count, const double *rows,
                                 size_t stride, const double *weights, size_t count) {
    SB_UNROLL
    for (size_t v = 0; v < vector_count; v++) sums[v] = vr_broadcast(0);
    for (size_t i = 0; i < count; i++, rows += stride) {
        vreal weight = vr_broadcast(weights[i]);
        SB_UNROLL
        for (size_t v = 0; v < vector_count; v++)
            sums[v] = vr_add(sums[v], vr_mul(weight, vr_load(rows + v * VEC_REALS)));
    }
}

static void combine_rows(sb_real_row *out, const sb_real_matrix *matrix, const double *weights) {
    vreal sums[ROW_VECTORS];
    sum_weighted_rows(sums, ROW_VECTORS, matrix->values, SB_REAL_ROW_SIZE, weights,
                      SB_REAL_RESIDUE_COUNT);
    memcpy(out->values, sums, sizeof sums);
}

SB_INLINE bool update_factors(const sb_real_matrix *matrix, sb_real_marginal *marginal,
                              const sb_real_marginal *other, double tolerance) {
    vreal sums[ROW_VECTORS];
    sum_weighted_rows(sums, ROW_VECTORS, matrix->values, SB_REAL_ROW_SIZE, other->factors.values,
                      SB_REAL_RESIDUE_COUNT);
    bool has_changed = false;
    SB_UNROLL
    for (size_t v = 0; v < ROW_VECTORS; v++) {
        double *stored_factors = marginal->factors.values + v * VEC_REALS;
        vreal factor = vr_div(vr_load(marginal->target_sums.values + v * VEC_REALS), sums[v]);
        has_changed |= vr_any_greater(vr_abs(vr_sub(factor, vr_load(stored_factors))),
                                      vr_mul(vr_broadcast(tolerance), factor));
        vr_store(stored_factors, factor);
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
    for (size_t i = 0; i < count; i += SB_REAL_STEP) {
        vreal sums[STEP_VECTORS];
        sum_weighted_rows(sums, STEP_VECTORS, in + i, 1, taps, tap_count);
        memcpy(out + i, sums, sizeof sums);
    }
}

const sb_real_kernels SB_VARIANT(sb_real_kernels) = {
    compute_exp, compute_log, multiply_arrays, combine_rows, balance_matrix, compute_correlation};
