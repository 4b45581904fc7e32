#include "engine/hits/hit.h"
#include "tests/support/suite.h"

START_TEST(test_hits_sort_by_evalue_score_and_descending_oid) {
    const sb_hit_key keys[] = {{1e-5, 90, 0},    {1e-200, 700, 1}, {1e-5, 90, 2},
                               {1e-190, 800, 3}, {1e-6, 80, 4},    {2, 30, 5}};
    sb_buffer records = {};
    for (size_t i = 0; i < countof(keys); i++)
        sb_put_bytes(&records, &(sb_hit){.key = keys[i], .size = sizeof(sb_hit)}, sizeof(sb_hit));
    sb_hit_list list = {};
    sb_hit_list_add_records(&list, records.data, records.count);
    sb_hit_list_sort_and_truncate(&list, 5);

    const uint32_t expected[] = {3, 1, 4, 2, 0};
    ck_assert_uint_eq(list.count, countof(expected));
    for (size_t i = 0; i < countof(expected); i++)
        ck_assert_uint_eq(list.data[i]->key.oid, expected[i]);
    free(list.data);
    free(records.data);
}
END_TEST

void sb_add_tests(TCase *tests) {
    tcase_add_test(tests, test_hits_sort_by_evalue_score_and_descending_oid);
}
