#include "engine/hits/preliminary_hit_list.h"
#include "tests/support/random.h"
#include "tests/support/suite.h"

START_TEST(test_incremental_truncation_matches_full_sort) {
    constexpr int SUBJECT_COUNT = 500;
    constexpr int HIT_LIMIT = 20;
    sb_random random = {1};
    sb_hit_key expected_keys[SUBJECT_COUNT];
    sb_preliminary_hit_list list;
    sb_preliminary_hit_list_init(&list, HIT_LIMIT);
    for (uint32_t oid = 0; oid < SUBJECT_COUNT; oid++) {
        expected_keys[oid] = (sb_hit_key){sb_random_draw_below(&random, 9),
                                          (int32_t)sb_random_draw_below(&random, 3), oid};
        sb_hsp hsp = {.query_start = (int32_t)oid};
        sb_preliminary_hit_list_add(
            &list, (sb_preliminary_entry){.key = expected_keys[oid], .hsps = &hsp, .hsp_count = 1});
        ck_assert_uint_le(list.entries.count, 2 * HIT_LIMIT);
    }
    sb_preliminary_hit_list_truncate(&list);

    qsort(expected_keys, SUBJECT_COUNT, sizeof *expected_keys, sb_compare_hit_keys);
    ck_assert_uint_eq(list.entries.count, HIT_LIMIT);
    for (size_t i = 0; i < HIT_LIMIT; i++) {
        ck_assert_uint_eq(list.entries.data[i].key.oid, expected_keys[i].oid);
        ck_assert_int_eq(list.entries.data[i].hsps[0].query_start, expected_keys[i].oid);
    }
    sb_preliminary_hit_list_release(&list);
}
END_TEST

void sb_add_tests(TCase *tests) {
    tcase_add_test(tests, test_incremental_truncation_matches_full_sort);
}
