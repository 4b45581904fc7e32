/* The context of a long parallel computation: thread count, ranks, progress and cancellation. */
#pragma once

#include "engine/base/subgroup.h"

#include <stdatomic.h>
#include <stddef.h>

/* Receives the completed fraction of the work, from 0 to 1. Returning false cancels the rest. */
typedef bool sb_progress_callback(void *state, double fraction_done);

typedef struct {
    int thread_count;
    sb_progress_callback *report_progress; /* optional; only OpenMP thread 0 calls it */
    void *progress_state;
    double phase_start, phase_end; /* the current phase, as fractions of the total work */
    atomic_bool is_cancelled;
    sb_subgroup subgroup;
} sb_parallel_context;

/* Reports progress as `task_index` of the phase's `task_count` tasks, and returns false once the
 * work is cancelled. Any thread may call it. */
bool sb_parallel_should_continue(sb_parallel_context *parallel, size_t task_index,
                                 size_t task_count);

/* Collective on the subgroup. If any rank is cancelled, cancels every rank and returns false. */
bool sb_parallel_should_all_continue(sb_parallel_context *parallel);

/* Starts the next phase, which ends when the fraction `phase_end` of the total work is complete. */
static inline void sb_parallel_begin_phase(sb_parallel_context *parallel, double phase_end) {
    parallel->phase_start = parallel->phase_end;
    parallel->phase_end = phase_end;
}
