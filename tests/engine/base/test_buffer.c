#include "engine/base/buffer.h"
#include "tests/support/suite.h"

START_TEST(test_format_grows_buffer) {
    sb_buffer buffer = {};
    sb_put_text(&buffer, "a");
    sb_put_format(&buffer, "%500d", 7);
    sb_put_char(&buffer, 'z');
    ck_assert_uint_eq(buffer.count, 502);
    ck_assert_str_eq(sb_buffer_get_string(&buffer) + 499, " 7z");
    free(buffer.data);
}
END_TEST

void sb_add_tests(TCase *tests) { tcase_add_test(tests, test_format_grows_buffer); }
