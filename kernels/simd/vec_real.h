/* Vectors of doubles at the width being compiled. */
#pragma once

#include "kernels/simd/vec.h"

#if SB_VECTOR_BITS == 512
typedef simde__m512d vreal;
#define V_TO_BITS simde_mm512_castpd_si512
#define V_FROM_BITS simde_mm512_castsi512_pd
#elif SB_VECTOR_BITS == 256
typedef simde__m256d vreal;
#define V_TO_BITS simde_mm256_castpd_si256
#define V_FROM_BITS simde_mm256_castsi256_pd
#else
typedef simde__m128d vreal;
#define V_TO_BITS simde_mm_castpd_si128
#define V_FROM_BITS simde_mm_castsi128_pd
#endif

constexpr int VEC_REALS = VEC_BYTES / 8;

SB_INLINE vreal vr_broadcast(double x) { return V(set1_pd)(x); }
SB_INLINE vreal vr_load(const double *source) { return V(loadu_pd)(source); }
SB_INLINE void vr_store(double *destination, vreal v) { V(storeu_pd)(destination, v); }
SB_INLINE vreal vr_add(vreal a, vreal b) { return V(add_pd)(a, b); }
SB_INLINE vreal vr_sub(vreal a, vreal b) { return V(sub_pd)(a, b); }
SB_INLINE vreal vr_mul(vreal a, vreal b) { return V(mul_pd)(a, b); }
SB_INLINE vreal vr_div(vreal a, vreal b) { return V(div_pd)(a, b); }
SB_INLINE vreal vr_abs(vreal a) { return V(andnot_pd)(vr_broadcast(-0.0), a); }

SB_INLINE bool vr_any_greater(vreal a, vreal b) {
#if SB_VECTOR_BITS == 512
    return simde_mm512_cmp_pd_mask(a, b, SIMDE_CMP_GT_OQ);
#elif SB_VECTOR_BITS == 256
    return simde_mm256_movemask_pd(simde_mm256_cmp_pd(a, b, SIMDE_CMP_GT_OQ));
#else
    return simde_mm_movemask_pd(simde_mm_cmpgt_pd(a, b));
#endif
}
