#include "kernels/simd/isa.h"

#if defined(__x86_64__)
/* Each variant is compiled for a whole x86-64 psABI level, and a virtual machine may mask any
 * feature of a level. The builtin tests a level's features, except SSSE3 and SSE4.1. */
#define HAS_LEVEL(level)                                                                           \
    (__builtin_cpu_supports(level) && __builtin_cpu_supports("ssse3") &&                           \
     __builtin_cpu_supports("sse4.1"))
#endif

const char *sb_isa_get_name(sb_isa isa) {
    static const char *const names[SB_ISA_COUNT] = {"reference", "portable", "neon",
                                                    "sse4",      "avx2",     "avx512"};
    return names[isa];
}

bool sb_isa_is_supported(sb_isa isa) {
    switch (isa) {
    case SB_ISA_REFERENCE:
    case SB_ISA_PORTABLE: return true;
#if defined(__x86_64__)
    case SB_ISA_SSE4: return HAS_LEVEL("x86-64-v2");
    case SB_ISA_AVX2: return HAS_LEVEL("x86-64-v3");
    case SB_ISA_AVX512:
        return __builtin_cpu_supports("avx512vbmi") && __builtin_cpu_supports("avx512vbmi2") &&
               HAS_LEVEL("x86-64-v4");
#elif defined(__aarch64__)
    case SB_ISA_NEON: return true;
#endif
    default: return false;
    }
}

sb_isa sb_isa_get_fastest(void) {
    sb_isa isa = SB_ISA_COUNT - 1;
    while (!sb_isa_is_supported(isa)) isa--;
    return isa;
}
