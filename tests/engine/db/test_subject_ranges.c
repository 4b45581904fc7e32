#include "engine/db/subject_ranges.h"
#include "tests/support/suite.h"

START_TEST(test_ranges_reach_min_cost_and_cover_volumes_in_order) {
    static const uint8_t offsets[] = {0, 0, 0, 1, 0, 0, 0, 11, 0, 0, 0, 15, 0, 0, 0, 18};
    sb_volume volumes[] = {{.sequence_count = 3, .sequence_offsets = offsets},
                           {.sequence_count = 0, .first_oid = 3, .sequence_offsets = offsets},
                           {.sequence_count = 2, .first_oid = 3, .sequence_offsets = offsets}};
    const sb_fragment fragment = {.data = volumes, .count = countof(volumes)};
    const size_t expected_costs[] = {10, 4 + 3 + 10, 4};
    sb_subject_range_list ranges =
        sb_partition_subjects(&fragment, 10, sb_get_stored_size, nullptr);
    ck_assert_uint_eq(ranges.count, countof(expected_costs));
    uint32_t oid = 0;
    for (size_t i = 0; i < countof(expected_costs); i++) {
        ck_assert_uint_eq(ranges.data[i].cost, expected_costs[i]);
        for (sb_subject_range range = ranges.data[i]; range.count;
             sb_subject_range_advance(&range), oid++) {
            ck_assert_uint_lt(range.first.index, range.first.volume->sequence_count);
            ck_assert_uint_eq(range.first.volume->first_oid + range.first.index, oid);
        }
    }
    ck_assert_uint_eq(oid, 5);
    free(ranges.data);
}
END_TEST

START_TEST(test_chunks_overlap_and_skip_empty_and_unselected_subjects) {
    /* Proteins of 10, 0, 3 and 4 residues, each followed by a separator byte. */
    static const uint8_t offsets[] = {0, 0,  0, 1, 0, 0,  0, 12, 0, 0,
                                      0, 13, 0, 0, 0, 17, 0, 0,  0, 22};
    static const uint8_t empty_selection[] = {0};
    sb_volume volumes[] = {
        {.protein = true, .sequence_count = 0, .sequence_offsets = offsets},
        {.protein = true, .sequence_count = 2, .sequence_offsets = offsets},
        {.protein = true,
         .sequence_count = 1,
         .sequence_offsets = offsets + 8,
         .selection = empty_selection},
        {.protein = true, .sequence_count = 1, .sequence_offsets = offsets + 12}};
    const struct {
        uint32_t volume, start, length;
    } expected[] = {{1, 0, 4}, {1, 3, 4}, {1, 6, 4}, {3, 0, 4}};
    const sb_fragment fragment = {.data = volumes, .count = countof(volumes)};
    sb_chunk_iterator iterator = {sb_get_all_subjects(&fragment), .max_length = 4, .overlap = 1};
    sb_subject_chunk chunk;
    for (size_t i = 0; i < countof(expected); i++) {
        ck_assert(sb_chunk_iterator_read_next(&iterator, &chunk));
        ck_assert_ptr_eq(chunk.subject.volume, &volumes[expected[i].volume]);
        ck_assert_uint_eq(chunk.start, expected[i].start);
        ck_assert_uint_eq(chunk.length, expected[i].length);
    }
    ck_assert(!sb_chunk_iterator_read_next(&iterator, &chunk));
}
END_TEST

void sb_add_tests(TCase *tests) {
    tcase_add_test(tests, test_chunks_overlap_and_skip_empty_and_unselected_subjects);
    tcase_add_test(tests, test_ranges_reach_min_cost_and_cover_volumes_in_order);
}
