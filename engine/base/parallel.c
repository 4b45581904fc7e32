#include "engine/base/parallel.h"

#include <omp.h>

bool sb_parallel_should_continue(sb_parallel_context *parallel, size_t task_index,
                                 size_t task_count) {
    if (parallel->report_progress && omp_get_thread_num() == 0) {
        double fraction_done =
            parallel->phase_start +
            (parallel->phase_end - parallel->phase_start) * (double)task_index / (double)task_count;
        if (!parallel->report_progress(parallel->progress_state, fraction_done))
            atomic_store(&parallel->is_cancelled, true);
    }
    return !atomic_load(&parallel->is_cancelled);
}

bool sb_parallel_should_all_continue(sb_parallel_context *parallel) {
    const bool should_continue =
        sb_subgroup_allreduce_min(&parallel->subgroup, !atomic_load(&parallel->is_cancelled));
    atomic_store(&parallel->is_cancelled, !should_continue);
    return should_continue;
}
