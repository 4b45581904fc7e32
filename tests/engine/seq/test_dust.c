#include "engine/base/memory.h"
#include "engine/seq/alphabet.h"
#include "engine/seq/dust.h"
#include "tests/support/random.h"
#include "tests/support/suite.h"

#include <string.h>

constexpr int LENGTH = 600;
constexpr int WINDOW = 64;

static void generate_repetitive_dna(sb_random *random, uint8_t *bases, size_t length) {
    sb_generate_dna(random, bases, length);
    for (size_t position = 10; position < length; position += sb_random_draw_below(random, 60)) {
        const size_t period = 1 + sb_random_draw_below(random, 6);
        for (size_t remaining = sb_random_draw_below(random, 40);
             remaining > 0 && position < length; remaining--, position++)
            if (sb_random_draw_below(random, 12)) bases[position] = bases[position - period];
    }
}

static double compute_dust_score(const uint8_t *bases, size_t triplet_count) {
    int pair_count = 0;
    for (size_t i = 0; i < triplet_count; i++)
        for (size_t j = 0; j < i; j++) pair_count += memcmp(bases + i, bases + j, 3) == 0;
    return triplet_count > 1 ? pair_count / (double)(triplet_count - 1) : 0;
}

/* Applies the definition of symmetric DUST to every interval by brute force. */
static void compute_reference_mask(sb_dust_options options, const uint8_t *bases, uint8_t *masked) {
    static double max_scores[LENGTH + 1];
    memset(max_scores, 0, sizeof max_scores);
    for (size_t triplet_count = 2; triplet_count + 2 <= (size_t)options.window; triplet_count++)
        for (size_t start = 0; start + triplet_count + 2 <= LENGTH; start++) {
            const double score = compute_dust_score(bases + start, triplet_count),
                         max_inner_score = SB_MAX(max_scores[start], max_scores[start + 1]);
            if (score > options.level / 10.0 && score >= max_inner_score)
                memset(masked + start, 1, triplet_count + 2);
            max_scores[start] = SB_MAX(score, max_inner_score);
        }
}

START_TEST(test_mask_matches_reference) {
    const sb_dust_options options = {true, _i % 2 ? 20 : 10 + 5 * _i, _i % 3 ? WINDOW : 32, 1};
    sb_random random = {(uint64_t)_i + 1};
    uint8_t bases[LENGTH], expected[LENGTH] = {}, actual[LENGTH] = {};
    generate_repetitive_dna(&random, bases, LENGTH);
    compute_reference_mask(options, bases, expected);
    sb_dust_compute_mask(options, bases, LENGTH, actual);
    ck_assert_ptr_nonnull(memchr(expected, 1, LENGTH));
    ck_assert_mem_eq(actual, expected, LENGTH);
}
END_TEST

START_TEST(test_mask_is_independent_of_chunk_boundaries) {
    constexpr int LONG_LENGTH = 600000;
    constexpr int SHIFT = 1000;
    static uint8_t bases[LONG_LENGTH], unshifted[LONG_LENGTH], shifted[LONG_LENGTH];
    sb_random random = {1};
    generate_repetitive_dna(&random, bases, LONG_LENGTH);
    for (size_t boundary = 1 << 18; boundary < LONG_LENGTH; boundary += 1 << 18)
        memset(bases + boundary - 4, 8, 7);
    sb_dust_compute_mask(SB_DEFAULT_DUST, bases, LONG_LENGTH, unshifted);
    sb_dust_compute_mask(SB_DEFAULT_DUST, bases + SHIFT, LONG_LENGTH - SHIFT, shifted);
    ck_assert(memcmp(unshifted + SHIFT + WINDOW, shifted + WINDOW, LONG_LENGTH - SHIFT - WINDOW) ==
              0);
}
END_TEST

START_TEST(test_partial_ranges_merge_to_the_whole_mask) {
    constexpr int MAX_LENGTH = 600000;
    static uint8_t bases[MAX_LENGTH], expected[MAX_LENGTH], actual[MAX_LENGTH];
    const uint32_t length = (const uint32_t[]){0, 3, 500, MAX_LENGTH}[_i];
    const sb_dust_options options = {true, 20, WINDOW, 9};
    sb_random random = {2};
    generate_repetitive_dna(&random, bases, MAX_LENGTH);
    for (uint32_t distance = 1; distance < length; distance += 37)
        bases[length - distance] = SB_BASE_N;
    memset(expected, 0, sizeof expected);
    sb_dust_compute_mask(options, bases, length, expected);
    for (size_t rank_count = 2; rank_count <= 4; rank_count += 2) {
        SB_AUTO_FREE sb_ranges ranges = {};
        for (size_t rank = 0; rank < rank_count; rank++)
            sb_dust_find_partial_ranges(options, bases, length,
                                        &(sb_subgroup){.rank = rank, .peer_count = rank_count - 1},
                                        &ranges);
        memset(actual, 0, sizeof actual);
        sb_dust_merge_partial_ranges(options, &ranges, length, actual);
        ck_assert(memcmp(expected, actual, sizeof actual) == 0);
    }
}
END_TEST

START_TEST(test_linker_closes_short_gaps) {
    uint8_t bases[23], masked[23] = {};
    memset(bases, 1, 10);
    memcpy(bases + 10, (uint8_t[]){2, 4, 2}, 3);
    memset(bases + 13, 8, 10);
    sb_dust_compute_mask((sb_dust_options){true, 20, WINDOW, 3 + _i}, bases, 23, masked);
    ck_assert(masked[9] && masked[11] == _i && masked[13]);
}
END_TEST

void sb_add_tests(TCase *tests) {
    tcase_add_loop_test(tests, test_mask_matches_reference, 0, 8);
    tcase_add_test(tests, test_mask_is_independent_of_chunk_boundaries);
    tcase_add_loop_test(tests, test_partial_ranges_merge_to_the_whole_mask, 0, 4);
    tcase_add_loop_test(tests, test_linker_closes_short_gaps, 0, 2);
}
