/* The searchable query strands of a batch, concatenated and packed at 2 bits per base. */
#pragma once

#include "engine/hits/batch.h"
#include "kernels/seed/packed_bases.h"

/* A long strand is seeded in chunks of this many bases, counted from its start. */
constexpr int SB_STRAND_CHUNK_LENGTH = 1 << 21;

typedef struct {
    int64_t start; /* in the concatenation; a multiple of SB_BASES_PER_UINT64 */
    const sb_context *context;
    uint32_t query_index;
    uint8_t context_index;
} sb_strand_entry;

/* The 2 bits that `flags` stores for each position. Both are 0 between strands. */
constexpr int SB_BASE_UNAMBIGUOUS = 1;
constexpr int SB_BASE_SEEDABLE = 2;

typedef struct {
    uint8_t *bases, *flags; /* both packed, with SB_SCAN_PADDING bytes of padding at each end */
    int64_t length;
    sb_strand_entry *entries; /* followed by a sentinel that starts at `length` */
    size_t entry_count;
    uint32_t *entry_hints; /* the entry index at every 256th position */
} sb_strands;

void sb_strands_init(sb_strands *strands, const sb_batch *batch, int thread_count);
void sb_strands_release(sb_strands *strands);

static inline const sb_strand_entry *sb_strands_find_entry(const sb_strands *strands,
                                                           int64_t position) {
    const sb_strand_entry *entry = &strands->entries[strands->entry_hints[position / 256]];
    while (entry[1].start <= position) entry++;
    return entry;
}

/* Returns a mask with 2 bits for each of the 32 bases from `position`. The low bit is set if the
 * base lacks `flag`. */
static inline uint64_t sb_strands_get_unflagged_mask(const sb_strands *strands, int64_t position,
                                                     int flag) {
    return ~sb_packed_load_32_bases(strands->flags, position) >> (flag == SB_BASE_SEEDABLE) &
           SB_BASE_LOW_BITS;
}

/* Returns the start of the chunk that contains `position`, or strands->length if `position` is at
 * or past the end. */
int64_t sb_strands_find_chunk_start(const sb_strands *strands, int64_t position);
