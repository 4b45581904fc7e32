#include "engine/hits/purge.h"
#include "tests/support/random.h"
#include "tests/support/suite.h"

static sb_hsp make_hsp(int32_t score, int32_t query_start, int32_t query_end, int32_t subject_start,
                       int32_t subject_end) {
    return (sb_hsp){.score = score,
                    .query_start = query_start,
                    .query_end = query_end,
                    .subject_start = subject_start,
                    .subject_end = subject_end};
}

START_TEST(test_containment_requires_ranges_score_and_strand) {
    const sb_hsp outer = make_hsp(50, 10, 100, 20, 110);
    sb_hsp inner = make_hsp(50, 10, 40, 60, 90);
    ck_assert(sb_hsp_is_contained(&inner, &outer, 1, 0));
    ck_assert(sb_hsp_is_contained(&inner, &outer, 1, 41));
    ck_assert(!sb_hsp_is_contained(&inner, &outer, 1, 40));
    inner.score = 51;
    ck_assert(!sb_hsp_is_contained(&inner, &outer, 1, 0));
    inner = make_hsp(30, 10, 40, 81, 111);
    ck_assert(!sb_hsp_is_contained(&inner, &outer, 1, 0));
    inner = outer;
    inner.subject_frame = -1;
    ck_assert(!sb_hsp_is_contained(&inner, &outer, 1, 0));
}
END_TEST

START_TEST(test_best_hsp_with_common_endpoint_is_kept) {
    sb_hsp hsps[] = {make_hsp(40, 0, 50, 5, 55), make_hsp(60, 0, 90, 5, 99),
                     make_hsp(45, 30, 90, 20, 99), make_hsp(20, 0, 50, 6, 56)};
    ck_assert_uint_eq(sb_hsps_purge_common_endpoints(hsps, 4), 2);
    sb_hsps_sort_by_score(hsps, 2);
    ck_assert(hsps[0].score == 60 && hsps[1].score == 20);
}
END_TEST

START_TEST(test_indexed_purge_matches_all_pairs_reference) {
    constexpr int HSP_COUNT = 200;
    for (uint64_t seed = 0; seed < 20; seed++) {
        sb_random random = {seed};
        sb_hsp hsps[HSP_COUNT], expected[HSP_COUNT];
        for (int32_t i = 0; i < HSP_COUNT; i++) {
            const int32_t query_start = (int32_t)sb_random_draw_below(&random, 300),
                          subject_start = (int32_t)sb_random_draw_below(&random, 3000);
            const int32_t length = 1 + (int32_t)sb_random_draw_below(&random, 90U << i % 4);
            hsps[i] = make_hsp(length + i % 9, query_start, query_start + length, subject_start,
                               subject_start + length);
            hsps[i].subject_frame = i % 2 ? 1 : -1;
        }
        sb_hsps_sort_by_score(hsps, HSP_COUNT);
        size_t expected_count = 0;
        for (size_t i = 0; i < HSP_COUNT; i++)
            if (!sb_hsp_is_contained(&hsps[i], expected, expected_count, 0))
                expected[expected_count++] = hsps[i];
        ck_assert_uint_lt(expected_count, HSP_COUNT);
        ck_assert_uint_eq(sb_hsps_purge_contained(hsps, HSP_COUNT), expected_count);
        for (size_t i = 0; i < expected_count; i++)
            ck_assert(sb_hsp_contains_in_context(&hsps[i], &expected[i]) &&
                      hsps[i].score == expected[i].score);
    }
}
END_TEST

void sb_add_tests(TCase *tests) {
    tcase_add_test(tests, test_containment_requires_ranges_score_and_strand);
    tcase_add_test(tests, test_best_hsp_with_common_endpoint_is_kept);
    tcase_add_test(tests, test_indexed_purge_matches_all_pairs_reference);
}
