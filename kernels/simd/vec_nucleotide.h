/* Vector operations that only the nucleotide kernels use. */
#pragma once

#include "kernels/simd/vec.h"

/* Returns a mask with bit 2i set if 16-bit lane i is zero. */
SB_INLINE uint64_t v16_compare_zero(vec v) {
    uint64_t byte_mask = v8_compare_equal(v, v_zero());
    return byte_mask & byte_mask >> 1 & UINT64_MAX / 3;
}

/* Returns a > b ? if_true : if_false for each signed 32-bit lane. */
SB_INLINE vec v32_select_greater(vec a, vec b, vec if_true, vec if_false) {
#if SB_VECTOR_BITS == 512
    return simde_mm512_mask_mov_epi32(if_false, simde_mm512_cmpgt_epi32_mask(a, b), if_true);
#else
    return V(blendv_epi8)(if_false, if_true, V(cmpgt_epi32)(a, b));
#endif
}
