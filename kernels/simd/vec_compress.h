/* Widening of lanes to 32 bits, and compression of the lanes that a mask selects. */
#pragma once

#include "kernels/simd/vec_wide.h"

#include <stddef.h>

/* In each subvector, interleaves the lower or upper half of the lanes of a and b, a first. */
SB_INLINE vec v_interleave(int lane_size, int upper, vec a, vec b) {
    if (lane_size == 1) return upper ? V(unpackhi_epi8)(a, b) : V(unpacklo_epi8)(a, b);
    return upper ? V(unpackhi_epi16)(a, b) : V(unpacklo_epi16)(a, b);
}

/* Returns the population count of the low 16 bits of each lane. */
SB_INLINE vec32 v32_count_bits(vec32 v) {
    static const uint8_t nibble_popcounts[16] = {0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4};
    const vec table = v_load_broadcast(nibble_popcounts);
    const vec32 bytes =
        (vec32)(v8_shuffle(table, (vec)(v & 0x0F0F)) + v8_shuffle(table, (vec)(v >> 4 & 0x0F0F)));
    return (bytes + (bytes >> 8)) & 0xFF;
}

SB_INLINE uint32_t v32_compare_positive(vec32 v) {
#if SB_VECTOR_BITS == 512
    return V(cmpgt_epi32_mask)((vec)v, v_zero());
#elif SB_VECTOR_BITS == 256
    return (uint32_t)V(movemask_ps)(V(castsi256_ps)((vec)(v > 0)));
#else
    return (uint32_t)V(movemask_ps)(V(castsi128_ps)((vec)(v > 0)));
#endif
}

/* Stores the lanes of v that mask selects contiguously at out, and returns their number. May
 * overwrite a whole vector at out. */
SB_INLINE size_t v32_compress_store(uint32_t *out, vec32 v, uint32_t mask) {
#if SB_VECTOR_BITS == 512
    v_store(out, V(maskz_compress_epi32)((uint16_t)mask, (vec)v));
#else
    constexpr int A = 0x03020100;
    constexpr int B = 0x07060504;
    constexpr int C = 0x0B0A0908;
    constexpr int D = 0x0F0E0D0C;
    static const int32_t shuffle_indexes[16][4] = {
        {0}, {A},    {B},    {A, B},    {C},    {A, C},    {B, C},    {A, B, C},
        {D}, {A, D}, {B, D}, {A, B, D}, {C, D}, {A, C, D}, {B, C, D}, {A, B, C, D}};
    SB_UNROLL for (int lane = 0; lane < V32_LANES; lane += 4) {
        const uint32_t nibble = mask >> lane & 15;
        const simde__m128i subvector = simde_mm_loadu_si128((const int32_t *)&v + lane);
        simde_mm_storeu_si128(
            out, simde_mm_shuffle_epi8(subvector, simde_mm_loadu_si128(shuffle_indexes[nibble])));
        out += __builtin_popcount(nibble);
    }
#endif
    return (size_t)__builtin_popcount(mask);
}
