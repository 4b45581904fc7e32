/* Access to 2-bit packed bases (NCBI2na): four per byte, the first in the most significant bits. */
#pragma once

#include <endian.h>
#include <stdint.h>
#include <string.h>

constexpr int SB_BASES_PER_UINT64 = 32;

#define SB_BASE_LOW_BITS UINT64_C(0x5555555555555555) /* the low bit of each base */

/* Returns at least 29 bases starting at position, the first in the most significant bits. Reads 8
 * bytes. */
static inline uint64_t sb_packed_load_29_bases(const uint8_t *packed, int64_t position) {
    uint64_t bits;
    memcpy(&bits, packed + (position >> 2), sizeof bits);
    return be64toh(bits) << 2 * (position & 3);
}

/* Returns 32 bases starting at position. Reads 9 bytes. */
static inline uint64_t sb_packed_load_32_bases(const uint8_t *packed, int64_t position) {
    return sb_packed_load_29_bases(packed, position) |
           (uint64_t)packed[(position >> 2) + 8] >> (8 - 2 * (position & 3));
}

static inline unsigned sb_packed_get_base(const uint8_t *packed, int64_t position) {
    return packed[position >> 2] >> (6 - 2 * (position & 3)) & 3;
}

/* Returns a mask with the low bit set for each base in which a and b differ. */
static inline uint64_t sb_packed_find_mismatches(uint64_t a, uint64_t b) {
    return ((a ^ b) | (a ^ b) >> 1) & SB_BASE_LOW_BITS;
}
