#include "kernels/math/elementary.h"
#include "kernels/math/real.h"
#include "tests/support/random.h"
#include "tests/support/suite.h"

constexpr int CELL_COUNT = SB_REAL_RESIDUE_COUNT * SB_REAL_ROW_SIZE;

static void fill_random(sb_random *random, double *values, size_t count, double low, double high) {
    for (size_t i = 0; i < count; i++)
        values[i] = low + (high - low) * sb_random_draw_below(random, 1000000007) / 1e9;
}

START_TEST(test_exp_and_log_match_libm) {
    sb_random random = {1};
    for (int i = 0; i < 20000; i++) {
        double x, limit = i % 2 ? 700 : 2;
        fill_random(&random, &x, 1, -limit, limit);
        double y = exp(x);
        ck_assert(fabs(sb_exp(x) / y - 1) < 1e-15 && fabs(sb_log(y) / log(y) - 1) < 1e-15);
    }
    ck_assert(sb_exp(0) == 1 && sb_log(1) == 0 && sb_exp(-1000) == 0 && isinf(sb_exp(1000)));
}
END_TEST

typedef struct {
    sb_real_matrix powers, logs, products, correlated;
    sb_real_row combined;
    sb_real_marginal rows, columns;
} kernel_results;

static int run_all_kernels(sb_isa isa, uint64_t seed, kernel_results *results) {
    const sb_real_kernels *kernels = sb_real_kernels_select(isa);
    sb_random random = {seed};
    sb_real_matrix input;
    memset(results, 0, sizeof *results);
    fill_random(&random, input.values, CELL_COUNT, -1, 1);
    for (size_t i = 0; i < SB_REAL_RESIDUE_COUNT; i++)
        for (size_t j = 0; j < i; j++)
            input.values[i * SB_REAL_ROW_SIZE + j] = input.values[j * SB_REAL_ROW_SIZE + i];
    kernels->compute_exp(results->logs.values, input.values, 700, CELL_COUNT);
    kernels->compute_log(results->logs.values, results->logs.values, CELL_COUNT);
    kernels->compute_exp(results->powers.values, input.values, 2, CELL_COUNT);
    kernels->multiply_arrays(results->products.values, input.values, results->powers.values,
                             CELL_COUNT);
    kernels->combine_rows(&results->combined, &input, results->powers.values);
    kernels->compute_correlation(results->correlated.values, input.values, 8 * (seed % 50),
                                 results->powers.values, 1 + seed % 30);
    fill_random(&random, results->rows.target_sums.values, SB_REAL_ROW_SIZE, 0.01, 1);
    results->columns.factors = results->columns.target_sums = results->rows.factors =
        results->rows.target_sums;
    return kernels->balance_matrix(&results->powers, &results->rows, &results->columns, 1e-9,
                                   seed % 2 ? 3 : 500);
}

START_TEST(test_results_are_bit_identical_to_reference) {
    static kernel_results expected, actual;
    for (uint64_t seed = 1; seed <= 100; seed++) {
        ck_assert_int_eq(run_all_kernels(SB_ISA_REFERENCE, seed, &expected),
                         run_all_kernels((sb_isa)_i, seed, &actual));
        ck_assert_mem_eq((const char *)&expected, (const char *)&actual, sizeof actual);
    }
}
END_TEST

START_TEST(test_balancing_reaches_target_sums) {
    static kernel_results results;
    ck_assert_int_lt(run_all_kernels(SB_ISA_REFERENCE, 2, &results), 500);
    for (size_t i = 0; i < SB_REAL_RESIDUE_COUNT; i++) {
        double sum = sb_compute_dot_product(results.powers.values + i * SB_REAL_ROW_SIZE,
                                            results.columns.factors.values, SB_REAL_RESIDUE_COUNT);
        ck_assert_double_eq_tol(sum * results.rows.factors.values[i],
                                results.rows.target_sums.values[i], 1e-8);
    }
}
END_TEST

void sb_add_tests(TCase *tests) {
    tcase_add_test(tests, test_exp_and_log_match_libm);
    sb_add_variant_test(tests, test_results_are_bit_identical_to_reference);
    tcase_add_test(tests, test_balancing_reaches_target_sums);
}
