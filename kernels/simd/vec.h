/* The vector type and basic operations at the width being compiled, for *_simd.c files. Only the
 * vec*.h headers use SIMDe directly. V(adds_epi8)(a, b) expands to that intrinsic at this width. A
 * subvector is an aligned 128-bit section of a vector. */
#pragma once

#include <stdint.h>

#define SB_PASTE_(a, b) a##_##b
#define SB_PASTE(a, b) SB_PASTE_(a, b)
#define SB_VARIANT(family) SB_PASTE(family, SB_ISA) /* the name of this variant's table */

#if SB_VECTOR_BITS == 512
#include <simde/x86/avx512.h>
typedef simde__m512i vec;
#define V(op) simde_mm512_##op
#define V_SI(op) simde_mm512_##op##_si512
#elif SB_VECTOR_BITS == 256
#include <simde/x86/avx2.h>
typedef simde__m256i vec;
#define V(op) simde_mm256_##op
#define V_SI(op) simde_mm256_##op##_si256
#else
#include <simde/x86/sse4.2.h>
typedef simde__m128i vec;
#define V(op) simde_mm_##op
#define V_SI(op) simde_mm_##op##_si128
#endif

#define VEC_BYTES (SB_VECTOR_BITS / 8) /* GCC rejects a constexpr in vector_size */

/* A vector of signed bytes. Loop variables of this type save GCC a register copy per iteration. */
typedef int8_t vec8 __attribute__((vector_size(VEC_BYTES)));

#define SB_INLINE static inline __attribute__((always_inline))
#define SB_UNROLL _Pragma("GCC unroll 64")

SB_INLINE vec v_zero(void) { return V_SI(setzero)(); }
SB_INLINE vec v_load(const void *source) { return V_SI(loadu)(source); }
SB_INLINE void v_store(void *destination, vec v) { V_SI(storeu)(destination, v); }
SB_INLINE vec v_and(vec a, vec b) { return V_SI (and)(a, b); }
SB_INLINE vec v_or(vec a, vec b) { return V_SI(or)(a, b); }
SB_INLINE vec v_xor(vec a, vec b) { return V_SI(xor)(a, b); }

SB_INLINE vec8 v8_add(vec8 a, vec8 b) {
    return (vec8)V(adds_epi8)((vec)a, (vec)b);
} /* saturating */
SB_INLINE vec8 v8_subtract(vec8 a, vec8 b) { return (vec8)V(subs_epi8)((vec)a, (vec)b); }
SB_INLINE vec8 v8_max(vec8 a, vec8 b) { return (vec8)V(max_epi8)((vec)a, (vec)b); }
SB_INLINE vec8 v8_broadcast(int8_t value) { return (vec8)V(set1_epi8)(value); }

/* Returns table[index % 16] within each subvector, or 0 where index is 128 or more. */
SB_INLINE vec8 v8_shuffle(vec table, vec index) { return (vec8)V(shuffle_epi8)(table, index); }

/* Loads 16 bytes into every subvector. */
SB_INLINE vec v_load_broadcast(const void *source) {
    simde__m128i subvector = simde_mm_loadu_si128(source);
#if SB_VECTOR_BITS == 512
    return simde_mm512_broadcast_i32x4(subvector);
#elif SB_VECTOR_BITS == 256
    return simde_mm256_broadcastsi128_si256(subvector);
#else
    return subvector;
#endif
}

/* Returns a mask with bit i set if signed byte i of a is greater than that of b. */
SB_INLINE uint64_t v8_compare_greater(vec a, vec b) {
#if SB_VECTOR_BITS == 512
    return simde_mm512_cmpgt_epi8_mask(a, b);
#else
    return (uint32_t)V(movemask_epi8)(V(cmpgt_epi8)(a, b));
#endif
}

SB_INLINE uint64_t v8_compare_equal(vec a, vec b) {
#if SB_VECTOR_BITS == 512
    return simde_mm512_cmpeq_epi8_mask(a, b);
#else
    return (uint32_t)V(movemask_epi8)(V(cmpeq_epi8)(a, b));
#endif
}

/* A 32-byte lookup table, such as a row of a score matrix. */
typedef struct {
    vec low, high;
} v8_table;

SB_INLINE v8_table v8_table_load(const void *source) {
#if SB_VECTOR_BITS == 512
    vec repeated = simde_mm512_broadcast_i64x4(simde_mm256_loadu_si256(source));
    return (v8_table){repeated, repeated};
#else
    return (v8_table){v_load_broadcast(source), v_load_broadcast((const uint8_t *)source + 16)};
#endif
}

/* Returns table[index] for each index byte below 32. An index of 128 or more yields either 0 or
 * table[index % 32]. */
SB_INLINE vec v8_look_up(v8_table table, vec index) {
#if SB_VECTOR_BITS == 512
    return simde_mm512_permutexvar_epi8(index, table.low);
#else
    return V(blendv_epi8)(V(shuffle_epi8)(table.low, index), V(shuffle_epi8)(table.high, index),
                          V(slli_epi16)(index, 3));
#endif
}
