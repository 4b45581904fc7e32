#include "engine/base/memory.h"
#include "kernels/seed/diagonal_scan.h"
#include "tests/support/random.h"
#include "tests/support/suite.h"

#include <string.h>

constexpr int MAX_LENGTH = 1200;
constexpr int BITMAP_SIZE = 2 * MAX_LENGTH / 64 + 1;

START_TEST(test_diagonal_hits_match_reference) {
    const sb_diagonal_kernels *kernels = sb_diagonal_kernels_select((sb_isa)_i);
    static int8_t scores[MAX_LENGTH][SB_DIAGONAL_ALPHABET_SIZE];
    int hit_count = 0;
    for (uint64_t seed = 0; seed < 200; seed++) {
        sb_random random = {seed};
        uint8_t residues[MAX_LENGTH], subject[MAX_LENGTH];
        const size_t length = seed < 70 ? seed : sb_random_draw_below(&random, MAX_LENGTH);
        const size_t start = sb_random_draw_below(&random, (uint32_t)length + 1);
        sb_generate_protein(&random, residues, MAX_LENGTH);
        const size_t subject_length = sb_generate_protein_homolog(&random, residues + start,
                                                                  length - start, 50, subject, 300);
        const bool is_pssm = seed % 4 == 0;
        for (int row = 0; row < MAX_LENGTH; row++)
            for (int code = 0; code < SB_DIAGONAL_ALPHABET_SIZE; code++)
                scores[row][code] = (int8_t)((int)sb_random_draw_below(&random, 6) +
                                             (code == (is_pssm ? residues[row] : row) ? 4 : -4));

        const sb_diagonal_query query = {
            scores, is_pssm ? nullptr : residues, length,
            aligned_alloc(64, (sb_diagonal_get_profile_size(length) + 63) / 64 * 64)};
        const int cutoff =
            1 + (int)sb_random_draw_below(&random, seed % 2 ? 30 : SB_DIAGONAL_MAX_SCORE);
        uint64_t expected[BITMAP_SIZE] = {}, actual[BITMAP_SIZE] = {};
        static sb_diagonal_range expected_ranges[2 * MAX_LENGTH], actual_ranges[2 * MAX_LENGTH];
        sb_diagonal_kernels_reference.find_diagonals(
            &query, subject, subject_length, cutoff,
            (sb_diagonal_hit_set){expected, expected_ranges});
        kernels->build_profile(&query);
        kernels->find_diagonals(&query, subject, subject_length, cutoff,
                                (sb_diagonal_hit_set){actual, actual_ranges});
        free(query.striped_profile);
        ck_assert_msg(!memcmp(expected, actual, sizeof actual), "seed %d", (int)seed);
        for (int i = 0; i < 2 * MAX_LENGTH; i++) {
            if (!(actual[i / 64] >> i % 64 & 1)) continue;
            if (actual_ranges[i].start > expected_ranges[i].start ||
                actual_ranges[i].end < expected_ranges[i].end)
                ck_abort_msg("seed %d: a range does not cover the reference range", (int)seed);
            hit_count++;
        }
    }
    ck_assert_int_gt(hit_count, 1000);
}
END_TEST

void sb_add_tests(TCase *tests) { sb_add_variant_test(tests, test_diagonal_hits_match_reference); }
