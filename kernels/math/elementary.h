/* exp and log with bit-identical results on every CPU, which libm does not guarantee. They use only
 * operations that IEEE 754 defines exactly; the relative error is about 2e-16. */
#pragma once

#include <math.h>
#include <stdint.h>
#include <string.h>

#define SB_LN2 0.6931471805599453

/* ln 2 = SB_LN2_HIGH + SB_LN2_LOW. The high part has trailing zero bits, so its integer multiples
 * are exact. */
#define SB_LN2_HIGH 0x1.62e42feep-1
#define SB_LN2_LOW 0x1.a39ef35793c76p-33

/* Adding this constant rounds a small double to an integer, which is left in the low mantissa
 * bits. */
#define SB_ROUNDING_CONSTANT 0x1.8p52

/* For |x| above this limit, exp(x) overflows or loses precision. */
#define SB_EXP_LIMIT 708.0

/* The bits of sqrt(1/2). Subtracting them from the bits of x leaves in the exponent field the k for
 * which x / 2^k is closest to 1. */
#define SB_SQRT_HALF_BITS UINT64_C(0x3FE6A09E667F3BCD)

/* Taylor coefficients of exp(r), and of 2 atanh(s) / s in powers of s^2. */
constexpr int SB_EXP_TERMS = 14;
constexpr int SB_LOG_TERMS = 10;
static const double sb_exp_series[SB_EXP_TERMS] = {1,
                                                   1,
                                                   1.0 / 2,
                                                   1.0 / 6,
                                                   1.0 / 24,
                                                   1.0 / 120,
                                                   1.0 / 720,
                                                   1.0 / 5040,
                                                   1.0 / 40320,
                                                   1.0 / 362880,
                                                   1.0 / 3628800,
                                                   1.0 / 39916800,
                                                   1.0 / 479001600,
                                                   1.0 / 6227020800};
static const double sb_log_series[SB_LOG_TERMS] = {
    2, 2.0 / 3, 2.0 / 5, 2.0 / 7, 2.0 / 9, 2.0 / 11, 2.0 / 13, 2.0 / 15, 2.0 / 17, 2.0 / 19};

/* Evaluates a polynomial at x. coefficients starts with the constant term, and term_count must be
 * even: odd and even powers are summed in two independent chains. */
static inline double sb_evaluate_polynomial(const double *coefficients, int term_count, double x) {
    double square = x * x, even = coefficients[term_count - 2], odd = coefficients[term_count - 1];
#pragma GCC unroll 16
    for (int i = term_count - 4; i >= 0; i -= 2) {
        even = even * square + coefficients[i];
        odd = odd * square + coefficients[i + 1];
    }
    return odd * x + even;
}

static inline uint64_t sb_cast_double_to_bits(double x) {
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

static inline double sb_cast_bits_to_double(uint64_t bits) {
    double x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

static inline double sb_exp(double x) {
    if (x < -SB_EXP_LIMIT) return 0;
    if (x > SB_EXP_LIMIT) return INFINITY;
    double shifted = x * (1 / SB_LN2) + SB_ROUNDING_CONSTANT, k = shifted - SB_ROUNDING_CONSTANT;
    double remainder_term = x - k * SB_LN2_HIGH - k * SB_LN2_LOW;
    double mantissa = sb_evaluate_polynomial(sb_exp_series, SB_EXP_TERMS, remainder_term);
    return sb_cast_bits_to_double(sb_cast_double_to_bits(mantissa) +
                                  (sb_cast_double_to_bits(shifted) << 52));
}

/* x must be positive, finite and not subnormal. */
static inline double sb_log(double x) {
    int64_t k = (int64_t)(sb_cast_double_to_bits(x) - SB_SQRT_HALF_BITS) >> 52;
    double mantissa = sb_cast_bits_to_double(sb_cast_double_to_bits(x) - ((uint64_t)k << 52));
    double s = (mantissa - 1) / (mantissa + 1);
    return (double)k * SB_LN2 + s * sb_evaluate_polynomial(sb_log_series, SB_LOG_TERMS, s * s);
}
