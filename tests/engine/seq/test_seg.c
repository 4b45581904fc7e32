#include "engine/seq/seg.h"
#include "engine/seq/sequence.h"
#include "tests/support/scoring.h"
#include "tests/support/suite.h"

#include <stdio.h>

static void assert_masks_lower_case(sb_seg *seg, const char *text) {
    static uint8_t expected[50000], actual[50000];
    uint32_t length = sb_test_encode_sequence(SB_RESIDUE_LETTERS, text, expected);
    for (uint32_t i = 0; i < length; i++) {
        actual[i] = expected[i] & (SB_LOWER_CASE - 1);
        if (expected[i] & SB_LOWER_CASE) expected[i] = SB_RESIDUE_X;
    }
    sb_seg_mask_residues(seg, actual, length);
    ck_assert_msg(memcmp(expected, actual, length) == 0, "%.2000s", text);
}

START_TEST(test_mask_matches_segmasker) {
    sb_seg_options options = _i ? SB_SUBJECT_SEG : (sb_seg_options){true, 12, 2.2, 2.5};
    char command[1000];
    snprintf(command, sizeof command,
             "segmasker -in '%s/swissprot.faa' -outfmt fasta -window %d -locut %g -hicut %g",
             SB_TEST_DATA, options.window, options.low_cutoff, options.high_cutoff);
    /* NOLINTNEXTLINE(bugprone-command-processor): runs the oracle on a file of this test */
    FILE *segmasker_output = popen(command, "r");
    ck_assert_ptr_nonnull(segmasker_output);
    sb_seg *seg = sb_seg_create(options);
    char *record = nullptr;
    size_t capacity = 0, record_count = 0;
    while (getdelim(&record, &capacity, '>', segmasker_output) > 0) {
        char *end = record, *source = strchr(record, '\n');
        if (!source) continue;
        for (; *source; source++)
            if (*source != '\n' && *source != '>') *end++ = *source;
        *end = 0;
        assert_masks_lower_case(seg, record);
        record_count++;
    }
    ck_assert_int_eq(pclose(segmasker_output), 0);
    ck_assert_uint_gt(record_count, 100);
    free(record);
    sb_seg_destroy(seg);
}
END_TEST

START_TEST(test_short_and_ambiguous_sequences) {
    sb_seg *seg = sb_seg_create((sb_seg_options){true, 12, 2.2, 2.5});
    assert_masks_lower_case(seg, "");
    assert_masks_lower_case(seg, "AAAAAAAAAAA");
    assert_masks_lower_case(seg, "aaaaaaaaaaaa");
    assert_masks_lower_case(seg, "AAABAAABAAABAAABAAAB");
    sb_seg_destroy(seg);
}
END_TEST

/* AADSEEESDEE and DSEEESDEENE have different compositions with exactly equal probabilities. */
START_TEST(equal_probabilities_are_resolved_as_in_segmasker) {
    sb_seg *seg = sb_seg_create(SB_SUBJECT_SEG);
    assert_masks_lower_case(seg, "VEHTVVPLKRAAdseeesdeeneMHENSVD");
    sb_seg_destroy(seg);
}
END_TEST

void sb_add_tests(TCase *tests) {
    tcase_add_loop_test(tests, test_mask_matches_segmasker, 0, 2);
    tcase_add_test(tests, test_short_and_ambiguous_sequences);
    tcase_add_test(tests, equal_probabilities_are_resolved_as_in_segmasker);
}
