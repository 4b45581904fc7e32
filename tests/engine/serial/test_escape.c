#include "engine/serial/escape.h"
#include "tests/support/suite.h"

static void escape_commas(sb_buffer *out, size_t start) { sb_escape_csv(out, start, ","); }

static const struct {
    void (*escape_text)(sb_buffer *out, size_t start);
    const char *input, *expected;
} cases[] = {
    {sb_escape_line, "a\tb\nc\x7f", "a b c "},
    {sb_escape_formula, "", ""},
    {sb_escape_formula, "a=b", "a=b"},
    {sb_escape_formula, "-A12", "'-A12"},
    {sb_escape_formula, "  =1+1", "'  =1+1"},
    {escape_commas, "plain text", "plain text"},
    {escape_commas, "a,b", "\"a,b\""},
    {escape_commas, "5\" end", "\"5\"\" end\""},
    {sb_escape_xml, "<a> & \"b\" 'c'\x01", "&lt;a&gt; &amp; &quot;b&quot; &apos;c&apos; "},
    {sb_escape_xml, "é ∞ 😀", "é ∞ 😀"},
    {sb_escape_xml, "caf\xE9", "café"},
    {sb_escape_xml, "cut \xE2\x88", "cut â\xC2\x88"},
    {sb_escape_xml, "\xC0\xBC", "À¼"},       /* overlong encoding of < */
    {sb_escape_xml, "\xEF\xBF\xBF", "ï¿¿"},  /* U+FFFF, which XML forbids */
    {sb_escape_json, "\xED\xBF\xBF", "í¿¿"}, /* an unpaired surrogate */
    {sb_escape_json, "a\\\"\tb", "a\\\\\\\" b"},
};

START_TEST(test_escapes_only_text_after_start) {
    static const char prefix[] = "<\",\t";
    const size_t start = sizeof prefix - 1;
    sb_buffer text = {};
    sb_put_format(&text, "%s%s", prefix, cases[_i].input);
    cases[_i].escape_text(&text, start);
    ck_assert_mem_eq(text.data, prefix, start);
    ck_assert_str_eq(sb_buffer_get_string(&text) + start, cases[_i].expected);
    free(text.data);
}
END_TEST

void sb_add_tests(TCase *tests) {
    tcase_add_loop_test(tests, test_escapes_only_text_after_start, 0, countof(cases));
}
