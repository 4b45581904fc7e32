#include "kernels/seed/band_filter.h"
#include "tests/support/block_fixture.h"
#include "tests/support/suite.h"

#include <string.h>

constexpr int MAX_BANDS = 140;

/* Short subjects put residues of adjacent sequences in most bands; the larger score range causes
 * saturation. */
static void check_filter(sb_band_filter *reference, sb_band_filter *variant, uint32_t trial_count,
                         int saturating_range) {
    unsigned saturated_count = 0, unsaturated_count = 0;
    for (uint32_t seed = 0; seed < trial_count; seed++) {
        sb_random random = {seed};
        uint32_t length = 1 + sb_random_draw_below(&random, 400);
        int range = seed % 4 ? 4 : saturating_range;
        sb_block_fixture *fixture =
            sb_block_fixture_create(&random, length, 4000, seed % 2 ? 40 : 500, -range - 2, range);
        uint32_t tile_start =
            sb_random_draw_below(&random, length) / SB_QUERY_TILE_SIZE * SB_QUERY_TILE_SIZE;
        sb_band_query tile = {&fixture->blocks,
                              tile_start,
                              (int)tile_start,
                              (int)(length - tile_start),
                              (int8_t)sb_random_draw_below(&random, 26),
                              (int8_t)(1 + sb_random_draw_below(&random, 6))};
        size_t count = seed * (150 / trial_count) % MAX_BANDS;
        uint32_t band_offsets[MAX_BANDS];
        for (size_t i = 0; i < count; i++)
            band_offsets[i] = sb_block_fixture_draw_position(&random, fixture) -
                              sb_random_draw_below(&random, SB_QUERY_TILE_SIZE);

        uint8_t expected[MAX_BANDS], actual[MAX_BANDS];
        memset(expected, 0xA5, sizeof expected);
        memset(actual, 0xA5, sizeof actual);
        reference(&tile, band_offsets, count, expected);
        variant(&tile, band_offsets, count, actual);
        ck_assert_msg(!memcmp(expected, actual, sizeof actual), "seed %u", seed);
        for (size_t i = 0; i < count; i++)
            ++*(expected[i] == UINT8_MAX ? &saturated_count : &unsaturated_count);
        sb_block_fixture_destroy(fixture);
    }
    ck_assert(saturated_count > 100 && unsaturated_count > 1000);
}

START_TEST(test_coarse_filter_matches_reference) {
    check_filter(sb_band_kernels_reference.score_coarse,
                 sb_band_kernels_select((sb_isa)_i)->score_coarse, 150, 20);
}
END_TEST

START_TEST(test_narrow_filter_matches_reference) {
    check_filter(sb_band_kernels_reference.score_narrow,
                 sb_band_kernels_select((sb_isa)_i)->score_narrow, 150, 20);
}
END_TEST

START_TEST(test_wide_filter_matches_reference) {
    check_filter(sb_band_kernels_reference.score_wide,
                 sb_band_kernels_select((sb_isa)_i)->score_wide, 25, 20);
}
END_TEST

START_TEST(test_diagonal_filter_matches_reference) {
    check_filter(sb_band_kernels_reference.score_diagonal,
                 sb_band_kernels_select((sb_isa)_i)->score_diagonal, 150, 60);
}
END_TEST

void sb_add_tests(TCase *tests) {
    sb_add_variant_test(tests, test_coarse_filter_matches_reference);
    sb_add_variant_test(tests, test_narrow_filter_matches_reference);
    sb_add_variant_test(tests, test_diagonal_filter_matches_reference);
    sb_add_variant_test(tests, test_wide_filter_matches_reference);
}
