/* The instruction sets that kernels are compiled for, and run-time dispatch among them.
 *
 * A kernel family consists of three files. NAME.h declares a table of function pointers and applies
 * SB_KERNEL_FAMILY to it; NAME_ref.c implements the table with scalar loops; NAME_simd.c implements
 * it with vector code and is compiled once per instruction set. Every variant returns the same
 * results as the reference. */
#pragma once

typedef enum { /* slowest first */
               SB_ISA_REFERENCE,
               SB_ISA_PORTABLE,
               SB_ISA_NEON,
               SB_ISA_SSE4,
               SB_ISA_AVX2,
               SB_ISA_AVX512,
               SB_ISA_COUNT
} sb_isa;

const char *sb_isa_get_name(sb_isa isa);
bool sb_isa_is_supported(sb_isa isa); /* true if compiled in and supported by this CPU */
sb_isa sb_isa_get_fastest(void);

#if defined(__x86_64__)
#define SB_NATIVE_VARIANTS(apply, family)                                                          \
    apply(family, sse4, SB_ISA_SSE4) apply(family, avx2, SB_ISA_AVX2)                              \
        apply(family, avx512, SB_ISA_AVX512)
#elif defined(__aarch64__)
#define SB_NATIVE_VARIANTS(apply, family) apply(family, neon, SB_ISA_NEON)
#else
#define SB_NATIVE_VARIANTS(apply, family)
#endif
#define SB_VARIANTS(apply, family)                                                                 \
    apply(family, portable, SB_ISA_PORTABLE) SB_NATIVE_VARIANTS(apply, family)
#define SB_VARIANT_TABLE(family, name, isa) extern const family family##_##name;
#define SB_VARIANT_CASE(family, name, isa)                                                         \
    case isa: return &family##_##name;

/* Declares the tables FAMILY_reference, FAMILY_avx2 etc., and FAMILY_select(isa), which returns the
 * table for isa. */
#define SB_KERNEL_FAMILY(family)                                                                   \
    extern const family family##_reference;                                                        \
    SB_VARIANTS(SB_VARIANT_TABLE, family)                                                          \
    static inline const family *family##_select(sb_isa isa) {                                      \
        switch (isa) {                                                                             \
            SB_VARIANTS(SB_VARIANT_CASE, family)                                                   \
        default: return &family##_reference;                                                       \
        }                                                                                          \
    }
