#include "engine/stats/romberg.h"
#include "tests/support/suite.h"

#include <math.h>

static double evaluate_power(double x, const void *exponent) {
    return pow(x, *(const int *)exponent);
}

START_TEST(test_each_halving_adds_two_exact_degrees) {
    for (int exponent = 0; exponent <= 2 * _i + 1; exponent++)
        ck_assert_double_eq_tol(
            sb_integrate_romberg((sb_integrand){evaluate_power, &exponent}, 1, 2, INFINITY, _i),
            (ldexp(2, exponent) - 1) / (exponent + 1), 1e-12);
}
END_TEST

START_TEST(test_iterates_until_tolerance_is_reached) {
    sb_integrand inverse = {evaluate_power, &(int){-1}};
    ck_assert_double_eq_tol(sb_integrate_romberg(inverse, 1, 2, 1e-14, 1), log(2), 1e-12);
    ck_assert_double_eq_tol(sb_integrate_romberg(inverse, 1, 2, 0.1, 1), 25.0 / 36,
                            1e-15); /* Simpson's rule */
}
END_TEST

void sb_add_tests(TCase *tests) {
    tcase_add_loop_test(tests, test_each_halving_adds_two_exact_degrees, 1, 5);
    tcase_add_test(tests, test_iterates_until_tolerance_is_reached);
}
