#include "engine/hits/batch.h"
#include "tests/support/scoring.h"
#include "tests/support/suite.h"

static sb_batch create_batch(const sb_search_options *options, const char *text) {
    uint8_t letters[200];
    const char *alphabet = options->scoring.program->query == SB_SEQUENCE_PROTEIN
                               ? SB_RESIDUE_LETTERS
                               : SB_BASE_LETTERS;
    sb_sequence sequence = {.title = "a title",
                            .letters = letters,
                            .length = sb_test_encode_sequence(alphabet, text, letters)};
    sb_batch batch;
    sb_batch_init(&batch, sb_test_build_scoring_model(options, 1000000, 3000, sb_isa_get_fastest()),
                  &options->input, &sequence, 1, 1);
    return batch;
}

/* Decodes `codes` and one padding byte on each side. The padding is code 0, shown as
 * alphabet[0]. */
static const char *decode_with_padding(const char *alphabet, const uint8_t *codes,
                                       uint32_t length) {
    static char text[200];
    for (uint32_t i = 0; i < length + 2; i++) text[i] = alphabet[(codes - 1)[i]];
    text[length + 2] = 0;
    return text;
}

START_TEST(test_hard_and_soft_masking) {
    sb_search_options options = sb_test_get_default_options("blastp");
    options.input.seg = (sb_seg_options){true, 12, 2.2, 2.5};
    options.input.lcase_masking = true;
    options.input.soft_masking = _i;
    sb_batch batch = create_batch(&options, "MKvlFGWTSHNEQQQQQQQQQQQQQRCDYIPAHF");
    const sb_context *context = batch.queries[0].contexts;
    const char *unmasked = "-MKVLFGWTSHNEQQQQQQQQQQQQQRCDYIPAHF-";
    ck_assert_str_eq(decode_with_padding(SB_RESIDUE_LETTERS, context->unmasked, context->length),
                     unmasked);
    ck_assert_str_eq(decode_with_padding(".x", context->masked, context->length),
                     "...xx........xxxxxxxxxxxxx..........");
    ck_assert_str_eq(decode_with_padding(SB_RESIDUE_LETTERS, context->residues, context->length),
                     _i ? unmasked : "-MKXXFGWTSHNEXXXXXXXXXXXXXRCDYIPAHF-");
    ck_assert_str_eq(batch.queries[0].sequence.title, "a title");
    sb_batch_release(&batch);
}
END_TEST

START_TEST(test_lower_case_base_masks_codon_in_every_frame) {
    sb_search_options options = sb_test_get_default_options("blastx");
    options.input.lcase_masking = true;
    sb_batch batch = create_batch(&options, "ATGtGGAAAC");
    static const char *const expected_frames[] = {"-MXK-", "-XGN-", "-XE-",
                                                  "-VSX-", "-FXH-", "-FX-"};
    ck_assert_uint_eq(batch.queries[0].context_count, 6);
    for (size_t i = 0; i < 6; i++) {
        const sb_context *context = &batch.queries[0].contexts[i];
        ck_assert_str_eq(
            decode_with_padding(SB_RESIDUE_LETTERS, context->residues, context->length),
            expected_frames[i]);
    }
    sb_batch_release(&batch);
}
END_TEST

START_TEST(test_strand_option_selects_one_context) {
    sb_search_options options = sb_test_get_default_options("blastn");
    options.scoring.strand = SB_STRAND_MINUS;
    sb_batch batch = create_batch(&options, "AACGRN");
    const sb_context *context = batch.queries[0].contexts;
    ck_assert(batch.queries[0].context_count == 1 && context->frame == -1 && context->searchable);
    ck_assert_str_eq(decode_with_padding(SB_BASE_LETTERS, context->residues, context->length),
                     "-NYCGTT-");
    sb_batch_release(&batch);
}
END_TEST

START_TEST(test_query_without_residues_is_not_searchable) {
    sb_search_options options = sb_test_get_default_options("blastp");
    sb_batch batch = create_batch(&options, _i ? "XXXXXX" : "");
    ck_assert(!batch.queries[0].contexts[0].searchable);
    sb_batch_release(&batch);
}
END_TEST

void sb_add_tests(TCase *tests) {
    tcase_add_loop_test(tests, test_hard_and_soft_masking, 0, 2);
    tcase_add_test(tests, test_lower_case_base_masks_codon_in_every_frame);
    tcase_add_test(tests, test_strand_option_selects_one_context);
    tcase_add_loop_test(tests, test_query_without_residues_is_not_searchable, 0, 2);
}
