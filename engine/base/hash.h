/* 64-bit XXH3 hashes. They detect corruption and mismatched inputs, but are not cryptographic. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* To hash several ranges, pass each result as the next `seed`. The hash then also depends on the
 * range boundaries. */
uint64_t sb_compute_hash(uint64_t seed, const void *bytes, size_t size);

/* An incremental hash, independent of how the input is split into chunks. */
typedef struct sb_hasher sb_hasher;

sb_hasher *sb_hasher_create(uint64_t seed);
void sb_hasher_update(sb_hasher *hasher, const void *bytes, size_t size);
uint64_t
sb_hasher_finalize(sb_hasher *hasher); /* frees `hasher`; equals sb_compute_hash of the input */
