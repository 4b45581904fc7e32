#include "engine/hits/estimate_list.h"
#include "tests/support/random.h"
#include "tests/support/suite.h"

constexpr uint32_t PART_COUNT = 3;

START_TEST(test_merged_partial_lists_equal_one_list) {
    for (uint32_t seed = 0; seed < 200; seed++) {
        sb_random random = {seed};
        const sb_list_limits limits = {1 + seed % 7, 8 + seed % 90};
        sb_estimate_list expected, actual, parts[PART_COUNT];
        sb_estimate_list_init(&expected);
        sb_estimate_list_init(&actual);
        for (size_t i = 0; i < PART_COUNT; i++) sb_estimate_list_init(&parts[i]);
        uint32_t best_estimate = 0;
        for (uint32_t oid = 0; oid <= 3 * seed; oid++) {
            const sb_estimate entry = {1 + sb_random_draw_below(&random, 40), oid};
            best_estimate = SB_MAX(best_estimate, entry.estimate);
            sb_estimate_list_add(&expected, limits, entry);
            sb_estimate_list_add(&parts[sb_random_draw_below(&random, PART_COUNT)], limits, entry);
        }
        for (sb_estimate_list *part = parts; part < parts + PART_COUNT; part++) {
            sb_estimate_list_truncate(part, limits);
            for (size_t i = 0; i < part->entries.count; i++)
                sb_estimate_list_add(&actual, limits, part->entries.data[i]);
            sb_estimate_list_release(part);
        }
        sb_estimate_list_truncate(&expected, limits);
        sb_estimate_list_truncate(&actual, limits);
        ck_assert_uint_le(expected.entries.count, limits.max_count);
        ck_assert_uint_eq(expected.entries.data[0].estimate, best_estimate);
        ck_assert_uint_eq(actual.entries.count, expected.entries.count);
        ck_assert_mem_eq(actual.entries.data, expected.entries.data,
                         expected.entries.count * sizeof(sb_estimate));
        sb_estimate_list_release(&expected);
        sb_estimate_list_release(&actual);
    }
}
END_TEST

void sb_add_tests(TCase *tests) { tcase_add_test(tests, test_merged_partial_lists_equal_one_list); }
