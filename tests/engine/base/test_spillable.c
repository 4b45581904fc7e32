#include "engine/base/hash.h"
#include "engine/base/spillable.h"
#include "tests/support/random.h"
#include "tests/support/suite.h"
#include "tests/support/temporary_files.h"

constexpr int ITEM_COUNT = 50000;

static void configure_small_limits(void) {
    sb_test_write_text_file("unused", ""); /* changes to a temporary directory */
    sb_spillable_configure(
        (sb_spillable_limits){.directory = ".", .heap_bytes = 4096, .mapped_bytes = 16384});
}

static int compare_items(const void *a, const void *b) {
    return SB_COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

START_TEST(test_spilled_sort_matches_qsort) {
    configure_small_limits();
    sb_random random = {1};
    SB_ARRAY(uint32_t) actual = {};
    static uint32_t expected[ITEM_COUNT];
    for (uint32_t i = 0; i < ITEM_COUNT; i++) {
        const uint32_t patterns[] = {i, ITEM_COUNT - i, 7, sb_random_draw_below(&random, 1000)};
        expected[i] = patterns[_i];
        SB_SPILLABLE_PUSH(actual, expected[i]);
    }
    qsort(expected, ITEM_COUNT, sizeof *expected, compare_items);
    sb_spillable_sort(actual.data, actual.count, sizeof *actual.data, compare_items);
    ck_assert_mem_eq(actual.data, expected, sizeof expected);
    sb_spillable_free(actual.data);
}
END_TEST

START_TEST(test_adopt_and_detach_preserve_contents) {
    configure_small_limits();
    sb_buffer expected = {}, actual = {};
    for (size_t width = 1; width < 1 << 23; width *= 3) {
        sb_buffer chunk = {};
        sb_put_format(&chunk, "%*zu", (int)width, width);
        sb_put_bytes(&expected, chunk.data, chunk.count);
        sb_spillable_adopt(&chunk);
        sb_spillable_move(&actual, &chunk);
    }
    ck_assert_uint_eq(sb_spillable_compute_hash(actual.data, actual.count),
                      sb_compute_hash(0, expected.data, expected.count));
    sb_spillable_detach(&actual);
    ck_assert_uint_eq(actual.count, expected.count);
    ck_assert_mem_eq(actual.data, expected.data, expected.count);
    free(actual.data);
    free(expected.data);
}
END_TEST

void sb_add_tests(TCase *tests) {
    tcase_add_loop_test(tests, test_spilled_sort_matches_qsort, 0, 4);
    tcase_add_test(tests, test_adopt_and_detach_preserve_contents);
}
