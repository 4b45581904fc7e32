/* One rank's phase timers and counters, for -report. Trivially copyable. */
#pragma once

#include "engine/base/clock.h"

#include <stdint.h>

typedef enum {
    SB_PHASE_START,   /* opening the database, and the first pass over the queries */
    SB_PHASE_LOAD,    /* loading the fragment */
    SB_PHASE_WAIT,    /* for a batch, or for the other groups to finish */
    SB_PHASE_PREPARE, /* translating and masking queries */
    SB_PHASE_SCORE,
    SB_PHASE_MERGE, /* includes waiting for the group's slowest rank */
    SB_PHASE_ALIGN,
    SB_PHASE_FORMAT,
    SB_PHASE_WRITE,
    SB_PHASE_COUNT
} sb_phase;

typedef enum {
    SB_BYTES_FROM_SOURCE,
    SB_BYTES_BROADCAST_SENT,
    SB_BYTES_BROADCAST_RECEIVED,
    SB_BYTES_MERGE_SENT,
    SB_BYTES_MERGE_RECEIVED,
    SB_BYTES_FORMATTED,
    SB_BYTES_PEAK_MEMORY,
    SB_COUNTER_BATCHES,
    SB_COUNTER_QUERY_LETTERS,
    SB_COUNTER_SCORED_PAIRS,
    SB_COUNTER_FINAL_PAIRS,
    SB_COUNTER_COUNT
} sb_counter;

typedef struct {
    double seconds[SB_PHASE_COUNT];
    uint64_t counters[SB_COUNTER_COUNT];
    double phase_start_time;
} sb_run_statistics;

static inline sb_run_statistics sb_run_statistics_create(void) {
    return (sb_run_statistics){.phase_start_time = sb_get_monotonic_time()};
}

/* Adds the time since the previous call to `phase`. */
static inline void sb_record_phase_time(sb_run_statistics *statistics, sb_phase phase) {
    double now = sb_get_monotonic_time();
    statistics->seconds[phase] += now - statistics->phase_start_time;
    statistics->phase_start_time = now;
}
