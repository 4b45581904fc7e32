/* Chooses the size of each group's next batch. Every batch has a fixed cost, so batches start
 * large. They shrink toward the end, in proportion to each group's measured speed, so that all
 * groups finish together. Sizes are in the cost units of queries.h. */
#pragma once

#include <stdint.h>

typedef struct {
    uint64_t fixed_cost; /* overhead of starting a batch */
    uint64_t max_cost;   /* at least 1 */
} sb_batch_sizes;

/* Returns the number of batches in which each of `group_count` equally fast groups searches
 * `group_cost`. */
uint64_t sb_schedule_estimate_batch_count(sb_batch_sizes sizes, int group_count,
                                          uint64_t group_cost);

typedef struct {
    uint64_t batch_cost;  /* of the current batch; 0 if idle */
    double start_time;    /* when that batch was dispatched */
    double fraction_done; /* of that batch, as last reported */
    double speed;         /* cost per second in the previous batch; 0 if unknown */
} sb_group_state;

typedef struct {
    int group_count;
    sb_group_state *groups;
    sb_batch_sizes sizes;
    uint64_t finished_cost; /* of all completed batches */
} sb_schedule;

void sb_schedule_init(sb_schedule *schedule, int group_count, sb_batch_sizes sizes);
void sb_schedule_release(sb_schedule *schedule);

/* Records that `group` has finished its current batch, if any, and starts one of size `cost`; 0
 * makes it idle. */
void sb_schedule_record_batch(sb_schedule *schedule, int group, uint64_t cost, double now);

/* Returns the next batch size for an idle group that searches `remaining_cost` alone. */
uint64_t sb_schedule_compute_static_batch_size(const sb_schedule *schedule,
                                               uint64_t remaining_cost);

/* Returns the next batch size for idle `group`, when `remaining_cost` is left for all groups.
 * Returns 0 if the busy groups finish earlier without it; it must then request no more batches. */
uint64_t sb_schedule_compute_dynamic_batch_size(const sb_schedule *schedule, int group,
                                                uint64_t remaining_cost, double now);

/* Includes the searched fractions of the current batches. */
double sb_schedule_get_completed_cost(const sb_schedule *schedule);
