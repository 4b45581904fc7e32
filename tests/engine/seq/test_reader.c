#include "engine/seq/alphabet.h"
#include "engine/seq/reader.h"
#include "tests/support/random.h"
#include "tests/support/suite.h"
#include "tests/support/temporary_files.h"

#include <ctype.h>

static sb_buffer result, warnings;

/* Parses `text`, and returns "title=LETTERS;" for each record, or the error message. */
static const char *read_all_records(const char *text, bool protein) {
    sb_reader *reader = nullptr;
    const sb_sequence *sequence = nullptr;
    sb_error err;
    result.count = warnings.count = 0;
    sb_status status = sb_reader_open(sb_test_write_text_file("f", text), protein, &reader, &err);
    while (status == SB_OK && (status = sb_reader_read_record(reader, &sequence, &err)) == SB_OK &&
           sequence) {
        sb_put_format(&result, "%s=", sequence->title);
        for (uint32_t i = 0; i < sequence->length; i++) {
            uint8_t code = sequence->letters[i];
            char letter = (protein ? SB_RESIDUE_LETTERS : SB_BASE_LETTERS)[code & ~SB_LOWER_CASE];
            sb_put_char(&result, (char)(code & SB_LOWER_CASE ? tolower(letter) : letter));
        }
        sb_put_char(&result, ';');
    }
    if (status == SB_OK) {
        sb_reader_append_query_warnings(reader, true, &warnings);
    } else {
        result.count = 0;
        sb_put_text(&result, err.text);
    }
    sb_reader_close(reader);
    sb_buffer_get_string(&warnings);
    return sb_buffer_get_string(&result);
}

static const struct {
    const char *text;
    bool protein;
    const char *expected_records, *expected_warning;
} valid_inputs[] = {
    {">a b\nMKv\nBZJUOX*\n>c\nW", true, "a b=MKvBZJUOX*;c=W;", nullptr},
    {"\xEF\xBB\xBF>a\r\nMK\r\n\xEF\xBB\xBF>b\rW\r\rW\r", true, "a=MK;b=WW;", nullptr},
    {"#x\n\n  >  a \t\n;c\n 1 MK\tV 3;d,\n!e\nW\xC2\xA0W\n", true, "a=MKVWW;", nullptr},
    {"MKV\n>\nW\n", true, "=MKV;=W;", nullptr},
    {">a\nM\n>?3\nK\n>?unk2\n>?b\nW\n", true, "a=MXXXKXX;?b=W;", nullptr},
    {">a\nacgUnry\n", false, "a=acgTnry;", nullptr},
    {"@a x\nACGT\n+a x\n@III\n\n@b\nAC\nG\n+\n>I\n+\n>c\nT\n", false, "a x=ACGT;b=ACG;c=T;",
     nullptr},
    {">a\nM-K..V?\n", true, "a=MKV;", "f: gaps and dots were dropped: 4, the first on line 2\n"},
    {">a\nACGTIIXXXXXXA\n", false, "a=ACGTA;", "not nucleotides were dropped: 8"},
    {">a\nW\n>b\nXx\n>c\n", true, "a=W;b=Xx;c=;", "only X, have no hits: 2, the first on line 3"},
    {"@a\n\n+\n\n@b\nN\n+\nI\n", false, "a=;b=N;", "only N, have no hits: 2"},
    {"\n\n", true, "", "Query is Empty!"},
    {">a\nGATTACA\n", true, "a=GATTACA;", nullptr},
    {">a\n>?50\n>b\nmkvla\n", false, nullptr, "were dropped: 1"},
    {">a\nACGTACGTACGTACGTACGTACGTACGTACGTACGTACGTACGTACGTACGT\n", true, nullptr, "blastx"},
};

START_TEST(test_accepts_common_format_variants) {
    const char *records = read_all_records(valid_inputs[_i].text, valid_inputs[_i].protein);
    if (valid_inputs[_i].expected_records)
        ck_assert_str_eq(records, valid_inputs[_i].expected_records);
    if (valid_inputs[_i].expected_warning)
        ck_assert_msg(strstr(warnings.data, valid_inputs[_i].expected_warning), "got: %s",
                      warnings.data);
    else
        ck_assert_str_eq(warnings.data, "");
}
END_TEST

static const struct {
    const char *text;
    bool protein;
    const char *expected_error;
} invalid_inputs[] = {
    {">a\nMK\nM@K\n", true, "f:3: '@' in column 2 is not a protein letter"},
    {">a\nACGT>b\nACGT\n", false, "f:2: '>' in column 5 is not a nucleotide letter; a defline"},
    {">a\nMK\xC3\xA9\n", true, "f:2: byte 0xC3 in column 3"},
    {">a\nMKV\nplease find our protein below\n", true, "f:3: this line is text"},
    {">a\nMKV\nsee the attached file\n", true, "f:3: this line is text"},
    {">a\nACGT\nsequence from sample 7\n", false, "f:3: this line is text"},
    {">a\nMKV\nthank you\n", true, "f:3: this line is text"},
    {"PK\3\4", true, "f:1: this is a Word"},
    {"@a\nACGT\n+\nIII\n@b\nA\n+\nI\n", false, "f:4: the FASTQ record has 4 letters but 3 qual"},
    {"@a\nACGT\n+\nIIIII\n", false, "f:4: the FASTQ record has 4 letters but 5 qual"},
    {"@a\nACGT\n+\n", false, "f:3: the FASTQ record has 4 letters but 0 qual"},
    {"@a\nACGT\n@b\nA\n+\nI\n", false, "f:3: the FASTQ record from line 1 has no '+' line"},
    {"@a\nA\n+\nI\nb\nA\n+\nI\n", false, "f:5: a FASTQ record must start with '@'"},
    {">a\nMKVLAEGIPQ\n", false, "f:2: the file contains protein"},
};

START_TEST(test_errors_report_line_and_cause) {
    const char *error = read_all_records(invalid_inputs[_i].text, invalid_inputs[_i].protein);
    ck_assert_msg(strstr(error, invalid_inputs[_i].expected_error) == error, "got: %s", error);
}
END_TEST

/* Lines are up to several buffers long, so that each kind of line ending falls on a buffer
 * boundary. */
START_TEST(test_records_are_independent_of_line_layout) {
    static const char *const line_endings[] = {"\n", "\r\n", "\r", " \n\n"};
    sb_random random = {(uint64_t)_i};
    const char *line_ending = line_endings[_i % 4];
    size_t width = _i < 4 ? 3 : _i < 8 ? 1 << 18 : SIZE_MAX;
    sb_buffer text = {}, expected = {};
    for (int record = 0; record < 3; record++) {
        int padding = (int)sb_random_draw_below(&random, 600000);
        sb_put_format(&text, ">r%*d%s", padding, record, line_ending);
        sb_put_format(&expected, "r%*d=", padding, record);
        for (size_t i = 1, length = sb_random_draw_below(&random, 900000); i <= length; i++) {
            char letter = "ACGTn"[sb_random_draw_below(&random, 5)];
            sb_put_char(&text, letter);
            sb_put_char(&expected, letter);
            if (i % width == 0) sb_put_text(&text, line_ending);
        }
        sb_put_text(&text, record < 2 ? line_ending : "");
        sb_put_char(&expected, ';');
    }
    ck_assert(strcmp(read_all_records(sb_buffer_get_string(&text), false),
                     sb_buffer_get_string(&expected)) == 0);
    free(text.data);
    free(expected.data);
}
END_TEST

START_TEST(test_spaced_residues_are_not_natural_language) {
    sb_random random = {1};
    sb_buffer text = {};
    for (int line = 0; line < 20000; line++) {
        uint8_t residues[60];
        sb_generate_protein(&random, residues, sizeof residues);
        for (size_t i = 0; i < sizeof residues; i++) {
            char letter = SB_RESIDUE_LETTERS[residues[i]];
            sb_put_char(&text, (char)(line % 2 ? tolower(letter) : letter));
            if (sb_random_draw_below(&random, 8) == 0) sb_put_char(&text, ' ');
        }
        sb_put_char(&text, '\n');
    }
    const char *records = read_all_records(sb_buffer_get_string(&text), true);
    ck_assert_msg(records[0] == '=', "%.100s", records);
    free(text.data);
}
END_TEST

START_TEST(test_overlong_defline_is_rejected) {
    sb_buffer text = {};
    sb_put_format(&text, ">a%*d\nW\n", SB_MAX_TITLE_LENGTH, 1);
    ck_assert_ptr_nonnull(
        strstr(read_all_records(text.data, true), "f:1: the defline is longer than the limit"));
    free(text.data);
}
END_TEST

void sb_add_tests(TCase *tests) {
    tcase_add_loop_test(tests, test_accepts_common_format_variants, 0, countof(valid_inputs));
    tcase_add_loop_test(tests, test_errors_report_line_and_cause, 0, countof(invalid_inputs));
    tcase_add_loop_test(tests, test_records_are_independent_of_line_layout, 0, 12);
    tcase_add_test(tests, test_spaced_residues_are_not_natural_language);
    tcase_add_test(tests, test_overlong_defline_is_rejected);
}
