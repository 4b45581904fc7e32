#include "engine/base/memory.h"
#include "engine/run/schedule.h"
#include "tests/support/suite.h"

#include <math.h>

constexpr int MAX_GROUPS = 64;
constexpr int FIXED_COST = 30000;
constexpr int MAX_BATCH_COST = 2000000;
static const sb_batch_sizes SIZES = {FIXED_COST, MAX_BATCH_COST};

typedef struct {
    double time; /* in units of the time that a fast group takes for one letter */
    int batch_count;
} simulation_result;

/* Simulates a run in which `slow_group` (-1 for none) is three times slower than the others. */
static simulation_result simulate_run(int group_count, int slow_group, uint64_t remaining_cost) {
    sb_schedule schedule;
    sb_schedule_init(&schedule, group_count, SIZES);
    double idle_times[MAX_GROUPS] = {};
    simulation_result result = {};
    while (remaining_cost) {
        int group = 0;
        for (int i = 1; i < group_count; i++)
            if (idle_times[i] < idle_times[group]) group = i;
        sb_schedule_record_batch(&schedule, group, 0, idle_times[group]);
        uint64_t batch_cost = sb_schedule_compute_dynamic_batch_size(
            &schedule, group, remaining_cost, idle_times[group]);
        ck_assert(batch_cost <= MAX_BATCH_COST && idle_times[group] < INFINITY);
        if (!batch_cost) {
            idle_times[group] = INFINITY;
            continue;
        }
        result.batch_count++;
        batch_cost = SB_MIN(batch_cost, remaining_cost);
        sb_schedule_record_batch(&schedule, group, batch_cost, idle_times[group]);
        remaining_cost -= batch_cost;
        idle_times[group] += (double)(batch_cost + FIXED_COST) * (group == slow_group ? 3 : 1);
        result.time = SB_MAX(result.time, idle_times[group]);
    }
    sb_schedule_release(&schedule);
    return result;
}

START_TEST(test_single_group_uses_minimum_batch_count) {
    ck_assert_int_eq(simulate_run(1, -1, MAX_BATCH_COST).batch_count, 1);
    ck_assert_int_eq(simulate_run(1, -1, 3 * MAX_BATCH_COST + 1).batch_count, 4);
}
END_TEST

START_TEST(test_small_workload_is_one_batch_per_group) {
    simulation_result result = simulate_run(8, -1, 80000);
    ck_assert_int_eq(result.batch_count, 8);
    ck_assert_double_le(result.time, 10002 + FIXED_COST);
}
END_TEST

START_TEST(test_groups_finish_together) {
    int group_count = 2 << _i;
    for (uint64_t group_cost = 2000000; group_cost < 50000000; group_cost = group_cost * 3 / 2) {
        uint64_t total_cost = group_cost * (uint64_t)group_count;
        ck_assert_double_le(simulate_run(group_count, -1, total_cost).time,
                            1.1 * (double)group_cost);
        double ideal_time = (double)total_cost / (group_count - 2.0 / 3);
        ck_assert_double_le(simulate_run(group_count, 0, total_cost).time, 1.1 * ideal_time);
        ck_assert_double_le(simulate_run(group_count, group_count - 1, total_cost).time,
                            1.1 * ideal_time);
    }
}
END_TEST

START_TEST(test_equal_groups_match_estimated_batch_count_and_time) {
    int group_count = 1 << _i;
    for (uint64_t group_cost = 100000; group_cost < 50000000; group_cost = group_cost * 3 / 2) {
        simulation_result result =
            simulate_run(group_count, -1, group_cost * (uint64_t)group_count);
        uint64_t expected_batch_count =
            sb_schedule_estimate_batch_count(SIZES, group_count, group_cost);
        ck_assert_int_eq(result.batch_count, (int)expected_batch_count * group_count);
        ck_assert_double_eq_tol(result.time,
                                (double)(group_cost + expected_batch_count * FIXED_COST), 100);
    }
}
END_TEST

void sb_add_tests(TCase *tests) {
    tcase_add_loop_test(tests, test_equal_groups_match_estimated_batch_count_and_time, 0, 7);
    tcase_add_test(tests, test_single_group_uses_minimum_batch_count);
    tcase_add_test(tests, test_small_workload_is_one_batch_per_group);
    tcase_add_loop_test(tests, test_groups_finish_together, 0, 6);
}
