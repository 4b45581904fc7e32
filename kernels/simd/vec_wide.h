/* Vectors of signed 16-bit and 32-bit lanes. */
#pragma once

#include "kernels/simd/vec.h"

constexpr int V16_LANES = VEC_BYTES / 2;
constexpr int V32_LANES = VEC_BYTES / 4;

typedef int16_t vec16 __attribute__((vector_size(VEC_BYTES)));
typedef int32_t vec32 __attribute__((vector_size(VEC_BYTES)));

/* V32_MAP_LANES(f, x) expands to f(lane, x) for each lane, separated by commas. */
#define V32_MAP_4_LANES(f, lane, x) f(lane, x), f((lane) + 1, x), f((lane) + 2, x), f((lane) + 3, x)
#if SB_VECTOR_BITS == 512
#define V32_MAP_LANES(f, x)                                                                        \
    V32_MAP_4_LANES(f, 0, x), V32_MAP_4_LANES(f, 4, x), V32_MAP_4_LANES(f, 8, x),                  \
        V32_MAP_4_LANES(f, 12, x)
#elif SB_VECTOR_BITS == 256
#define V32_MAP_LANES(f, x) V32_MAP_4_LANES(f, 0, x), V32_MAP_4_LANES(f, 4, x)
#else
#define V32_MAP_LANES(f, x) V32_MAP_4_LANES(f, 0, x)
#endif
#define V32_PLUS(lane, x) ((lane) + (x))
#define V32_CONSTANT(lane, x) (x)
/* Shuffle index for one prefix scan step: in each pair of blocks, the upper block reads the last
 * lane of the lower block. */
#define V32_SCAN(lane, block) ((lane) & (block) ? ((lane) & -(block)) - 1 : (lane))

SB_INLINE vec16 v16_broadcast(int16_t value) { return (vec16)V(set1_epi16)(value); }
SB_INLINE vec16 v16_max(vec16 a, vec16 b) { return (vec16)V(max_epi16)((vec)a, (vec)b); }

/* v16_add and v16_subtract saturate. */
SB_INLINE vec16 v16_add(vec16 a, vec16 b) { return (vec16)V(adds_epi16)((vec)a, (vec)b); }
SB_INLINE vec16 v16_subtract(vec16 a, vec16 b) { return (vec16)V(subs_epi16)((vec)a, (vec)b); }

/* Returns lane i - lane_count of v in lane i, or 0 if that is out of range. lane_count must be a
 * constant below V16_LANES. */
#define V16_SHIFT_UP(v, lane_count)                                                                \
    __builtin_shufflevector(                                                                       \
        v16_broadcast(0), v, V32_MAP_LANES(V32_PLUS, -(lane_count) & (V16_LANES - 1)),             \
        V32_MAP_LANES(V32_PLUS, (-(lane_count) & (V16_LANES - 1)) + V32_LANES))

SB_INLINE vec32 v32_broadcast(int32_t value) { return (vec32)V(set1_epi32)(value); }
SB_INLINE vec32 v32_get_lane_indexes(void) { return (vec32){V32_MAP_LANES(V32_PLUS, 0)}; }
SB_INLINE vec32 v32_max(vec32 a, vec32 b) { return (vec32)V(max_epi32)((vec)a, (vec)b); }

/* Returns the last lane of v in every lane. */
SB_INLINE vec32 v32_broadcast_last(vec32 v) {
    return __builtin_shufflevector(v, v, V32_MAP_LANES(V32_CONSTANT, V32_LANES - 1));
}

/* Returns lane i - 1 of v in lane i; the first lane receives the last lane of previous. */
SB_INLINE vec32 v32_shift_up(vec32 v, vec32 previous) {
    return __builtin_shufflevector(previous, v, V32_MAP_LANES(V32_PLUS, V32_LANES - 1));
}

/* Returns the maximum of lanes 0 to i in lane i. */
SB_INLINE vec32 v32_prefix_max(vec32 v) {
    v = v32_max(v, __builtin_shufflevector(v, v, V32_MAP_LANES(V32_SCAN, 1)));
    v = v32_max(v, __builtin_shufflevector(v, v, V32_MAP_LANES(V32_SCAN, 2)));
    if (V32_LANES > 4) v = v32_max(v, __builtin_shufflevector(v, v, V32_MAP_LANES(V32_SCAN, 4)));
    if (V32_LANES > 8) v = v32_max(v, __builtin_shufflevector(v, v, V32_MAP_LANES(V32_SCAN, 8)));
    return v;
}
