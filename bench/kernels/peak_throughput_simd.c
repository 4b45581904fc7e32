#include "bench/kernels/peak_throughput.h"
#include "kernels/simd/vec.h"

/* CHAIN_COUNT dependency chains hide the latency of an addition and fit in 16 registers. */
constexpr int CHAIN_COUNT = 14;
constexpr int ITERATION_COUNT = 10000;

typedef uint8_t unsigned_bytes __attribute__((vector_size(VEC_BYTES)));

/* Each sum adds the adjacent one, so that the compiler cannot fold the iterations. */
static double add_vectors(uint8_t *workspace) {
    unsigned_bytes sums[CHAIN_COUNT];
    SB_UNROLL for (int i = 0; i < CHAIN_COUNT; i++) sums[i] =
        (unsigned_bytes)v_load(workspace + i * VEC_BYTES);
    for (int iteration = 0; iteration < ITERATION_COUNT; iteration++) {
        SB_UNROLL for (int i = 0; i < CHAIN_COUNT; i++) sums[i] += sums[(i + 1) % CHAIN_COUNT];
    }
    SB_UNROLL for (int i = 0; i < CHAIN_COUNT; i++)
        v_store(workspace + i * VEC_BYTES, (vec)sums[i]);
    return (double)ITERATION_COUNT * CHAIN_COUNT * sizeof(vec);
}

static double read_memory(uint8_t *workspace, const uint8_t *bytes, size_t count) {
    constexpr int STEP = 256;
    constexpr int PREFETCH_DISTANCE = 4096;
    vec sum = v_zero();
    for (size_t offset = 0; offset + STEP <= count; offset += STEP) {
        SB_UNROLL for (size_t i = 0; i < STEP; i += 64)
            __builtin_prefetch(bytes + offset + i + PREFETCH_DISTANCE);
        SB_UNROLL for (size_t i = 0; i < STEP; i += VEC_BYTES) {
            sum = v_xor(sum, v_load(bytes + offset + i));
        }
    }
    v_store(workspace, sum);
    return (double)count;
}

const sb_peak_kernels SB_VARIANT(sb_peak_kernels) = {add_vectors, read_memory};
