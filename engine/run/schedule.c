#include "engine/run/schedule.h"

#include "engine/base/memory.h"

#include <math.h>

/* Work of up to this many times the fixed cost is not split into a second batch. */
constexpr int SINGLE_BATCH_FACTOR = 12;

/* Returns the part of `group_cost` to dispatch now: 1/3 in the first batch, so that a group that is
 * three times slower still finishes on time; then 2/3, so that the estimate can still be
 * corrected. */
static uint64_t compute_batch_cost(sb_batch_sizes sizes, uint64_t group_cost, bool is_first) {
    uint64_t single_batch_limit = SINGLE_BATCH_FACTOR * sizes.fixed_cost,
             batch_cost = group_cost / 3 * (is_first ? 1 : 2) + 1;
    return SB_MIN(group_cost <= single_batch_limit ? group_cost
                                                   : SB_MAX(batch_cost, single_batch_limit / 3),
                  sizes.max_cost);
}

static uint64_t compute_min_batch_count(sb_batch_sizes sizes, uint64_t cost) {
    return (cost + sizes.max_cost - 1) / sizes.max_cost;
}

uint64_t sb_schedule_estimate_batch_count(sb_batch_sizes sizes, int group_count,
                                          uint64_t group_cost) {
    if (group_count == 1) return compute_min_batch_count(sizes, group_cost);
    uint64_t batch_count = SB_MAX(group_cost / sizes.max_cost, 3) - 3; /* known to be full */
    for (group_cost -= batch_count * sizes.max_cost; group_cost; batch_count++)
        group_cost -= compute_batch_cost(sizes, group_cost, batch_count == 0);
    return batch_count;
}

void sb_schedule_init(sb_schedule *schedule, int group_count, sb_batch_sizes sizes) {
    *schedule = (sb_schedule){.group_count = group_count,
                              .groups = SB_NEW(sb_group_state, (size_t)group_count),
                              .sizes = sizes};
}

void sb_schedule_release(sb_schedule *schedule) { free(schedule->groups); }

static double get_current_cost(const sb_schedule *schedule, const sb_group_state *group) {
    return group->batch_cost ? (double)(group->batch_cost + schedule->sizes.fixed_cost) : 0;
}

static double get_elapsed_time(const sb_group_state *group, double now) {
    return fmax(now - group->start_time, 1e-6);
}

void sb_schedule_record_batch(sb_schedule *schedule, int group, uint64_t cost, double now) {
    sb_group_state *state = &schedule->groups[group];
    double speed = state->batch_cost
                       ? get_current_cost(schedule, state) / get_elapsed_time(state, now)
                       : state->speed;
    schedule->finished_cost += state->batch_cost;
    *state = (sb_group_state){.batch_cost = cost, .start_time = now, .speed = speed};
}

uint64_t sb_schedule_compute_static_batch_size(const sb_schedule *schedule,
                                               uint64_t remaining_cost) {
    uint64_t batch_count = compute_min_batch_count(schedule->sizes, remaining_cost);
    return batch_count ? (remaining_cost + batch_count - 1) / batch_count : 1;
}

static double compute_equal_cost(const sb_schedule *schedule, uint64_t remaining_cost) {
    for (int i = 0; i < schedule->group_count; i++)
        remaining_cost += schedule->groups[i].batch_cost;
    return (double)remaining_cost / schedule->group_count;
}

/* In the next t seconds, a group can search speed * t - pending_cost more letters. */
typedef struct {
    double speed, pending_cost; /* pending: the rest of its batch, plus the next one's fixed cost */
} completion_estimate;

static completion_estimate estimate_completion(const sb_schedule *schedule,
                                               const sb_group_state *group, double default_speed,
                                               double now) {
    double cost = get_current_cost(schedule, group), elapsed_time = get_elapsed_time(group, now);
    double expected_time = cost / (group->speed > 0 ? group->speed : default_speed);
    /* A group that is overdue by t seconds is assumed to need another t seconds. */
    double speed = cost / fmax(expected_time, 2 * elapsed_time - expected_time);
    return (completion_estimate){speed,
                                 cost - speed * elapsed_time + (double)schedule->sizes.fixed_cost};
}

/* Returns the cost that `group` must search for all busy groups to finish at the same time. Groups
 * that cannot start another batch before that time are excluded, which makes it earlier, so the
 * loop iterates to a fixed point. */
static double compute_balanced_cost(const sb_schedule *schedule, int group, uint64_t remaining_cost,
                                    double now) {
    double group_speed = schedule->groups[group].speed,
           fixed_cost = (double)schedule->sizes.fixed_cost;
    for (double seconds = INFINITY;;) {
        double total_cost = (double)remaining_cost + fixed_cost, total_speed = group_speed;
        for (int i = 0; i < schedule->group_count; i++) {
            if (!schedule->groups[i].batch_cost) continue;
            completion_estimate estimate =
                estimate_completion(schedule, &schedule->groups[i], group_speed, now);
            if (estimate.speed * seconds < estimate.pending_cost) continue;
            total_cost += estimate.pending_cost;
            total_speed += estimate.speed;
        }
        if (total_cost / total_speed >= seconds) return group_speed * seconds - fixed_cost;
        seconds = total_cost / total_speed;
    }
}

uint64_t sb_schedule_compute_dynamic_batch_size(const sb_schedule *schedule, int group,
                                                uint64_t remaining_cost, double now) {
    if (schedule->group_count == 1)
        return sb_schedule_compute_static_batch_size(schedule, remaining_cost);
    bool is_first = schedule->groups[group].speed == 0;
    double group_cost = is_first ? compute_equal_cost(schedule, remaining_cost)
                                 : compute_balanced_cost(schedule, group, remaining_cost, now);
    if (group_cost <= 0) return 0;
    /* Avoid tiny batches, each of which would pay the fixed cost. */
    uint64_t cost = SB_MAX((uint64_t)group_cost + 1, is_first ? 0 : schedule->sizes.fixed_cost / 4);
    return compute_batch_cost(schedule->sizes, cost, is_first);
}

double sb_schedule_get_completed_cost(const sb_schedule *schedule) {
    double completed_cost = (double)schedule->finished_cost;
    for (int i = 0; i < schedule->group_count; i++)
        completed_cost +=
            schedule->groups[i].fraction_done * (double)schedule->groups[i].batch_cost;
    return completed_cost;
}
