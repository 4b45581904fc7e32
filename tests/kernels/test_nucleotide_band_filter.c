#include "kernels/seed/nucleotide_band_filter.h"
#include "tests/support/random.h"
#include "tests/support/suite.h"

#include <string.h>

static void fill_lane(sb_dna_band_batch *batch, int lane, const uint8_t *query,
                      const uint8_t *subject) {
    uint8_t packed[2][SB_DNA_BAND_COLUMNS / 4] = {};
    sb_pack_dna(query, SB_DNA_BAND_ROWS, packed[0]);
    sb_pack_dna(subject, SB_DNA_BAND_COLUMNS, packed[1]);
    for (int i = 0; i < SB_DNA_BAND_ROWS / 4; i++) batch->query[i][lane] = packed[0][i];
    for (int i = 0; i < SB_DNA_BAND_COLUMNS / 4; i++) batch->subject[i][lane] = packed[1][i];
}

START_TEST(test_scores_match_reference) {
    for (uint32_t seed = 1; seed <= 40; seed++) {
        sb_random random = {seed};
        sb_dna_band_batch expected = {};
        for (int lane = 0; lane < SB_DNA_BAND_LANES; lane++) {
            uint8_t query[SB_DNA_BAND_COLUMNS], subject[SB_DNA_BAND_COLUMNS];
            sb_generate_dna(&random, query, sizeof query);
            sb_generate_dna_homolog(&random, query, sizeof query, (uint32_t)lane, subject);
            fill_lane(&expected, lane, query, subject);
        }
        sb_dna_band_batch actual = expected;
        const sb_dna_band_scoring scoring = {(int8_t)(1 + seed % 4), (int8_t)(-1 - (int)(seed % 5)),
                                             (int8_t)(3 * seed), (int8_t)(1 + seed % 3)};
        sb_dna_band_kernels_reference.score_batch(scoring, &expected);
        sb_dna_band_kernels_select((sb_isa)_i)->score_batch(scoring, &actual);
        ck_assert_mem_eq(&actual, &expected, sizeof actual);
    }
}
END_TEST

START_TEST(test_alignment_spans_gap_in_either_sequence) {
    sb_random random = {1};
    uint8_t original[2 * SB_DNA_BAND_COLUMNS], with_deletion[SB_DNA_BAND_COLUMNS];
    sb_generate_dna(&random, original, sizeof original);
    memcpy(with_deletion, original, 40);
    memcpy(with_deletion + 40, original + 45, sizeof with_deletion - 40);
    sb_dna_band_batch batch = {};
    fill_lane(&batch, 0, with_deletion, original);
    fill_lane(&batch, 63, original, with_deletion);
    sb_dna_band_kernels_select((sb_isa)_i)->score_batch((sb_dna_band_scoring){1, -3, 7, 2}, &batch);
    ck_assert_int_eq(batch.best_scores[0], SB_DNA_BAND_ROWS - 15);
    ck_assert_int_eq(batch.last_row_scores[63], SB_DNA_BAND_ROWS - 5 - 15);
}
END_TEST

void sb_add_tests(TCase *tests) {
    sb_add_variant_test(tests, test_scores_match_reference);
    sb_add_variant_test(tests, test_alignment_spans_gap_in_either_sequence);
}
