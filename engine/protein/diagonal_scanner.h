/* Finds the diagonals whose best ungapped score reaches a cutoff. Owns the buffers of the diagonal
 * scan kernel and iterates over its hits. */
#pragma once

#include "engine/base/memory.h"
#include "kernels/seed/diagonal_scan.h"

constexpr int SB_DIAGONAL_SEPARATOR_LENGTH =
    2; /* zeros between sequences; no segment extends across them */

/* Zero-initialize before the first sb_diagonal_scanner_set_query. */
typedef struct {
    const sb_diagonal_kernels *kernel;
    sb_diagonal_query query;
    SB_ARRAY(int8_t) striped_profile;
    SB_ARRAY(uint64_t) hit_bits;
    SB_ARRAY(sb_diagonal_range) ranges;
    size_t next_word; /* earlier words of hit_bits are zero */
} sb_diagonal_scanner;

typedef struct {
    int64_t offset;           /* subject position minus query position */
    int64_t min_end, max_end; /* subject bounds on the ends of segments that reach the cutoff */
} sb_diagonal_hit;

/* Builds the striped profile of a query. Borrows `scores` and `residues`; `residues` is nullptr if
 * `scores` is a PSSM. */
void sb_diagonal_scanner_set_query(sb_diagonal_scanner *scanner, sb_isa isa,
                                   const int8_t (*scores)[SB_DIAGONAL_ALPHABET_SIZE],
                                   const uint8_t *residues, size_t length);

/* Finds every diagonal with an ungapped segment that reaches `cutoff`. May add false positives. */
void sb_diagonal_scanner_scan_subject(sb_diagonal_scanner *scanner, const uint8_t *subject,
                                      size_t length, int32_t cutoff);

/* Removes the next diagonal from the scan's hits and stores it in *hit. Returns false if none
 * remains. */
static inline bool sb_diagonal_scanner_pop_hit(sb_diagonal_scanner *scanner, sb_diagonal_hit *hit) {
    for (; scanner->next_word < scanner->hit_bits.count; scanner->next_word++) {
        uint64_t *bits = &scanner->hit_bits.data[scanner->next_word];
        if (!*bits) continue;
        const size_t diagonal = 64 * scanner->next_word + (size_t)__builtin_ctzll(*bits);
        const sb_diagonal_range range = scanner->ranges.data[diagonal];
        *hit = (sb_diagonal_hit){(int64_t)diagonal - (int64_t)scanner->query.length, range.start,
                                 range.end};
        *bits &= *bits - 1;
        return true;
    }
    return false;
}

void sb_diagonal_scanner_release(sb_diagonal_scanner *scanner);
