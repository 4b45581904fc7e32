/* Operations that treat a vector as independent 128-bit subvectors with signed lanes of lane_size
 * bytes. Shuffles within a subvector are fast on every instruction set. */
#pragma once

#include "kernels/simd/vec_lanes.h"

#include <stddef.h>

constexpr int SUBVEC_BYTES = 16;
constexpr int SUBVEC_COUNT = VEC_BYTES / SUBVEC_BYTES;
constexpr int SHUFFLE_ZERO = 0x80;

typedef union {
    vec vector;
    uint8_t bytes[SUBVEC_COUNT][SUBVEC_BYTES];
    int8_t int8[SUBVEC_COUNT][SUBVEC_BYTES];
    int16_t int16[SUBVEC_COUNT][SUBVEC_BYTES / 2];
} subvec_array;

SB_INLINE int subvec_get_lane(int lane_size, const subvec_array *v, size_t subvector, size_t lane) {
    return lane_size == 1 ? v->int8[subvector][lane] : v->int16[subvector][lane];
}

SB_INLINE void subvec_set_lane(int lane_size, subvec_array *v, size_t subvector, size_t lane,
                               int value) {
    if (lane_size == 1)
        v->int8[subvector][lane] = (int8_t)value;
    else
        v->int16[subvector][lane] = (int16_t)value;
}

/* Returns the 16 bits of a per-byte mask that belong to subvector. */
SB_INLINE uint32_t subvec_extract_mask(uint64_t bits, size_t subvector) {
    return (uint16_t)(bits >> subvector * SUBVEC_BYTES);
}

SB_INLINE vec v64_broadcast(int64_t value) {
#if SB_VECTOR_BITS == 512
    return simde_mm512_set1_epi64(value);
#else
    return V(set1_epi64x)(value);
#endif
}

/* Loads subvector i from sources[i] + offset. */
SB_INLINE vec subvec_load(const uint8_t *const sources[SUBVEC_COUNT], int offset) {
#define LOAD_SUBVEC(i) simde_mm_loadu_si128((const void *)(sources[i] + offset))
#if SB_VECTOR_BITS == 512
    vec result =
        simde_mm512_inserti32x4(simde_mm512_castsi128_si512(LOAD_SUBVEC(0)), LOAD_SUBVEC(1), 1);
    return simde_mm512_inserti32x4(simde_mm512_inserti32x4(result, LOAD_SUBVEC(2), 2),
                                   LOAD_SUBVEC(3), 3);
#elif SB_VECTOR_BITS == 256
    return simde_mm256_inserti128_si256(simde_mm256_castsi128_si256(LOAD_SUBVEC(0)), LOAD_SUBVEC(1),
                                        1);
#else
    return LOAD_SUBVEC(0);
#endif
#undef LOAD_SUBVEC
}

/* Transposes the 8 x 8 matrix of 16-bit elements in each subvector of rows. */
SB_INLINE void subvec_transpose(vec rows[8]) {
    SB_UNROLL
    for (int stage = 0; stage < 3; stage++) {
        vec interleaved[8];
        SB_UNROLL
        for (int i = 0; i < 4; i++) {
            interleaved[2 * i] = V(unpacklo_epi16)(rows[i], rows[i + 4]);
            interleaved[2 * i + 1] = V(unpackhi_epi16)(rows[i], rows[i + 4]);
        }
        SB_UNROLL
        for (int i = 0; i < 8; i++) rows[i] = interleaved[i];
    }
}

#define V_SHIFT_INDEX(b, unused)                                                                   \
    ((b) >= SUBVEC_BYTES && (b) < 2 * SUBVEC_BYTES ? (b) - SUBVEC_BYTES : SHUFFLE_ZERO)

/* Returns shuffle indexes that move byte i + offset of a subvector to byte i, for offset -16 to 16.
 * Bytes without a source have the index SHUFFLE_ZERO. */
SB_INLINE const uint8_t *subvec_get_shift_indexes(int offset) {
    static const v_bytes index_table = {V_BYTES(V_SHIFT_INDEX, 0)};
    return index_table.bytes + SUBVEC_BYTES + offset;
}

/* Returns lane i + lane_offset of the same subvector in lane i, or the minimum value if that is out
 * of range. */
SB_INLINE vec subvec_shift(int lane_size, vec v, int lane_offset) {
    const vec indexes = v_load_broadcast(subvec_get_shift_indexes(lane_offset * lane_size));
    return v_or(V(shuffle_epi8)(v, indexes),
                v_and(indexes, lanes_broadcast(lane_size, lanes_get_min_value(lane_size))));
}

#define V_LOWER_LANE(b, lane_size, distance)                                                       \
    ((b) % SUBVEC_BYTES < (distance) ? (b) % (lane_size) : (b) % SUBVEC_BYTES - (distance))
#define V_SUBVEC_LAST_LANE(b, lane_size) (SUBVEC_BYTES - (lane_size) + (b) % (lane_size))

/* Returns lane i - 2^step of the same subvector in lane i, or its first lane if that is out of
 * range. */
SB_INLINE vec subvec_shift_up_clamped(int lane_size, vec v, int step) {
#define V_LOWER_LANES(lane_size)                                                                   \
    V_BYTES_64(V_LOWER_LANE, lane_size, lane_size),                                                \
        V_BYTES_64(V_LOWER_LANE, lane_size, 2 * (lane_size)),                                      \
        V_BYTES_64(V_LOWER_LANE, lane_size, 4 * (lane_size)),                                      \
        V_BYTES_64(V_LOWER_LANE, lane_size, 8 * (lane_size))
    alignas(v_bytes) static const uint8_t index_table[] = {V_LOWER_LANES(1), V_LOWER_LANES(2)};
    return V(shuffle_epi8)(v, v_load((const v_bytes *)index_table + 4 * (lane_size - 1) + step));
}

/* Returns the last lane of each subvector in all of its lanes. */
SB_INLINE vec subvec_broadcast_last(int lane_size, vec v) {
    static const v_bytes last[] = {{V_BYTES(V_SUBVEC_LAST_LANE, 1)},
                                   {V_BYTES(V_SUBVEC_LAST_LANE, 2)}};
    return V(shuffle_epi8)(v, v_load(&last[lane_size - 1]));
}

/* Returns if_set in the subvectors whose bit is set in subvector_mask, and if_clear in the
 * others. */
SB_INLINE vec subvec_blend(unsigned subvector_mask, vec if_set, vec if_clear) {
#define V_SUBVEC_BIT(b, unused) (1 << (b) / SUBVEC_BYTES)
    static const v_bytes bits = {V_BYTES(V_SUBVEC_BIT, 0)};
    const vec selector =
        V(sub_epi8)(v_zero(), v_and(lanes_broadcast(1, (int)subvector_mask), v_load(&bits)));
    return v8_blend(selector, if_set, if_clear);
}

/* One 32-entry lookup table per subvector. */
typedef struct {
    vec vectors[4];
} subvec_tables;

SB_INLINE subvec_tables subvec_load_tables(int lane_size,
                                           const uint8_t *const sources[SUBVEC_COUNT]) {
    subvec_tables tables = {{v_zero(), v_zero(), v_zero(), v_zero()}};
    SB_UNROLL
    for (int i = 0; i < 2 * lane_size; i++) {
#if SB_VECTOR_BITS == 512
        tables.vectors[i] =
            lane_size == 2
                ? v_load(sources[i])
                : simde_mm512_inserti64x4(
                      simde_mm512_castsi256_si512(simde_mm256_loadu_si256(sources[2 * i])),
                      simde_mm256_loadu_si256(sources[2 * i + 1]), 1);
#elif SB_VECTOR_BITS == 256
        tables.vectors[i] =
            simde_mm256_set_m128i(simde_mm_loadu_si128(sources[1] + i * SUBVEC_BYTES),
                                  simde_mm_loadu_si128(sources[0] + i * SUBVEC_BYTES));
#else
        tables.vectors[i] = v_load(sources[0] + i * SUBVEC_BYTES);
#endif
    }
    return tables;
}

/* Converts codes below 32, replicated in every byte of their lane, to keys for subvec_look_up. */
SB_INLINE vec subvec_make_lookup_keys(int lane_size, vec codes) {
#if SB_VECTOR_BITS == 512
#define V_TABLE_OFFSET(b, unused) ((b) / SUBVEC_BYTES * 32)
    static const v_bytes tables = {V_BYTES(V_TABLE_OFFSET, 0)};
    (void)lane_size;
    return v_or(codes, v_load(&tables));
#else
    return lane_size == 1 ? codes : v_or(V(add_epi8)(codes, codes), lanes_broadcast(2, 0x100));
#endif
}

SB_INLINE vec subvec_look_up(int lane_size, const subvec_tables *tables, vec keys) {
    const vec *vectors = tables->vectors;
#if SB_VECTOR_BITS == 512
    if (lane_size == 1) return simde_mm512_permutex2var_epi8(vectors[0], keys, vectors[1]);
    keys = simde_mm512_mask2_permutex2var_epi16(vectors[0], keys, 0xFFFF, vectors[1]);
    return simde_mm512_mask2_permutex2var_epi16(vectors[2], keys, 0xFFFF0000, vectors[3]);
#else
    const vec low = v8_look_up((v8_table){vectors[0], vectors[1]}, keys);
    if (lane_size == 1) return low;
    return V(blendv_epi8)(low, v8_look_up((v8_table){vectors[2], vectors[3]}, keys),
                          V(slli_epi16)(keys, 2));
#endif
}
