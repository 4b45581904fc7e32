#include "engine/protein/seed/fitted_constants.h"
#include "engine/protein/seed/local_bias.h"
#include "engine/stats/matrices.h"
#include "tests/support/random.h"
#include "tests/support/scoring.h"
#include "tests/support/suite.h"

constexpr int LENGTH = 400;
constexpr int BIASED_START = 250;

static double compute_expected_bias(const sb_scoring_model *model, const uint8_t *residues,
                                    int position) {
    const int8_t *scores = model->matrix[residues[position]];
    double mean_score = 0, excess = 0;
    for (int i = 0; i < SB_STANDARD_RESIDUE_COUNT; i++)
        mean_score += sb_background_frequencies[i] * scores[sb_standard_residue_codes[i]];
    for (int i = SB_MAX(position - BIAS_RADIUS, 0); i <= position + BIAS_RADIUS && i < LENGTH; i++)
        if (i != position) excess += scores[residues[i]] - mean_score;
    return SB_MIN(SB_MAX(excess / (2 * BIAS_RADIUS), 0), SB_MAX_LOCAL_BIAS);
}

START_TEST(test_bias_is_the_mean_excess_score_against_neighbors) {
    const sb_search_options options = sb_test_get_default_options("blastp");
    const sb_scoring_model *model =
        sb_test_build_scoring_model(&options, 200000, 1000, sb_isa_get_fastest());
    sb_random random = {(uint64_t)_i + 1};
    uint8_t residues[LENGTH], biases[LENGTH];
    sb_generate_protein(&random, residues, LENGTH);
    for (int i = BIASED_START; i < LENGTH; i++)
        if (sb_random_draw_below(&random, 4)) residues[i] = (uint8_t)sb_encode_residue('Q');
    sb_compute_local_biases(model, &(sb_context){.length = LENGTH, .residues = residues}, biases);
    int biased_counts[2] = {};
    for (int i = 0; i < LENGTH; i++) {
        const double expected = compute_expected_bias(model, residues, i), tolerance = 0.02;
        ck_assert(biases[i] <= expected + tolerance && biases[i] + 1 > expected - tolerance);
        biased_counts[i >= BIASED_START] += biases[i] > 0;
    }
    ck_assert_int_lt(biased_counts[0], BIASED_START / 10);
    ck_assert_int_gt(biased_counts[1], (LENGTH - BIASED_START) / 2);
}
END_TEST

void sb_add_tests(TCase *tests) {
    tcase_add_loop_test(tests, test_bias_is_the_mean_excess_score_against_neighbors, 0, 8);
}
