#include "engine/base/memory.h"
#include "kernels/seed/seed_words.h"
#include "tests/support/block_fixture.h"
#include "tests/support/suite.h"

#include <string.h>

START_TEST(test_in_place_encoding_matches_reference) {
    sb_random random = {2};
    uint8_t table[32], expected[200], actual[200];
    for (size_t i = 0; i < sizeof table; i++)
        table[i] = (uint8_t)sb_random_draw_below(&random, 256);
    for (size_t count = 0; count < sizeof actual; count++) {
        for (size_t i = 0; i < sizeof actual; i++)
            expected[i] = actual[i] = (uint8_t)sb_random_draw_below(&random, 256);
        sb_word_kernels_reference.encode_residues(actual, count, table, expected);
        sb_word_kernels_select((sb_isa)_i)->encode_residues(actual, count, table, actual);
        ck_assert_mem_eq(expected, actual, sizeof actual);
    }
}
END_TEST

static int compare_uint32(const void *a, const void *b) {
    return SB_COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

START_TEST(test_list_words_matches_reference) {
    constexpr int BLOCK_LENGTH = SB_WORD_CHUNK_SIZE;
    const sb_spaced_seed shapes[] = {{3, {0, 1, 3}, 0, 0},
                                     {4, {0, 1, 3, 5}, 0, 0},
                                     {5, {0, 1, 3, 5, 6}, 0, 0},
                                     {5, {0, 1, 3, 5, 6}, -3, 10}};
    sb_random random = {1};
    sb_block_fixture *fixture = sb_block_fixture_create(&random, 1, BLOCK_LENGTH, 90, 0, 0);
    const uint8_t *subject_block = fixture->blocks.subjects;
    for (size_t i = 0; i < 30; i++) {
        const sb_spaced_seed *shape = &shapes[i % countof(shapes)];
        uint16_t first_letter_mask = (uint16_t)sb_random_draw_below(&random, 1 << 16);
        size_t count = BLOCK_LENGTH - i * SB_WORD_CHUNK_STEP;
        sb_word_list expected, actual;
        size_t word_count = sb_word_kernels_reference.list_words(subject_block, count, shape,
                                                                 first_letter_mask, expected);
        ck_assert_uint_gt(word_count, 0);
        ck_assert_uint_eq(sb_word_kernels_select((sb_isa)_i)
                              ->list_words(subject_block, count, shape, first_letter_mask, actual),
                          word_count);
        qsort(actual, word_count, sizeof *actual, compare_uint32);
        ck_assert(!memcmp(expected, actual, word_count * sizeof *actual));
    }
    sb_block_fixture_destroy(fixture);
}
END_TEST

START_TEST(test_letters_within_margin_match_reference) {
    constexpr int MAX_SEEDS = 200;
    constexpr int ROW_COUNT = 30;
    sb_random random = {3};
    sb_word_scores scores[ROW_COUNT];
    uint16_t rows[MAX_SEEDS];
    sb_query_seed seeds[MAX_SEEDS];
    for (size_t i = 0; i < ROW_COUNT * 16; i++)
        scores[i / 16].deficits[i % 16] = (uint8_t)sb_random_draw_below(&random, 256);
    for (size_t i = 0; i < MAX_SEEDS; i++) {
        rows[i] = (uint16_t)sb_random_draw_below(&random, ROW_COUNT);
        seeds[i] = (sb_query_seed){.position = sb_random_draw_below(&random, MAX_SEEDS),
                                   .score_margin = (int16_t)sb_random_draw_below(&random, 300)};
    }
    for (size_t count = 0; count < MAX_SEEDS; count++) {
        sb_reduced_letter_masks masks[2][MAX_SEEDS / 64 + 1];
        memset(masks, 0xA5, sizeof masks);
        sb_word_kernels_reference.find_letters_within_margin(seeds, count, rows, scores, masks[0]);
        sb_word_kernels_select((sb_isa)_i)
            ->find_letters_within_margin(seeds, count, rows, scores, masks[1]);
        ck_assert_mem_eq(masks[0], masks[1], sizeof masks[0]);
    }
}
END_TEST

static void assert_matches_equal(const sb_word_matches *a, const sb_word_matches *b) {
    ck_assert_uint_eq(a->count, b->count);
    ck_assert(!memcmp(a->offsets, b->offsets, a->count * sizeof *a->offsets));
    ck_assert(!memcmp(a->entries, b->entries, a->count * sizeof *a->entries));
}

START_TEST(test_lookup_matches_reference) {
    constexpr int PREFIX_COUNT = 1 << 16;
    constexpr int UNIT_COUNT = 1 << 17;
    constexpr int LINKED_COUNT = 2 * UNIT_COUNT + 16;
    constexpr int ENTRY_COUNT = LINKED_COUNT + 4;
    static uint32_t prefixes[PREFIX_COUNT], entries[ENTRY_COUNT];
    sb_random random = {4};
    for (size_t i = 0; i < PREFIX_COUNT; i++)
        prefixes[i] = sb_random_draw_below(&random, UNIT_COUNT) << SB_REDUCED_ALPHABET_SIZE |
                      sb_random_draw_below(&random, 1 << SB_REDUCED_ALPHABET_SIZE);
    for (size_t i = 0; i < ENTRY_COUNT; i++)
        entries[i] =
            sb_random_draw_below(&random, (i < LINKED_COUNT ? 4U : 1U) << SB_ENTRY_POSITION_BITS);
    const sb_word_kernels *kernels = sb_word_kernels_select((sb_isa)_i);
    for (size_t count = 0; count <= SB_WORD_CHUNK_SIZE; count += count < 64 ? 1 : count) {
        const sb_word_lookup_table table = {prefixes, (int)count % 2, entries};
        static sb_word_list words, seeds[2];
        static sb_word_matches expected, actual;
        for (uint32_t i = 0; i < count; i++)
            words[i] = i << SB_WORD_KEY_BITS | sb_random_draw_below(&random, PREFIX_COUNT) << 4 |
                       i % SB_REDUCED_ALPHABET_SIZE;
        sb_word_kernels_reference.look_up_words(&table, words, count, &expected);
        kernels->look_up_words(&table, words, count, &actual);
        ck_assert_uint_ge(expected.count, count / 64 * 16);
        assert_matches_equal(&expected, &actual);
        for (size_t remaining; (remaining = expected.count);) {
            sb_word_kernels_reference.pop_entries(&table, &expected, seeds[0]);
            kernels->pop_entries(&table, &actual, seeds[1]);
            ck_assert(!memcmp(seeds[0], seeds[1], remaining * sizeof **seeds));
            assert_matches_equal(&expected, &actual);
        }
    }
}
END_TEST

void sb_add_tests(TCase *tests) {
    sb_add_variant_test(tests, test_in_place_encoding_matches_reference);
    sb_add_variant_test(tests, test_list_words_matches_reference);
    sb_add_variant_test(tests, test_lookup_matches_reference);
    sb_add_variant_test(tests, test_letters_within_margin_match_reference);
}
