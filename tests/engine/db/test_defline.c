#include "engine/db/id_keys.h"
#include "tests/support/suite.h"

static sb_buffer header, text;
static sb_defline_list deflines;

static void encode_and_parse(const char *title, sb_id_parsing parsing) {
    sb_error err;
    sb_header_encode_verbatim(&header, title, parsing, 7, 9606);
    ck_assert_int_eq(sb_header_parse(sb_bytes_from_buffer(&header), &deflines, &err), SB_OK);
}

/* `expected` is the id in each sb_id_format followed by the title, as BLAST+ 2.12 prints them. */
static const struct {
    const char *defline;
    sb_id_parsing parsing;
    const char *expected;
} cases[] = {
    {"sp|P1|X a\tb\1c", SB_IDS_UNPARSED,
     "sp|P1|X sp|P1|X sp|P1|X sp|P1|X 0 gnl|BL_ORD_ID|7 7 sp|P1|X a   b c"},
    {"", SB_IDS_UNPARSED, "unnamed unnamed unnamed unnamed 0 gnl|BL_ORD_ID|7 7 "},
    {"lcl|s1 t", SB_IDS_PROTEIN, "s1 s1 s1 s1 0 s1 s1 t"},
    {"007", SB_IDS_PROTEIN, "007 007 007 007 0 007 007 "},
    {"tr|Q1|N t", SB_IDS_PROTEIN, "tr|Q1|N Q1 Q1 Q1 0 tr|Q1|N Q1 t"},
    {"gi|5|ref|NP_1.2| t", SB_IDS_PROTEIN,
     "gi|5|ref|NP_1.2| NP_1 NP_1.2 NP_1.2 5 gi|5|ref|NP_1.2| NP_1 t"},
    {"gi|5 t", SB_IDS_PROTEIN, "gi|5 5 5 gi|5 5 gi|5 5 t"},
    {"gnl|db|77 t", SB_IDS_PROTEIN, "gnl|db|77 db:77 db:77 db:77 0 gnl|db|77 77 t"},
    {"2XYZ_b t", SB_IDS_PROTEIN, "pdb|2XYZ|b 2XYZ_b 2XYZ_b 2XYZ_b 0 pdb|2XYZ|b 2XYZ_b t"},
    {"pir||S1 t", SB_IDS_PROTEIN, "pir||S1 S1 S1 pir||S1 0 pir||S1 S1 t"},
    {"pat|US|R3|1 t", SB_IDS_PROTEIN, "pat|US|R3|1 USR3_1 USR3_1 USR3_1 0 pat|US|R3|1 USR3_1 t"},
    {"U00096.3 t", SB_IDS_NUCLEOTIDE,
     "gb|U00096.3| U00096 U00096.3 U00096.3 0 gb|U00096.3| U00096 t"},
    {"U00096.3 t", SB_IDS_PROTEIN, "U00096.3 U00096.3 U00096.3 U00096.3 0 U00096.3 U00096.3 t"},
};

START_TEST(test_id_formats_match_blast) {
    encode_and_parse(cases[_i].defline, cases[_i].parsing);
    ck_assert_uint_eq(deflines.count, 1);
    ck_assert_uint_eq(deflines.data[0].taxid, 9606);
    for (int format = SB_ID_SEQID; format <= SB_ID_STORED_ACC; format++) {
        sb_put_id(&text, deflines.data, (sb_id_format)format);
        sb_put_char(&text, ' ');
    }
    sb_put_bytes(&text, deflines.data[0].title.data, deflines.data[0].title.size);
    ck_assert_str_eq(sb_buffer_get_string(&text), cases[_i].expected);
}
END_TEST

START_TEST(test_titles_round_trip_at_ber_length_boundaries) {
    static const int lengths[] = {127, 128, 255, 256, 65535, 65536};
    sb_put_format(&text, "%0*d", lengths[_i], 1);
    encode_and_parse(text.data, SB_IDS_UNPARSED);
    ck_assert(sb_bytes_equal(deflines.data[0].title, sb_bytes_from_buffer(&text)));
}
END_TEST

START_TEST(test_truncated_header_is_rejected) {
    encode_and_parse("gi|5|gb|A1.1| one\1pdb|1ABC|A two", SB_IDS_PROTEIN);
    ck_assert_uint_eq(deflines.count, 2);
    sb_error err;
    for (size_t size = 0; size < header.count; size++)
        ck_assert_int_eq(sb_header_parse((sb_bytes){(uint8_t *)header.data, size}, &deflines, &err),
                         SB_EDATABASE);
}
END_TEST

static const struct {
    const char *defline, *lookup_id;
    bool expect_match;
} lookup_cases[] = {
    {"gi|5|sp|P12345.2|NAME", "p12345", true},
    {"gi|5|sp|P12345.2|NAME", "P12345.2", true},
    {"gi|5|sp|P12345.2|NAME", "P12345.1", false},
    {"gi|5|sp|P12345.2|NAME", "NAME", true},
    {"gi|5|sp|P12345.2|NAME", "5", true},
    {"gi|5|sp|P12345.2|NAME", "sp|P12345|", true},
    {"5", "gi|5", false},
    {"gnl|db|x", "db:x", true},
    {"1abc_A", "pdb|1ABC|A", true},
    {"1abc_A", "1abc_a", false},
    {"a|b", "A|B", true},
};

START_TEST(test_ids_match_in_parsed_and_unparsed_deflines) {
    encode_and_parse(lookup_cases[_i / 2].defline, sb_get_id_parsing(_i % 2, true));
    sb_key_set set = {};
    size_t key_index =
        sb_key_set_add_id(&set, sb_bytes_from_string(lookup_cases[_i / 2].lookup_id));
    ck_assert_uint_eq(sb_key_set_match_defline(&set, deflines.data, &text),
                      lookup_cases[_i / 2].expect_match ? key_index : SB_NO_KEY);
    sb_key_set_release(&set);
}
END_TEST

void sb_add_tests(TCase *tests) {
    tcase_add_loop_test(tests, test_id_formats_match_blast, 0, countof(cases));
    tcase_add_loop_test(tests, test_titles_round_trip_at_ber_length_boundaries, 0, 6);
    tcase_add_test(tests, test_truncated_header_is_rejected);
    tcase_add_loop_test(tests, test_ids_match_in_parsed_and_unparsed_deflines, 0,
                        2 * countof(lookup_cases));
}
