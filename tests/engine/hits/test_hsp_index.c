/* Compares the searches of the HSP index with a linear scan. */
#include "engine/hits/hsp_index.h"
#include "tests/support/random.h"
#include "tests/support/suite.h"

constexpr uint32_t HSP_COUNT = 300;

/* Returns a rectangle of any level, at the low or the high end of the coordinate range. */
static sb_rectangle generate_rectangle(sb_random *random, int axis_count, bool is_high) {
    sb_rectangle bounds = {};
    const uint32_t max_size = 8U << sb_random_draw_below(random, 11);
    for (int axis = 0; axis < axis_count; axis++) {
        const int32_t min = (int32_t)sb_random_draw_below(random, 5000),
                      max = min + (int32_t)sb_random_draw_below(random, max_size);
        bounds.min[axis] = is_high ? INT32_MAX - max : min;
        bounds.max[axis] = is_high ? INT32_MAX - min : max;
    }
    return bounds;
}

static bool intersect_by_reference(sb_hsp_area a, sb_hsp_area b) {
    for (int axis = 0; axis < 2; axis++)
        if (a.bounds.max[axis] < b.bounds.min[axis] || b.bounds.max[axis] < a.bounds.min[axis])
            return false;
    return a.layer == b.layer;
}

START_TEST(test_search_matches_linear_scan) {
    const bool has_layers = _i & 1, is_high = _i & 2;
    sb_random random = {(uint64_t)_i};
    sb_hsp_area areas[HSP_COUNT];
    bool is_obsolete[HSP_COUNT] = {};
    sb_hsp_index index = {};
    for (uint32_t i = 0; i < HSP_COUNT; i++) {
        areas[i].layer = has_layers ? (uint64_t)sb_random_draw_below(&random, 3) << 34 | i % 2 : 0;
        areas[i].bounds = generate_rectangle(&random, has_layers ? 1 : 2, is_high);
        bool is_found[HSP_COUNT] = {};
        sb_hsp_search search = sb_hsp_index_search(&index, areas[i]);
        while (sb_hsp_search_next(&search)) {
            is_found[search.id] = true;
            if (is_obsolete[search.id]) sb_hsp_search_discard(&search);
        }
        for (uint32_t j = 0; j < HSP_COUNT; j++) {
            const bool expected = j < i && intersect_by_reference(areas[i], areas[j]);
            if (is_found[j] != expected && (is_found[j] || !is_obsolete[j]))
                ck_abort_msg("search %u, id %u: found %d, expected %d", i, j, is_found[j],
                             expected);
        }
        if (i == HSP_COUNT / 2 && !is_high) /* the top level */
            areas[i].bounds.max[0] = INT32_MAX;
        sb_hsp_index_insert(&index, areas[i], i);
        if (i % 3 == 0) is_obsolete[sb_random_draw_below(&random, i + 1)] = true;
    }
    sb_hsp_index_release(&index);
}
END_TEST

START_TEST(test_array_search_finds_each_intersecting_hsp_in_range) {
    sb_random random = {(uint64_t)_i};
    sb_hsp hsps[HSP_COUNT];
    sb_hsp_area areas[HSP_COUNT] = {};
    sb_hsp_index index = {};
    for (uint32_t end = 0; end < HSP_COUNT; end++) {
        const sb_rectangle bounds = areas[end].bounds = generate_rectangle(&random, 2, _i & 1);
        hsps[end] = (sb_hsp){.query_start = bounds.min[0],
                             .query_end = bounds.max[0],
                             .subject_start = bounds.min[1],
                             .subject_end = bounds.max[1]};
        const uint32_t first = sb_random_draw_below(&random, end + 1);
        bool is_found[HSP_COUNT] = {};
        sb_hsp_search search = sb_hsp_index_search_array(&index, hsps, first, end, areas[end]);
        while (sb_hsp_search_next(&search)) is_found[search.id] = true;
        for (uint32_t i = 0; i < HSP_COUNT; i++)
            if (i < first || i >= end
                    ? is_found[i]
                    : !is_found[i] && intersect_by_reference(areas[i], areas[end]))
                ck_abort_msg("search of [%u, %u), HSP %u: found %d", first, end, i, is_found[i]);
    }
    sb_hsp_index_release(&index);
}
END_TEST

START_TEST(test_discarded_entries_are_reused) {
    const sb_hsp_area area = sb_make_interval_area(0, 10, 20);
    sb_hsp_index index = {};
    for (uint32_t id = 0; id < HSP_COUNT; id++) {
        sb_hsp_search search = sb_hsp_index_search(&index, area);
        while (sb_hsp_search_next(&search)) sb_hsp_search_discard(&search);
        sb_hsp_index_insert(&index, area, id);
    }
    ck_assert_uint_eq(index.entries.count, 2);
    sb_hsp_index_release(&index);
}
END_TEST

void sb_add_tests(TCase *tests) {
    tcase_add_loop_test(tests, test_search_matches_linear_scan, 0, 8);
    tcase_add_loop_test(tests, test_array_search_finds_each_intersecting_hsp_in_range, 0, 4);
    tcase_add_test(tests, test_discarded_entries_are_reused);
}
