#include "engine/cli/local_resources.h"

#include "engine/cli/signals.h"

#include <malloc.h>
#include <omp.h>

void sb_configure_heap(size_t memory_limit) {
    constexpr int LOW_MEMORY_LIMIT = 1 << 30;
    constexpr int MMAP_THRESHOLD_BYTES = 1 << 20;
    if (memory_limit < LOW_MEMORY_LIMIT) mallopt(M_MMAP_THRESHOLD, MMAP_THRESHOLD_BYTES);
}

static int choose_thread_count(const sb_invocation *invocation) {
    if (invocation->search.run.num_threads) return invocation->search.run.num_threads;
    if (invocation->is_blast_alias) return 1;
    int thread_count = SB_MIN(omp_get_max_threads(), SB_MAX_THREADS);
    const char *requested = getenv("OMP_NUM_THREADS");
    return requested && *requested ? thread_count : sb_limit_thread_count(thread_count, 1);
}

sb_status sb_init_local_resources(const sb_invocation *invocation, sb_resources *resources,
                                  sb_error *err) {
    *resources = (sb_resources){.thread_count = choose_thread_count(invocation),
                                .log = stderr,
                                .verbose_warnings = !invocation->is_blast_alias,
                                .signal_state = sb_signals_install_stop_handler()};
    resources->memory = sb_compute_memory_budget(
        sb_compute_memory_limit(&invocation->search, resources->thread_count, 1), false);
    sb_configure_heap(resources->memory.limit);
    sb_signals_install_fault_handlers(0);
    return sb_options_select_isa(&resources->isa, err);
}
