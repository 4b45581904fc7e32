/* One diagonal of a query strand against a subject, compared 32 packed bases at a time. Positions
 * are subject coordinates. */
#pragma once

#include "engine/db/subject_masks.h"
#include "engine/nucleotide/strands.h"

typedef struct {
    const sb_strands *strands;
    const sb_strand_entry *strand;
    const uint8_t *subject;
    int32_t subject_length;
    int32_t start, end;   /* the range in which both sequences have bases */
    int64_t query_offset; /* position + query_offset is the position in `strands` */
    sb_subject_masks masks;
} sb_nucleotide_diagonal;

/* Sets query_offset, start and end. `strand` and subject_length must be set. */
static inline void sb_diagonal_set_query_offset(sb_nucleotide_diagonal *diagonal,
                                                int64_t query_offset) {
    const int64_t strand_start = diagonal->strand->start - query_offset;
    diagonal->query_offset = query_offset;
    diagonal->start = (int32_t)SB_MAX(strand_start, 0);
    diagonal->end =
        (int32_t)SB_MIN(strand_start + diagonal->strand->context->length, diagonal->subject_length);
}

/* Returns the 32 packed subject bases from `position`. Bases outside the subject are
 * unspecified. */
static inline uint64_t sb_load_subject_bases(const sb_nucleotide_diagonal *diagonal,
                                             int64_t position) {
    const int64_t first_byte = position >> 2, byte_count = diagonal->subject_length / 4 + 1;
    if (__builtin_expect(first_byte >= 0 && first_byte + 9 <= byte_count, 1))
        return sb_packed_load_32_bases(diagonal->subject, position);
    uint8_t bytes[9] = {};
    for (int64_t i = 0; i < 9; i++)
        if (first_byte + i >= 0 && first_byte + i < byte_count)
            bytes[i] = diagonal->subject[first_byte + i];
    return sb_packed_load_32_bases(bytes, position & 3);
}

/* Returns a mask with 2 bits for each of the 32 bases from `position`. The low bit is set if query
 * and subject mismatch, or the query base lacks `flag`. Bits outside the diagonal are
 * unspecified. */
static inline uint64_t sb_compute_mismatch_mask(const sb_nucleotide_diagonal *diagonal,
                                                int64_t position, int flag) {
    return sb_packed_find_mismatches(
               sb_packed_load_32_bases(diagonal->strands->bases, position + diagonal->query_offset),
               sb_load_subject_bases(diagonal, position)) |
           sb_strands_get_unflagged_mask(diagonal->strands, position + diagonal->query_offset,
                                         flag);
}
