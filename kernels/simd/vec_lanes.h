/* Lane-wise and cross-lane operations on signed lanes of lane_size bytes (1 or 2). lane_size must
 * be a compile-time constant after inlining. */
#pragma once

#include "kernels/simd/vec.h"

/* V_BYTES(f, ...) initializes a constant vector whose byte b is f(b, ...). A large table is a flat
 * array of V_BYTES_64, because each level of braces doubles the time of clang-tidy. */
#define V_BYTES_4(f, b, ...)                                                                       \
    (uint8_t)f(b, __VA_ARGS__), (uint8_t)f((b) + 1, __VA_ARGS__),                                  \
        (uint8_t)f((b) + 2, __VA_ARGS__), (uint8_t)f((b) + 3, __VA_ARGS__)
#define V_BYTES_16(f, b, ...)                                                                      \
    V_BYTES_4(f, b, __VA_ARGS__), V_BYTES_4(f, (b) + 4, __VA_ARGS__),                              \
        V_BYTES_4(f, (b) + 8, __VA_ARGS__), V_BYTES_4(f, (b) + 12, __VA_ARGS__)
#define V_BYTES_64(f, ...)                                                                         \
    V_BYTES_16(f, 0, __VA_ARGS__), V_BYTES_16(f, 16, __VA_ARGS__), V_BYTES_16(f, 32, __VA_ARGS__), \
        V_BYTES_16(f, 48, __VA_ARGS__)
#define V_BYTES(f, ...) {V_BYTES_64(f, __VA_ARGS__)}
typedef struct {
    alignas(64) uint8_t bytes[64];
} v_bytes;

#define V_LANE_INDEX(b, lane_size) ((b) / (lane_size))
#define V_REVERSED_INDEX(b, lane_size, last) (((last) - V_LANE_INDEX(b, lane_size)) & (last))
#define V_PLUS(b, offset) (((b) + (offset)) & 127)
#define V_LAST_LANE(b, lane_size) (VEC_BYTES - (lane_size) + (b) % (lane_size))
/* Shuffle index for one prefix scan step: in each pair of blocks, the upper block reads the last
 * lane of the lower block. */
#define V_SCAN(b, lane_size, block)                                                                \
    ((b) & (block) ? ((b) & -(block)) - (lane_size) + (b) % (lane_size) : (b))

SB_INLINE int lanes_get_min_value(int lane_size) { return lane_size == 1 ? INT8_MIN : INT16_MIN; }

SB_INLINE vec lanes_broadcast(int lane_size, int value) {
    return lane_size == 1 ? V(set1_epi8)((int8_t)value) : V(set1_epi16)((int16_t)value);
}

SB_INLINE vec lanes_add(int lane_size, vec a, vec b) { /* saturating, like lanes_subtract */
    return lane_size == 1 ? V(adds_epi8)(a, b) : V(adds_epi16)(a, b);
}

SB_INLINE vec lanes_subtract(int lane_size, vec a, vec b) {
    return lane_size == 1 ? V(subs_epi8)(a, b) : V(subs_epi16)(a, b);
}

SB_INLINE vec lanes_max(int lane_size, vec a, vec b) {
    return lane_size == 1 ? V(max_epi8)(a, b) : V(max_epi16)(a, b);
}

/* Returns i * step in lane i; the products must fit in a lane. */
SB_INLINE vec lanes_make_ramp(int lane_size, int step) {
    static const v_bytes lane[] = {{V_BYTES(V_LANE_INDEX, 1)}, {V_BYTES(V_LANE_INDEX, 2)}};
    vec index = v_load(&lane[lane_size - 1]);
    if (lane_size == 2) index = V(srli_epi16)(index, 8);
    return V(mullo_epi16)(index, lanes_broadcast(2, step));
}

SB_INLINE int lanes_get_first(int lane_size, vec v) {
#if SB_VECTOR_BITS == 512
    int32_t low = simde_mm_cvtsi128_si32(simde_mm512_castsi512_si128(v));
#elif SB_VECTOR_BITS == 256
    int32_t low = simde_mm_cvtsi128_si32(simde_mm256_castsi256_si128(v));
#else
    int32_t low = simde_mm_cvtsi128_si32(v);
#endif
    return lane_size == 1 ? (int8_t)low : (int16_t)low;
}

/* Returns the last lane of v in every lane. */
SB_INLINE vec lanes_broadcast_last(int lane_size, vec v) {
    static const v_bytes last[] = {{V_BYTES(V_LAST_LANE, 1)}, {V_BYTES(V_LAST_LANE, 2)}};
#if SB_VECTOR_BITS == 512
    return simde_mm512_permutexvar_epi8(v_load(&last[lane_size - 1]), v);
#elif SB_VECTOR_BITS == 256
    return V(shuffle_epi8)(simde_mm256_permute2x128_si256(v, v, 0x11),
                           v_load(&last[lane_size - 1]));
#else
    return V(shuffle_epi8)(v, v_load(&last[lane_size - 1]));
#endif
}

/* Returns the maximum of lanes 0 to i in lane i (Sklansky's scan). */
SB_INLINE vec lanes_prefix_max(int lane_size, vec v) {
#define V_SCANS(lane_size)                                                                         \
    V_BYTES_64(V_SCAN, lane_size, 2), V_BYTES_64(V_SCAN, lane_size, 4),                            \
        V_BYTES_64(V_SCAN, lane_size, 8), V_BYTES_64(V_SCAN, lane_size, 16),                       \
        V_BYTES_64(V_SCAN, lane_size, 32)
    static const v_bytes pairs = {V_BYTES(V_SCAN, 1, 1)};
    alignas(v_bytes) static const uint8_t scans[] = {V_SCANS(1), V_SCANS(2)};
    const v_bytes *indexes = (const v_bytes *)scans + 5 * (lane_size - 1);
    if (lane_size == 1) v = lanes_max(lane_size, v, V(shuffle_epi8)(v, v_load(&pairs)));
    SB_UNROLL
    for (int i = 0; i < 3; i++)
        v = lanes_max(lane_size, v, V(shuffle_epi8)(v, v_load(&indexes[i])));
#if SB_VECTOR_BITS == 512
    v = lanes_max(lane_size, v, simde_mm512_permutexvar_epi8(v_load(&indexes[3]), v));
    v = lanes_max(lane_size, v, simde_mm512_permutexvar_epi8(v_load(&indexes[4]), v));
#elif SB_VECTOR_BITS == 256
    vec low = simde_mm256_permute2x128_si256(v, v, 0);
    v = lanes_max(lane_size, v, V(shuffle_epi8)(low, v_load(&indexes[3])));
#endif
    return v;
}

/* Returns lane i + 1 of v in lane i; the last lane receives the first lane of next. */
SB_INLINE vec lanes_shift_down(int lane_size, vec v, vec next) {
#if SB_VECTOR_BITS == 512
    static const v_bytes indexes[] = {{V_BYTES(V_PLUS, 1)}, {V_BYTES(V_PLUS, 2)}};
    return simde_mm512_permutex2var_epi8(v, v_load(&indexes[lane_size - 1]), next);
#else
#if SB_VECTOR_BITS == 256
    next = simde_mm256_permute2x128_si256(v, next, 0x21);
#endif
    return lane_size == 1 ? V(alignr_epi8)(next, v, 1) : V(alignr_epi8)(next, v, 2);
#endif
}

/* Returns byte i - 1 of v in byte i; the first byte receives the last byte of previous. */
SB_INLINE vec v8_shift_up(vec v, vec previous) {
#if SB_VECTOR_BITS == 512
    static const v_bytes indexes = {V_BYTES(V_PLUS, 127)};
    return simde_mm512_permutex2var_epi8(v, v_load(&indexes), previous);
#else
#if SB_VECTOR_BITS == 256
    previous = simde_mm256_permute2x128_si256(previous, v, 0x21);
#endif
    return V(alignr_epi8)(v, previous, 15);
#endif
}

/* Returns v >= threshold ? v : other for each lane. */
SB_INLINE vec lanes_select_at_least(int lane_size, vec v, vec threshold, vec other) {
#if SB_VECTOR_BITS == 512
    return lane_size == 1 ? V(mask_mov_epi8)(other, V(cmpge_epi8_mask)(v, threshold), v)
                          : V(mask_mov_epi16)(other, V(cmpge_epi16_mask)(v, threshold), v);
#else
    return V(blendv_epi8)(
        v, other, lane_size == 1 ? V(cmpgt_epi8)(threshold, v) : V(cmpgt_epi16)(threshold, v));
#endif
}

/* Returns test >= threshold ? max(a, b) : a for each lane. */
SB_INLINE vec lanes_max_where(int lane_size, vec a, vec b, vec test, vec threshold) {
#if SB_VECTOR_BITS == 512
    return lane_size == 1 ? V(mask_max_epi8)(a, V(cmpge_epi8_mask)(test, threshold), a, b)
                          : V(mask_max_epi16)(a, V(cmpge_epi16_mask)(test, threshold), a, b);
#else
    return V(blendv_epi8)(lanes_max(lane_size, a, b), a,
                          lane_size == 1 ? V(cmpgt_epi8)(threshold, test)
                                         : V(cmpgt_epi16)(threshold, test));
#endif
}

/* Returns counts + 1 in the lanes where v > threshold. Requires v >= threshold in every lane. */
SB_INLINE vec lanes_count_above(int lane_size, vec counts, vec v, vec threshold) {
    const vec one = lanes_broadcast(lane_size, 1), above = lanes_subtract(lane_size, v, threshold);
    return V(add_epi8)(counts, lane_size == 1 ? V(min_epi8)(above, one) : V(min_epi16)(above, one));
}

/* Returns a byte mask with the bit of a lane's first byte set if a == b in that lane. */
SB_INLINE uint64_t lanes_compare_equal(int lane_size, vec a, vec b) {
    const uint64_t equal = v8_compare_equal(a, b);
    return lane_size == 1 ? equal : equal & equal >> 1 & UINT64_MAX / 3;
}

/* Returns a byte mask with the bits of all negative lanes set. */
SB_INLINE uint64_t lanes_compare_negative(int lane_size, vec v) {
    return v8_compare_greater(v_zero(), lane_size == 1 ? v : V(srai_epi16)(v, 8));
}

/* Returns the byte of if_set where the selector byte has its top bit set, else that of if_clear. */
SB_INLINE vec v8_blend(vec selector, vec if_set, vec if_clear) {
#if SB_VECTOR_BITS == 512
    return V(mask_mov_epi8)(if_clear, V(movepi8_mask)(selector), if_set);
#else
    return V(blendv_epi8)(if_clear, if_set, selector);
#endif
}

/* Returns codes[i], or codes[-i] if backward, in every byte of lane i. Reads up to 64 bytes in that
 * direction. */
SB_INLINE vec lanes_load_codes(int lane_size, const uint8_t *codes, bool backward) {
    constexpr int LAST = SB_VECTOR_BITS == 512 ? 63 : 15;
    static const v_bytes doubled = {V_BYTES(V_LANE_INDEX, 2)},
                         reversed[] = {{V_BYTES(V_REVERSED_INDEX, 1, LAST)},
                                       {V_BYTES(V_REVERSED_INDEX, 2, LAST)}};
    if (lane_size == 1 && !backward) return v_load(codes);
    const vec order = v_load(backward ? &reversed[lane_size - 1] : &doubled);
#if SB_VECTOR_BITS == 512
    return simde_mm512_permutexvar_epi8(order, v_load(backward ? codes - LAST : codes));
#else
#if SB_VECTOR_BITS == 256
    if (lane_size == 1)
        return V(shuffle_epi8)(simde_mm256_permute4x64_epi64(v_load(codes - 31), 0x4E), order);
#endif
    return V(shuffle_epi8)(v_load_broadcast(backward ? codes - LAST : codes), order);
#endif
}

/* Returns table[code] for codes below 32 from lanes_load_codes. Table entries have lane_size
 * bytes. */
SB_INLINE vec lanes_look_up(int lane_size, const void *table, vec codes) {
    if (lane_size == 1) return v8_look_up(v8_table_load(table), codes);
#if SB_VECTOR_BITS == 512
    return simde_mm512_permutexvar_epi16(codes, v_load(table));
#else
    vec bytes = v_or(V(add_epi8)(codes, codes), lanes_broadcast(2, 0x100));
    return V(blendv_epi8)(v8_look_up(v8_table_load(table), bytes),
                          v8_look_up(v8_table_load((const uint8_t *)table + 32), bytes),
                          V(slli_epi16)(bytes, 2));
#endif
}
