#include "bench/kernels/microbenchmark.h"

#include "bench/kernels/peak_throughput.h"
#include "engine/base/memory.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

static double get_cpu_time(void) { return (double)clock() / CLOCKS_PER_SEC; }

/* Returns work units per second: the best of TRIAL_COUNT short trials, because other load on the
 * machine can only slow a trial down. */
static double measure_rate(sb_isa isa, sb_bench_function *function, void *state) {
    constexpr int TRIAL_COUNT = 5;
    double best = 0;
    for (int trial = 0; trial < TRIAL_COUNT; trial++) {
        double work = 0, start = get_cpu_time(), elapsed = 0;
        for (int call_count = 1; elapsed < 0.005; call_count *= 2) {
            for (int i = 0; i < call_count; i++) work += function(isa, state);
            elapsed = get_cpu_time() - start;
        }
        best = SB_MAX(best, work / elapsed);
    }
    return best;
}

static double run_additions(sb_isa isa, void *workspace) {
    return sb_peak_kernels_select(isa)->add_vectors(workspace);
}

static double read_memory(sb_isa isa, void *bytes) {
    return sb_peak_kernels_select(isa)->read_memory(bytes, bytes, SB_UNCACHED_SIZE);
}

static double get_memory_bandwidth(void) {
    static double measured;
    if (measured > 0) return measured;
    void *bytes = memset(sb_pages_alloc(SB_UNCACHED_SIZE), 1, SB_UNCACHED_SIZE);
    measured = measure_rate(sb_isa_get_fastest(), read_memory, bytes);
    sb_pages_free(bytes, SB_UNCACHED_SIZE);
    return measured;
}

static void print_utilization(sb_isa isa, sb_bench_cost cost, double speed) {
    uint8_t workspace[SB_PEAK_WORKSPACE_SIZE] = {};
    double peak_throughput = measure_rate(isa, run_additions, workspace),
           vector_fraction = speed * cost.operations / peak_throughput;
    double memory_fraction =
        cost.memory_bytes > 0 ? speed * cost.memory_bytes / get_memory_bandwidth() : 0;
    if (memory_fraction > vector_fraction)
        printf(" %5.1f%% of memory bandwidth, %.0f GB/s", 100 * memory_fraction,
               get_memory_bandwidth() / 1e9);
    else
        printf(" %5.1f%% of peak vector throughput, %.0f GB/s", 100 * vector_fraction,
               peak_throughput / 1e9);
}

void sb_bench_run_kernel(const char *label, sb_bench_cost cost, sb_bench_function *function,
                         void *state) {
    double reference_speed = measure_rate(SB_ISA_REFERENCE, function, state);
    for (sb_isa isa = SB_ISA_REFERENCE; isa < SB_ISA_COUNT; isa++) {
        if (!sb_isa_is_supported(isa)) continue;
        double speed =
            isa == SB_ISA_REFERENCE ? reference_speed : measure_rate(isa, function, state);
        printf("%-22s %-9s %10.2f M %s/s %*.1fx", label, sb_isa_get_name(isa), speed / 1e6,
               cost.unit, 14 - (int)strlen(cost.unit), speed / reference_speed);
        if (isa != SB_ISA_REFERENCE) print_utilization(isa, cost, speed);
        putchar('\n');
    }
}
