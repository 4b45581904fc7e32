#include "engine/pssm/input_pssm.h"
#include "engine/pssm/profile_builder.h"
#include "engine/pssm/pssm_estimate.h"
#include "engine/pssm/pssm_write.h"
#include "engine/stats/profile.h"
#include "tests/support/random_msa.h"
#include "tests/support/scoring.h"
#include "tests/support/suite.h"

#include <math.h>

constexpr int LENGTH = 200;

static sb_search_options options;
static const sb_scoring_model *model;
static uint8_t query[LENGTH];

static sb_pssm *generate_pssm(int seed) {
    options = sb_test_get_default_options("blastp");
    model = sb_test_build_scoring_model(&options, 1000000, 3000, sb_isa_get_fastest());
    sb_msa msa = sb_generate_msa(&(sb_random){(uint64_t)seed + 1}, LENGTH, (size_t)seed * 9);
    memcpy(query, sb_msa_get_row(&msa, 0), LENGTH);
    sb_pssm *pssm = sb_pssm_estimate_from_msa(&msa, model, &options.psi);
    free(msa.cells.data);
    ck_assert_ptr_nonnull(pssm);
    return pssm;
}

START_TEST(test_scores_have_matrix_lambda) {
    sb_pssm *pssm = generate_pssm(_i + 1);
    ck_assert_double_eq_tol(pssm->ungapped.lambda, model->standard_karlin.lambda, 1e-3);
    free(pssm);
}
END_TEST

/* Returns the mean of exp(lambda * score) over the PSSM's positions and the subject's residues. */
static double compute_moment(const sb_pssm *pssm, const sb_composition *subject, double lambda) {
    double sum = 0;
    for (size_t i = 0; i < LENGTH; i++) {
        sb_pssm_precise_scores precise_scores =
            sb_pssm_compute_precise_scores(&pssm->columns[i], model);
        for (size_t r = 0; r < SB_STANDARD_RESIDUE_COUNT; r++) {
            double scaled_score = round(precise_scores.values[sb_standard_residue_codes[r]] *
                                        (double)SB_COMPOSITION_SCALE_FACTOR / SB_PSSM_PRECISION);
            sum += subject->counts[r] * exp(lambda * scaled_score / SB_COMPOSITION_SCALE_FACTOR);
        }
    }
    return sum / LENGTH / subject->total;
}

static double bisect_lambda_ratio(const sb_pssm *pssm, const sb_composition *subject,
                                  double lambda) {
    double low = 0.5, high = 1;
    while (high - low > 1e-6)
        *(compute_moment(pssm, subject, lambda * (low + high) / 2) > 1 ? &high : &low) =
            (low + high) / 2;
    return low;
}

/* Higher _i uses a shorter subject, whose composition deviates more from the background. */
START_TEST(test_scaling_matches_reference) {
    sb_pssm *pssm = generate_pssm(_i % 3 + 2);
    sb_buffer profile = {};
    sb_profile_build(pssm, query, model, &profile);
    const sb_composition subject = sb_compute_composition(query, LENGTH >> _i);
    int16_t rows[LENGTH][SB_MATRIX_DIMENSION];
    sb_profile_scale_scores((const sb_profile *)profile.data, &subject, rows);
    sb_karlin karlin;
    ck_assert(sb_pssm_compute_unscaled_statistics(pssm, model, &karlin));
    double scale = SB_COMPOSITION_SCALE_FACTOR *
                   bisect_lambda_ratio(pssm, &subject, karlin.lambda) / karlin.lambda;
    for (size_t i = 0; i < LENGTH; i++) {
        ck_assert(rows[i][SB_RESIDUE_X] < 0 && rows[i][0] < -10000);
        for (size_t r = 0; r < SB_STANDARD_RESIDUE_COUNT; r++) {
            double target = pssm->columns[i].target_frequencies[sb_standard_residue_codes[r]];
            if (target > 1e-4)
                ck_assert_double_eq_tol(rows[i][sb_standard_residue_codes[r]],
                                        scale * log(target / sb_background_frequencies[r]), 0.501);
        }
    }
    free(profile.data);
    free(pssm);
}
END_TEST

START_TEST(test_pssm_asn_round_trip) {
    sb_pssm *pssm = generate_pssm(_i);
    const sb_sequence sequence = {.title = "q1 a \"quoted\" -- {title}, too"};
    sb_buffer original_text = {}, rewritten_text = {};
    sb_pssm_put_asn(&original_text, pssm, &sequence, model, &options.psi);
    sb_input_pssm input;
    sb_error err = {""};
    sb_status status = sb_pssm_parse("saved", sb_buffer_get_string(&original_text), model,
                                     &options.psi, &input, &err);
    ck_assert_msg(status == SB_OK, "%s", err.text);
    ck_assert_str_eq(sb_buffer_get_string(&input.title), sequence.title);
    sb_pssm_put_asn(&rewritten_text, input.pssm, &sequence, model, &options.psi);
    ck_assert(!strcmp(sb_buffer_get_string(&original_text), sb_buffer_get_string(&rewritten_text)));
    sb_input_pssm_release(&input);
    free(original_text.data);
    free(rewritten_text.data);
    free(pssm);
}
END_TEST

void sb_add_tests(TCase *tests) {
    tcase_add_loop_test(tests, test_scores_have_matrix_lambda, 0, 6);
    tcase_add_loop_test(tests, test_scaling_matches_reference, 0, 8);
    tcase_add_loop_test(tests, test_pssm_asn_round_trip, 0, 4);
}
