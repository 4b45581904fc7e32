#include "engine/seq/translate.h"
#include "tests/support/random.h"
#include "tests/support/scoring.h"
#include "tests/support/suite.h"

#include <stdlib.h>

static const char *translate_text(const sb_codon_table *table, const char *text, int frame) {
    static char letters[32];
    uint8_t bases[96], residues[32];
    uint32_t length = sb_test_encode_sequence(SB_BASE_LETTERS, text, bases),
             count = sb_get_frame_length(length, frame);
    sb_translate_frame(table, bases, length, frame, 0, count, residues);
    for (uint32_t i = 0; i < count; i++) letters[i] = SB_RESIDUE_LETTERS[residues[i]];
    letters[count] = 0;
    return letters;
}

START_TEST(test_translates_frames_genetic_codes_and_ambiguities) {
    static sb_genetic_code code;
    sb_genetic_code_init(&code, 1);
    ck_assert_str_eq(translate_text(&code.scoring, "ATGTGAAGAC", 1), "M*R");
    ck_assert_str_eq(translate_text(&code.scoring, "ATGTGAAGAC", 3), "VK");
    ck_assert_str_eq(translate_text(&code.scoring, "ATGTGAAGAC", -2), "SSH");
    ck_assert_str_eq(translate_text(&code.scoring, "A", -3), "");
    ck_assert_str_eq(translate_text(&code.scoring, "GCNTRAYTRRAYSARMTTNNN", 1), "A*LXXXX");
    ck_assert_str_eq(translate_text(&code.display, "GCNTRAYTRRAYSARMTTNNN", 1), "A*LBZJX");
    ck_assert_str_eq(translate_text(&code.display, "RTYNGC", -1), "AB");
    sb_genetic_code_init(&code, 2);
    ck_assert_str_eq(translate_text(&code.scoring, "ATATGAAGR", 1), "MW*");
    ck_assert(sb_genetic_code_exists(33) && !sb_genetic_code_exists(7) &&
              !sb_genetic_code_exists(34));
}
END_TEST

START_TEST(test_packed_translation_matches_unpacked) {
    static sb_genetic_code code;
    sb_genetic_code_init(&code, 5);
    sb_random random = {7};
    for (uint32_t length = 1; length < 300; length++) {
        uint8_t bases[300], *packed = calloc((length + 3) / 4, 1), expected[100], actual[100];
        sb_generate_dna(&random, bases, length);
        sb_pack_dna(bases, length, packed);
        for (int frame = -3; frame <= 3; frame += frame == -1 ? 2 : 1) {
            uint32_t frame_length = sb_get_frame_length(length, frame),
                     first = sb_random_draw_below(&random, frame_length / 2 + 1);
            sb_translate_frame(&code.scoring, bases, length, frame, 0, frame_length, expected);
            sb_translate_packed_frame(&code.scoring, packed, length, frame, first,
                                      frame_length - first, actual);
            ck_assert_mem_eq(expected + first, actual, frame_length - first);
        }
        free(packed);
    }
}
END_TEST

void sb_add_tests(TCase *tests) {
    tcase_add_test(tests, test_translates_frames_genetic_codes_and_ambiguities);
    tcase_add_test(tests, test_packed_translation_matches_unpacked);
}
