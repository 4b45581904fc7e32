/* Loops that measure the machine's peak vector throughput and memory bandwidth. */
#pragma once

#include "kernels/simd/isa.h"

#include <stddef.h>
#include <stdint.h>

constexpr int SB_PEAK_WORKSPACE_SIZE = 1024;

/* Each function stores its result in workspace, so that it is not optimized away, and returns the
 * number of bytes processed. */
typedef struct {
    double (*add_vectors)(uint8_t *workspace);
    double (*read_memory)(uint8_t *workspace, const uint8_t *bytes, size_t count);
} sb_peak_kernels;

#define sb_peak_kernels_reference sb_peak_kernels_portable /* no result to verify */
SB_KERNEL_FAMILY(sb_peak_kernels)
