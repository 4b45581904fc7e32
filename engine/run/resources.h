/* The resources of this process that a run may use: threads, memory, instruction set and log. */
#pragma once

#include "engine/base/log.h"
#include "engine/db/database.h"
#include "engine/run/memory_budget.h"
#include "engine/run/options.h"
#include "kernels/simd/isa.h"

#include <signal.h>
#include <stdio.h>

/* The state that a run shares with signal handlers. */
typedef struct {
    volatile sig_atomic_t stop_requested; /* makes the run stop in a resumable state */
    const sb_database *volatile database; /* set while the run may read mapped files */
} sb_signal_state;

/* Fails if the files of the mapped database, if any, have changed. Checks the status of every
 * file. */
static inline sb_status sb_check_mapped_database(const sb_signal_state *signal_state,
                                                 sb_error *err) {
    return signal_state->database ? sb_database_check_unchanged(signal_state->database, err)
                                  : SB_OK;
}

typedef struct {
    int thread_count;
    sb_memory_budget memory;
    sb_isa isa;
    FILE *log;               /* for warnings and progress; may be nullptr */
    bool verbose_warnings;   /* also print warnings that BLAST+ does not */
    bool under_mpi_launcher; /* the launcher forwards the log */
    sb_signal_state *signal_state;
} sb_resources;

/* Returns -max_memory in bytes, or a default that lets `process_count` processes fit in the memory
 * of the host and the cgroup. */
size_t sb_compute_memory_limit(const sb_search_options *options, int thread_count,
                               int process_count);

/* Returns cpu_count, or less if process_count processes with that many threads each would exceed
 * the cgroup's CPU quota. The result is at least 1. */
int sb_limit_thread_count(int cpu_count, int process_count);

/* Returns whether the log is a terminal, and is not forwarded by an MPI launcher. */
bool sb_is_log_terminal(const sb_resources *resources);

/* Returns whether the resident size is high enough that mapped file pages should be released. */
bool sb_is_near_memory_limit(const sb_memory_budget *memory);

/* Returns the peak resident size in bytes, or 0 if it is unknown. */
uint64_t sb_get_peak_memory(void);
