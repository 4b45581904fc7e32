#include "engine/db/packed_dna.h"
#include "engine/seq/sequence.h"
#include "tests/support/random.h"
#include "tests/support/suite.h"

static void generate_bases(sb_random *random, uint8_t *codes, uint32_t length) {
    for (uint32_t i = 0; i < length;) {
        bool ambiguous = sb_random_draw_below(random, 20) == 0;
        uint32_t code = ambiguous ? 1 + sb_random_draw_below(random, 15)
                                  : 1U << sb_random_draw_below(random, 4);
        uint32_t run_length =
            ambiguous ? 1 + sb_random_draw_below(random, length) / (1 + i % 50) : 1;
        for (; run_length && i < length; run_length--) codes[i++] = (uint8_t)code;
    }
}

START_TEST(test_pack_unpack_round_trip) {
    sb_random random = {(uint64_t)_i};
    uint32_t length = _i < 20 ? (uint32_t)_i : sb_random_draw_below(&random, 30000);
    uint8_t *codes = SB_NEW(uint8_t, length), *actual = SB_NEW(uint8_t, length);
    generate_bases(&random, codes, length);
    for (uint32_t i = 0; i < length; i++) actual[i] = codes[i] | (i % 3 ? 0 : SB_LOWER_CASE);
    sb_buffer file = {};
    size_t packed_size = sb_pack_bases(&file, actual, length);
    sb_bytes runs = sb_bytes_from_buffer(&file), packed = sb_bytes_take_prefix(&runs, packed_size);
    ck_assert_uint_eq((packed_size - 1) * 4 + (packed.data[packed_size - 1] & 3), length);
    for (int trial = 0; trial < 30; trial++) {
        uint32_t start = trial ? sb_random_draw_below(&random, length + 1) : 0;
        uint32_t count = trial ? sb_random_draw_below(&random, length - start + 1) : length;
        sb_unpack_bases(packed.data, runs, start, count, actual);
        ck_assert(memcmp(actual, codes + start, count) == 0);
    }
    sb_unpack_bases(packed.data, (sb_bytes){}, 0, length, actual);
    uint32_t incompatible_count = 0;
    for (uint32_t i = 0; i < length; i++) incompatible_count += !(actual[i] & codes[i]);
    ck_assert_uint_eq(incompatible_count, 0);
    free(codes);
    free(actual);
    free(file.data);
}
END_TEST

START_TEST(test_narrow_ambiguity_runs_are_decoded_and_clipped) {
    const uint8_t packed[] = {0x1B, 0x1B, 0};
    const uint8_t runs[] = {0, 0, 0, 9, 0x51, 0, 0, 1, 0xFF, 0, 0, 6};
    uint8_t actual[8];
    sb_unpack_bases(packed, (sb_bytes){runs, sizeof runs}, 0, sizeof actual, actual);
    ck_assert_mem_eq(actual, ((uint8_t[]){1, 5, 5, 8, 1, 2, 15, 15}), sizeof actual);
}
END_TEST

void sb_add_tests(TCase *tests) {
    tcase_add_loop_test(tests, test_pack_unpack_round_trip, 0, 50);
    tcase_add_test(tests, test_narrow_ambiguity_runs_are_decoded_and_clipped);
}
