#include "engine/run/layout.h"
#include "tests/support/suite.h"

#include <math.h>

static const sb_database_info LARGE = {.stored_letter_count = 900000000, .max_length = 30000};
static const sb_database_info SMALL = {.stored_letter_count = 100000, .max_length = 3000};
static const sb_database_info GENOME = {.stored_letter_count = 300000000, .max_length = 250000000};
static const sb_program BLASTX = {"blastx", SB_SEQUENCE_TRANSLATED, .subject = SB_SEQUENCE_PROTEIN};
static const sb_program BLASTN = {"blastn", SB_SEQUENCE_NUCLEOTIDE,
                                  .subject = SB_SEQUENCE_NUCLEOTIDE};
static const sb_search_costs COSTS = {4.5e-13, 9e-6, 1.3e-8, 200e6};
static const sb_query_totals MANY_QUERIES = {
    .count = 1000000, .cost = 450000000, .max_length = 900};

static sb_layout choose_layout(const sb_search_options *options, int rank_count,
                               const sb_database_info *database, sb_query_totals queries) {
    return sb_layout_choose(options, rank_count,
                            &(sb_workload){database, queries, COSTS, 800000, .thread_count = 1});
}

START_TEST(test_layout_uses_at_least_90_percent_of_ranks) {
    sb_search_options options = {.scoring.program = &BLASTX,
                                 .run.master = _i ? SB_MASTER_DEDICATED : SB_MASTER_SHARED};
    for (int rank_count = 1 + _i; rank_count < 2100; rank_count++) {
        sb_layout layout = choose_layout(&options, rank_count, &LARGE, MANY_QUERIES);
        int used_ranks = layout.group_count * sb_layout_get_group_size(layout);
        ck_assert(layout.fragment_count > 0 && used_ranks <= rank_count &&
                  used_ranks >= 0.9 * rank_count);
        ck_assert_int_eq(sb_layout_get_fragment_index(layout, used_ranks - 1),
                         layout.fragment_count - 1);
        ck_assert_int_eq(sb_layout_get_fragment_index(layout, 0), _i ? -1 : 0);
        ck_assert_int_eq(sb_layout_get_group_index(layout, used_ranks), -1);
    }
}
END_TEST

START_TEST(test_layout_depends_on_workload) {
    sb_search_options options = {.scoring.program = &BLASTX};
    sb_query_totals one_query = {.count = 1, .cost = 400, .max_length = 399};
    ck_assert_int_eq(choose_layout(&options, 13, &LARGE, one_query).fragment_count, 13);
    ck_assert_int_eq(choose_layout(&options, 13, &SMALL, MANY_QUERIES).group_count, 13);
    ck_assert_int_eq(choose_layout(&options, 2, &GENOME, MANY_QUERIES).group_count, 2);
    options.run.groups = 4;
    ck_assert_int_eq(choose_layout(&options, 12, &LARGE, one_query).fragment_count, 3);
}
END_TEST

START_TEST(test_fragment_count_depends_on_block_size_and_load_time) {
    sb_search_options options = {.scoring.program = &BLASTX};
    sb_database_info database = LARGE;
    database.byte_count = 1200000000;
    ck_assert_int_eq(choose_layout(&options, 2000, &database, MANY_QUERIES).fragment_count, 5);
    sb_workload scan = {&database,
                        {441, 300000, .max_length = 5000},
                        {3e-16, 1e-7, 0, INFINITY},
                        800000,
                        .thread_count = 1};
    ck_assert_int_eq(sb_layout_choose(&options, 16, &scan).fragment_count, 16);
    database.byte_count = 0;
    ck_assert_int_eq(sb_layout_choose(&options, 16, &scan).fragment_count, 1);
}
END_TEST

START_TEST(test_large_output_is_written_by_a_small_group) {
    const sb_search_options options = {.scoring.program = &BLASTX};
    const sb_database_info database = {
        .stored_letter_count = 300'000'000'000, .byte_count = 480'000'000'000, .max_length = 30000};
    sb_workload workload = {&database, MANY_QUERIES, COSTS, 800000, .thread_count = 16};
    const int group_count = sb_layout_choose(&options, 2048, &workload).group_count;
    workload.max_subjects_per_query = 5000;
    ck_assert_int_gt(sb_layout_choose(&options, 2048, &workload).group_count, group_count);
}
END_TEST

START_TEST(test_long_sequence_is_assigned_to_subgroup) {
    sb_search_options options = {.scoring.program = &BLASTN, .run.master = SB_MASTER_DEDICATED};
    sb_query_totals gene = {.count = 1, .cost = 400, .max_length = 399};
    sb_query_totals chromosome = {.count = 1, .cost = 100000001, .max_length = 100000000};
    sb_database_info genomes = {.stored_letter_count = 100000000, .max_length = 5000000};
    ck_assert_int_eq(choose_layout(&options, 7, &LARGE, gene).subgroup_size, 1);
    ck_assert_int_eq(choose_layout(&options, 7, &GENOME, gene).subgroup_size, 6);
    ck_assert_int_eq(choose_layout(&options, 7, &SMALL, chromosome).subgroup_size, 6);
    sb_layout layout = choose_layout(&options, 7, &genomes, gene);
    for (int rank = 0; rank < 7; rank++) {
        ck_assert_int_eq(sb_layout_get_fragment_index(layout, rank), (rank + 2) / 3 - 1);
        ck_assert_int_eq(sb_layout_get_subgroup(layout, rank).end,
                         rank ? 1 + (rank + 2) / 3 * 3 : 0);
    }
}
END_TEST

START_TEST(test_every_partition_is_in_one_fragment) {
    const uint64_t sizes[] = {0, 30000000, 900000000, 1ULL << 40};
    const int fragment_counts[] = {1, 2, 7, 127, 511, 5000};
    for (size_t k = 0; k < countof(fragment_counts); k++) {
        uint8_t *use_counts = SB_NEW(uint8_t, SB_PARTITION_COUNT);
        for (int fragment = 0; fragment < fragment_counts[k]; fragment++) {
            sb_partition_ranges ranges =
                sb_compute_partition_ranges(sizes[_i], fragment, fragment_counts[k]);
            double partition_count = 0;
            for (size_t i = 0; i < ranges.count; i++)
                for (uint32_t partition = ranges.data[i].first; partition < ranges.data[i].end;
                     partition++, partition_count++)
                    use_counts[partition]++;
            ck_assert_double_eq_tol(partition_count,
                                    (double)SB_PARTITION_COUNT / fragment_counts[k], 1);
            free(ranges.data);
        }
        ck_assert(use_counts[0] == 1 &&
                  !memcmp(use_counts, use_counts + 1, SB_PARTITION_COUNT - 1));
        free(use_counts);
    }
}
END_TEST

void sb_add_tests(TCase *tests) {
    tcase_add_loop_test(tests, test_layout_uses_at_least_90_percent_of_ranks, 0, 2);
    tcase_add_test(tests, test_layout_depends_on_workload);
    tcase_add_test(tests, test_fragment_count_depends_on_block_size_and_load_time);
    tcase_add_test(tests, test_large_output_is_written_by_a_small_group);
    tcase_add_test(tests, test_long_sequence_is_assigned_to_subgroup);
    tcase_add_loop_test(tests, test_every_partition_is_in_one_fragment, 0, 4);
}
