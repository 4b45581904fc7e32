/* Expected values are those that BLAST+ 2.12 prints. */
#include "engine/base/memory.h"
#include "engine/seq/log_factorial.h"
#include "engine/stats/special_functions.h"
#include "engine/stats/sum_statistics.h"
#include "tests/support/scoring.h"
#include "tests/support/suite.h"

#include <math.h>
#include <string.h>

#define assert_close(actual, expected, relative_tolerance)                                         \
    ck_assert_double_eq_tol((actual) / (expected), 1, relative_tolerance)

static sb_context create_example_context(const sb_scoring_model *model) {
    static uint8_t residues[100];
    sb_context context = {.residues = residues};
    context.length = sb_test_encode_sequence(
        SB_RESIDUE_LETTERS,
        "MKRISTTITTQITIAGNGAGWHCYDEFLVPNMRVLKFGGTSVANAERFLRVADILESNARQGQVATVLSAP", residues);
    sb_context_compute_statistics(&context, model);
    ck_assert(context.searchable);
    return context;
}

START_TEST(test_query_karlin_parameters_match_blast) {
    sb_search_options options = sb_test_get_default_options("blastp");
    options.scoring.ungapped = true;
    const sb_scoring_model *model = sb_test_build_scoring_model(&options, 71, 1, (sb_isa)_i);
    sb_context context = create_example_context(model);
    assert_close(model->standard_karlin.lambda, 0.31760596, 1e-7);
    assert_close(context.ungapped.lambda, 0.320649839080233, 1e-8);
    assert_close(context.ungapped.k, 0.132380562196476, 1e-7);
    assert_close(context.ungapped.h, 0.386878175276938, 1e-7);
    ck_assert_int_eq(context.search_space, 3600);
    assert_close(sb_compute_evalue(model, &context, 229, 71), 6.14325e-30, 1e-5);
}
END_TEST

START_TEST(test_gapped_evalue_uses_finite_size_correction) {
    sb_search_options options = sb_test_get_default_options("blastp");
    const sb_scoring_model *model = sb_test_build_scoring_model(&options, 71, 1, SB_ISA_PORTABLE);
    sb_context context = create_example_context(model);
    ck_assert_int_eq(context.length_adjustment, 6);
    assert_close(sb_compute_bit_score(model, &context, 229), 92.8189, 1e-5);
    assert_close(sb_compute_evalue(model, &context, 229, 71), 3.07467e-32, 1e-5);
    assert_close(sb_compute_evalue(model, &context, 7713 / 32.0, 71), 4.49738e-34, 1e-5);

    context.length = 50;
    model = sb_test_build_scoring_model(&options, 100000000, 1, SB_ISA_PORTABLE);
    assert_close(sb_compute_evalue(model, &context, 40, 400), 1056.186, 1e-6);
}
END_TEST

START_TEST(test_dbsize_and_searchsp_override_totals) {
    sb_search_options options = sb_test_get_default_options("blastp");
    options.scoring.matrix = "pam30", options.scoring.gap_open = 9,
    options.scoring.dbsize = 100000000;
    const sb_scoring_model *model = sb_test_build_scoring_model(&options, 71, 1, SB_ISA_PORTABLE);
    sb_context context = create_example_context(model);
    ck_assert_int_eq(context.search_space, 4499998830);
    assert_close(sb_compute_evalue(model, &context, 238, 71), 1.42774e-25, 1e-5);

    options.scoring.searchsp = 1000;
    model = sb_test_build_scoring_model(&options, 71, 1, SB_ISA_PORTABLE);
    context = create_example_context(model);
    assert_close(sb_compute_evalue(model, &context, 50, 71), 0.11 * 1000 * exp(-0.294 * 50), 1e-12);
}
END_TEST

START_TEST(test_cutoff_uses_minimum_subject_length) {
    sb_search_options options = sb_test_get_default_options("blastp");
    for (uint64_t letter_count = 100000; letter_count < 1000000000000; letter_count *= 30) {
        const sb_scoring_model *model = sb_test_build_scoring_model(
            &options, letter_count, letter_count / 300, SB_ISA_PORTABLE);
        sb_context context = create_example_context(model);
        ck_assert_double_gt(sb_compute_evalue(model, &context, context.evalue_cutoff_score, 10),
                            50);
        ck_assert_double_le(sb_compute_evalue(model, &context, context.evalue_cutoff_score + 1, 10),
                            50);
        ck_assert_int_eq(context.gap_trigger,
                         context.evalue_cutoff_score < 41 ? context.evalue_cutoff_score : 41);
    }
}
END_TEST

/* Recovers P from the E-value: for sequences of length 1 without length adjustment, E times the
 * set's prior weight is -ln(1 - P). */
static double compute_sum_p_value(const sb_scoring_model *model, uint32_t hsp_count, double x) {
    sb_context unit_context = {.length = 1, .search_space = 1};
    double evalue =
        sb_compute_large_gap_evalue(model, &unit_context, hsp_count, x - lgamma(hsp_count + 1), 1);
    return -expm1(-evalue * 0.9 * pow(0.1, hsp_count - 1));
}

/* Evaluates Karlin and Altschul's double integral by the midpoint rule. */
static double compute_reference_p_value(double r, double x) {
    const double step = 0.25;
    double sum = 0;
    for (int i = 0; i < 400; i++)
        for (int j = 0; j < 1000; j++) {
            double t = x + (i + 0.5) * step, y = (j + 0.5) * step;
            sum += exp((r - 2) * log(y) - exp((y - t) / r) - t - lgamma(r + 1) - lgamma(r - 1));
        }
    return sum * step * step;
}

START_TEST(test_sum_p_values_match_integral) {
    sb_search_options options = sb_test_get_default_options("blastx");
    const sb_scoring_model *model = sb_test_build_scoring_model(&options, 1000, 1, SB_ISA_PORTABLE);
    for (uint32_t r = 2; r <= 4; r++)
        for (int x = -3; x < 5; x += x + 7)
            assert_close(compute_sum_p_value(model, r, x), compute_reference_p_value(r, x), 0.01);
}
END_TEST

START_TEST(test_long_chain_p_values_match_blast) {
    static const struct {
        uint32_t hsp_count;
        double x, p;
    } cases[] = {{5, -3, 0.4008312},  {5, 15, 7.043053e-06},  {6, 81, 2.530927e-31},
                 {8, -12, 0.7688961}, {12, 40, 5.304349e-16}, {30, 200, 7.748638e-83}};
    sb_search_options options = sb_test_get_default_options("blastx");
    const sb_scoring_model *model = sb_test_build_scoring_model(&options, 1000, 1, SB_ISA_PORTABLE);
    for (size_t i = 0; i < countof(cases); i++)
        assert_close(compute_sum_p_value(model, cases[i].hsp_count, cases[i].x), cases[i].p, 1e-6);
    ck_assert(compute_sum_p_value(model, 5, 5000) == 0);
    ck_assert(isfinite(compute_sum_p_value(model, 900, -4000)));
}
END_TEST

START_TEST(test_special_functions_match_libm) {
    for (int i = -300; i < 120; i++)
        assert_close(sb_evaluate_standard_normal(i / 10.0).cdf, erfc(-i / 10.0 / sqrt(2)) / 2,
                     1e-12);
    for (uint32_t n = 2; n < 100000; n += 1 + n / 8)
        assert_close(sb_log_factorial(n), lgamma(n + 1), 1e-14);
}
END_TEST

START_TEST(test_rejects_scoring_without_statistics) {
    static sb_scoring_model model;
    sb_error err;
    sb_db_totals totals = {.letter_count = 1000, .sequence_count = 1};
    sb_search_options options = sb_test_get_default_options("blastp");
    options.scoring.gap_open = 3;
    ck_assert_int_eq(sb_scoring_model_init(&model, &options.scoring, totals, SB_ISA_PORTABLE, &err),
                     SB_EINPUT);
    ck_assert_ptr_nonnull(strstr(err.text, " 11/1,"));
    options.scoring.matrix = "BLOSUM63";
    ck_assert_int_eq(sb_scoring_model_init(&model, &options.scoring, totals, SB_ISA_PORTABLE, &err),
                     SB_EINPUT);
    options = sb_test_get_default_options("blastn");
    options.scoring.gap_open = 1;
    ck_assert_int_eq(sb_scoring_model_init(&model, &options.scoring, totals, SB_ISA_PORTABLE, &err),
                     SB_EINPUT);
    ck_assert_ptr_nonnull(strstr(err.text, "at least 6/4"));
}
END_TEST

void sb_add_tests(TCase *tests) {
    sb_add_variant_test(tests, test_query_karlin_parameters_match_blast);
    tcase_add_test(tests, test_gapped_evalue_uses_finite_size_correction);
    tcase_add_test(tests, test_dbsize_and_searchsp_override_totals);
    tcase_add_test(tests, test_cutoff_uses_minimum_subject_length);
    tcase_add_test(tests, test_sum_p_values_match_integral);
    tcase_add_test(tests, test_long_chain_p_values_match_blast);
    tcase_add_test(tests, test_special_functions_match_libm);
    tcase_add_test(tests, test_rejects_scoring_without_statistics);
}
