/* Gathers scattered byte ranges and transposes them into column vectors, one range per lane. */
#pragma once

#include "kernels/simd/vec_subvectors.h"

/* Loads subvector i from bytes + starts[16 * i]. */
SB_INLINE vec v_gather_subvectors(const uint8_t *bytes, const uint32_t *starts) {
    const uint8_t *sources[SUBVEC_COUNT];
    SB_UNROLL for (int i = 0; i < SUBVEC_COUNT; i++) sources[i] = bytes + starts[SUBVEC_BYTES * i];
    return subvec_load(sources, 0);
}

/* Transposes the 16 x 16 byte matrix in each subvector of rows. */
SB_INLINE void v_transpose_bytes(vec rows[16]) {
    vec interleaved[16];
    SB_UNROLL for (int stage = 0; stage < 4; stage++) {
        SB_UNROLL for (int i = 0; i < 8; i++) {
            interleaved[2 * i] = V(unpacklo_epi8)(rows[i], rows[i + 8]);
            interleaved[2 * i + 1] = V(unpackhi_epi8)(rows[i], rows[i + 8]);
        }
        SB_UNROLL for (int i = 0; i < 16; i++) rows[i] = interleaved[i];
    }
}

/* Swaps subvector i of rows[p * stride] with subvector p of rows[i * stride], for all i and p. */
SB_INLINE void v_transpose_subvectors(vec *rows, size_t stride) {
#if SB_VECTOR_BITS == 512
    vec a = V(shuffle_i32x4)(rows[0], rows[stride], 0x44);
    vec b = V(shuffle_i32x4)(rows[0], rows[stride], 0xEE);
    vec c = V(shuffle_i32x4)(rows[2 * stride], rows[3 * stride], 0x44);
    vec d = V(shuffle_i32x4)(rows[2 * stride], rows[3 * stride], 0xEE);
    rows[0] = V(shuffle_i32x4)(a, c, 0x88);
    rows[stride] = V(shuffle_i32x4)(a, c, 0xDD);
    rows[2 * stride] = V(shuffle_i32x4)(b, d, 0x88);
    rows[3 * stride] = V(shuffle_i32x4)(b, d, 0xDD);
#elif SB_VECTOR_BITS == 256
    vec a = rows[0], b = rows[stride];
    rows[0] = simde_mm256_permute2x128_si256(a, b, 0x20);
    rows[stride] = simde_mm256_permute2x128_si256(a, b, 0x31);
#else
    (void)rows, (void)stride;
#endif
}

/* Sets lane i of columns[c * stride] to bytes[starts[i] + c], for c < 16. */
SB_INLINE void v_gather_columns(const uint8_t *bytes, const uint32_t starts[VEC_BYTES],
                                vec *columns, size_t stride) {
    vec rows[16];
    SB_UNROLL for (int i = 0; i < 16; i++) rows[i] = v_gather_subvectors(bytes, starts + i);
    v_transpose_bytes(rows);
    SB_UNROLL for (size_t i = 0; i < 16; i++) columns[i * stride] = rows[i];
}

/* Sets lane i of subvector p of columns[c * stride] to bytes[starts[i] + 16 * p + c]. This needs
 * fewer loads than v_gather_columns; v_transpose_subvectors completes the transposition. */
SB_INLINE void v_gather_rows(const uint8_t *bytes, const uint32_t starts[16], vec *columns,
                             size_t stride) {
    vec rows[16];
    SB_UNROLL for (size_t i = 0; i < 16; i++) rows[i] = v_load(bytes + starts[i]);
    v_transpose_bytes(rows);
    SB_UNROLL for (size_t i = 0; i < 16; i++) columns[i * stride] = rows[i];
}
