#include "engine/base/hash.h"

#include "engine/base/memory.h"

#ifndef __clang_analyzer__ /* keeps xxHash's own code out of static analysis */
#define XXH_INLINE_ALL
#endif
#define XXH_STATIC_LINKING_ONLY
#include <xxhash.h>

struct sb_hasher {
    XXH3_state_t state; /* requires stricter alignment than malloc's */
};

uint64_t sb_compute_hash(uint64_t seed, const void *bytes, size_t size) {
    return XXH3_64bits_withSeed(bytes, size, seed);
}

sb_hasher *sb_hasher_create(uint64_t seed) {
    sb_hasher *hasher = sb_pages_alloc(sizeof *hasher);
    XXH3_64bits_reset_withSeed(&hasher->state, seed);
    return hasher;
}

void sb_hasher_update(sb_hasher *hasher, const void *bytes, size_t size) {
    XXH3_64bits_update(&hasher->state, bytes, size);
}

uint64_t sb_hasher_finalize(sb_hasher *hasher) {
    uint64_t hash = XXH3_64bits_digest(&hasher->state);
    sb_pages_free(hasher, sizeof *hasher);
    return hash;
}
