#include "engine/serial/numbers.h"
#include "tests/support/random.h"
#include "tests/support/suite.h"

#include <math.h>
#include <stdio.h>

static void assert_matches_printf(double value, int decimals) {
    sb_buffer actual = {};
    char expected[700];
    sb_put_scientific(&actual, value, decimals);
    sb_put_char(&actual, ' ');
    sb_put_fixed(&actual, value, decimals);
    snprintf(expected, sizeof expected, "%.*e %.*f", decimals, value, decimals, value);
    if (strcmp(sb_buffer_get_string(&actual), expected) != 0)
        ck_abort_msg("got %s, expected %s", actual.data, expected);
    free(actual.data);
}

START_TEST(test_reals_match_printf) {
    sb_random random = {1};
    for (int i = 0; i < 20000; i++) {
        double digits = sb_random_draw_below(&random, 1000000);
        assert_matches_printf(digits * pow(10, (int)sb_random_draw_below(&random, 330) - 320), _i);
        assert_matches_printf(digits / 16000, _i); /* often a rounding tie */
    }
    for (int exponent = -300; exponent < 12; exponent++) {
        assert_matches_printf(pow(10, exponent), _i);
        assert_matches_printf(nextafter(pow(10, exponent), 0), _i);
    }
}
END_TEST

START_TEST(test_scores_match_blast_format) {
    const double evalues[] = {9e-181, 1e-180, 8.9e-4, 9e-4, 0.0996, 0.5, 9.96, 1234.5678};
    const double bit_scores[] = {9.26, 99.9, 99.95, 408.683, 99999, 110800.4};
    sb_buffer text = {};
    for (size_t i = 0; i < countof(evalues); i++, sb_put_char(&text, ' '))
        sb_put_evalue(&text, evalues[i], 2);
    for (size_t i = 0; i < countof(bit_scores); i++, sb_put_char(&text, ' '))
        sb_put_bit_score(&text, bit_scores[i]);
    sb_put_grouped_integer(&text, 1002003);
    sb_put_integer(&text, INT64_MIN);
    ck_assert_str_eq(sb_buffer_get_string(&text),
                     "0.0 1.00e-180 8.90e-04 0.001 0.100 0.50 10.0 1235 "
                     " 9.3 99.9  99 408 99999 1.108e+05 "
                     "1,002,003-9223372036854775808");
    free(text.data);
}
END_TEST

START_TEST(test_percentage_never_rounds_up_to_100) {
    ck_assert_int_eq(sb_compute_percentage(999, 1000), 99);
    ck_assert_int_eq(sb_compute_percentage(7, 7), 100);
    ck_assert_int_eq(sb_compute_percentage(1, 8), 13);
}
END_TEST

void sb_add_tests(TCase *tests) {
    tcase_add_loop_test(tests, test_reals_match_printf, 0, 4);
    tcase_add_test(tests, test_scores_match_blast_format);
    tcase_add_test(tests, test_percentage_never_rounds_up_to_100);
}
