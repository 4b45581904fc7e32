#include "engine/stats/composition.h"
#include "engine/stats/target_frequencies.h"
#include "tests/support/random.h"
#include "tests/support/scoring.h"
#include "tests/support/suite.h"

#include <math.h>
#include <string.h>

constexpr int A = 1;
constexpr int R = 16;
constexpr int W = 20;

/* Returns the score of the first 70 residues of a pair that BLAST+ 2.12 aligns without gaps. */
static int compute_example_score(sb_composition_mode mode, sb_isa isa, sb_scaled_matrix *matrix) {
    uint8_t query[71], subject[71];
    sb_test_encode_sequence(
        SB_RESIDUE_LETTERS,
        "MKRISTTITTQITIAGNGAGWHCYDEFLVPNMRVLKFGGTSVANAERFLRVADILESNARQGQVATVLSAP", query);
    sb_test_encode_sequence(
        SB_RESIDUE_LETTERS,
        "MKRLSTSITEQVTLAGDGSGWYCYDKFIVPNMKILKYGGSSLASPDRIKQVADIIKSYKENGNVVIVVSAM", subject);
    sb_search_options options = sb_test_get_default_options("blastp");
    options.scoring.composition = mode;
    sb_composition query_composition = sb_compute_composition(query, 71),
                   subject_composition = sb_compute_composition(subject, 71);
    ck_assert(sb_scaled_matrix_init(matrix, sb_test_build_scoring_model(&options, 71, 1, isa),
                                    &query_composition, &subject_composition));
    int score = 0;
    for (size_t i = 0; i < 70; i++) score += matrix->score[query[i]][subject[i]];
    return score;
}

START_TEST(test_scores_match_blast) {
    sb_scaled_matrix matrix;
    ck_assert_int_eq(compute_example_score(SB_COMPOSITION_SCALE, (sb_isa)_i, &matrix), 7497);
    ck_assert(!matrix.adjusted && matrix.score[A][A] == 135 && matrix.score[W][W] == 360 &&
              matrix.score[A][R] == -48);
    ck_assert_int_eq(compute_example_score(SB_COMPOSITION_CONDITIONAL, (sb_isa)_i, &matrix), 7713);
    ck_assert(matrix.adjusted && matrix.score[A][A] == 130 && matrix.score[A][R] == -58 &&
              matrix.score[R][A] == -53);
    ck_assert_int_eq(matrix.score[0][A], SB_SCALED_SCORE_MIN);
    ck_assert_int_lt(matrix.score[SB_RESIDUE_X][A], 0);
}
END_TEST

static void generate_frequencies(sb_random *random, uint32_t skew, double *frequency) {
    double total = 0;
    for (size_t i = 0; i < SB_STANDARD_RESIDUE_COUNT; i++)
        total += frequency[i] = pow(1 + sb_random_draw_below(random, 9), skew);
    for (size_t i = 0; i < SB_STANDARD_RESIDUE_COUNT; i++) frequency[i] /= total;
}

START_TEST(test_target_frequencies_satisfy_constraints) {
    static const char *const matrices[] = {"BLOSUM45", "BLOSUM50", "BLOSUM62", "BLOSUM80",
                                           "BLOSUM90", "PAM30",    "PAM70",    "PAM250"};
    static sb_frequency_ratios ratios;
    sb_frequency_ratios_init(&ratios, sb_find_matrix(matrices[_i]), 0.01);
    for (uint32_t seed = 1; seed <= 200; seed++) {
        sb_random random = {seed};
        double query_frequencies[SB_STANDARD_RESIDUE_COUNT],
            subject_frequencies[SB_STANDARD_RESIDUE_COUNT], entropy = 0, max_error = 0;
        generate_frequencies(&random, seed % 3, query_frequencies);
        generate_frequencies(&random, seed % 4, subject_frequencies);
        sb_log_ratios logs;
        ck_assert(sb_compute_target_ratios(&logs, &ratios, query_frequencies, subject_frequencies,
                                           sb_isa_get_fastest()));
        for (size_t i = 0; i < SB_STANDARD_RESIDUE_COUNT; i++) {
            double row = 0, column = 0;
            for (size_t j = 0; j < SB_STANDARD_RESIDUE_COUNT; j++) {
                row += subject_frequencies[j] * exp(logs.values[i][j]);
                column += query_frequencies[j] * exp(logs.values[j][i]);
                entropy += query_frequencies[i] * subject_frequencies[j] * exp(logs.values[i][j]) *
                           logs.values[i][j];
            }
            max_error = fmax(max_error, fmax(fabs(row - 1), fabs(column - 1)));
        }
        ck_assert_double_lt(fmax(max_error, fabs(entropy - 0.44)), 3e-8);
    }
}
END_TEST

START_TEST(test_extreme_compositions_fall_back_to_scaling) {
    sb_search_options options = sb_test_get_default_options("blastp");
    const sb_scoring_model *model =
        sb_test_build_scoring_model(&options, 1000, 1, sb_isa_get_fastest());
    sb_composition alanine = {.counts = {5000}, .total = 5000, .length = 5000},
                   all_unknown = {.length = 9};
    sb_scaled_matrix matrix;
    ck_assert(!sb_scaled_matrix_init(&matrix, model, &alanine, &all_unknown));
    ck_assert(sb_scaled_matrix_init(&matrix, model, &alanine, &alanine));
    ck_assert(!matrix.adjusted);
    ck_assert_int_eq(matrix.score[A][A], 69);                 /* scaled by the minimum ratio, 0.5 */
    ck_assert_int_eq(matrix.score[SB_RESIDUE_STOP][A], -140); /* not rescaled */
}
END_TEST

START_TEST(test_composition_excludes_stop_codon_margins) {
    uint8_t window[200];
    memset(window, A, sizeof window);
    window[10] = window[130] = SB_RESIDUE_STOP;
    ck_assert_uint_eq(sb_compute_composition_around_hsp(window, 200, 50, 60).total, 110 - 31);
    ck_assert_uint_eq(sb_compute_composition_around_hsp(window, 200, 20, 125).total, 105);
    ck_assert_uint_eq(sb_compute_composition_around_hsp(window, 200, 5, 140).total, 198);
}
END_TEST

void sb_add_tests(TCase *tests) {
    sb_add_variant_test(tests, test_scores_match_blast);
    tcase_add_loop_test(tests, test_target_frequencies_satisfy_constraints, 0, 8);
    tcase_add_test(tests, test_extreme_compositions_fall_back_to_scaling);
    tcase_add_test(tests, test_composition_excludes_stop_codon_margins);
}
