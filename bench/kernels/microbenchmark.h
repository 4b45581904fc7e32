/* Times one kernel in every variant that this CPU supports, and compares each with the machine's
 * peak vector throughput and memory bandwidth, which are measured in the same way. */
#pragma once

#include "kernels/simd/isa.h"

#include <stddef.h>

constexpr int SB_UNCACHED_SIZE = 1 << 27; /* bytes; larger than the CPU caches */

/* The minimum cost of one unit of work, with all lanes used and no overhead. An operation on a
 * 16-bit lane counts as 2 and on a double as 8; loads and stores are not counted. */
typedef struct {
    const char *unit;
    double operations;   /* on one byte lane */
    double memory_bytes; /* bytes to or from main memory */
} sb_bench_cost;

/* Returns the cost of one DP cell with affine gaps: four additions, five maxima and
 * extra_operations. */
static inline sb_bench_cost sb_bench_get_affine_cell_cost(int lane_bytes, int extra_operations) {
    return (sb_bench_cost){"cells", lane_bytes * (9 + extra_operations), 0};
}

/* Runs the kernel once, and returns the number of work units processed. */
typedef double sb_bench_function(sb_isa isa, void *state);

/* Prints one row per variant: units per second, the speedup over the scalar reference, and the
 * percentage reached of the tighter hardware limit. */
void sb_bench_run_kernel(const char *label, sb_bench_cost cost, sb_bench_function *function,
                         void *state);
