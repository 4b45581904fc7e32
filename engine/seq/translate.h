/* Reverse complement and six-frame translation of DNA. Frame k, from 1 to 3, starts at the k-th
 * base; frame -k starts at the k-th base of the reverse complement. */
#pragma once

#include "engine/seq/alphabet.h"

#include <stdint.h>

/* The residue for each codon of three 4-bit base codes, on the forward [0] or reverse [1]
 * strand. */
typedef struct {
    uint8_t residue[2][SB_BASE_CODE_COUNT * SB_BASE_CODE_COUNT * SB_BASE_CODE_COUNT];
    uint8_t packed[2][64]; /* likewise, for codons of three 2-bit packed bases */
} sb_codon_table;

/* In `scoring`, an ambiguous codon is X unless all of its expansions encode the same residue.
 * `display` uses B, Z or J instead of X where one of them represents the expansions. */
typedef struct {
    sb_codon_table scoring, display;
} sb_genetic_code;

bool sb_genetic_code_exists(int id); /* `id` is an NCBI genetic code id */
void sb_genetic_code_init(sb_genetic_code *code, int id);

static inline uint32_t sb_get_frame_length(uint32_t base_count, int frame) {
    uint32_t frame_offset = (uint32_t)(frame < 0 ? -frame : frame) - 1;
    return base_count > frame_offset ? (base_count - frame_offset) / 3 : 0;
}

/* Writes residues [first, first + count) of `frame` to `residues`. `bases` has `length` base
 * codes. */
void sb_translate_frame(const sb_codon_table *table, const uint8_t *bases, uint32_t length,
                        int frame, uint32_t first, uint32_t count, uint8_t *residues);

/* Like sb_translate_frame, for packed bases (four per byte, without ambiguity codes). */
void sb_translate_packed_frame(const sb_codon_table *table, const uint8_t *packed, uint32_t length,
                               int frame, uint32_t first, uint32_t count, uint8_t *residues);

/* Complementing a base code reverses its four bits. */
static inline uint8_t sb_complement_base(uint8_t base) {
    return (uint8_t)(0xF7B3D591E6A2C480 >> 4 * base & 15);
}

/* `bases` and `reversed` must not overlap. */
void sb_reverse_complement(const uint8_t *bases, uint32_t length, uint8_t *reversed);

/* Returns the next frame in the order 1, 2, 3, -1, -2, -3, or 0 after -3 and for a protein (frame
 * 0). */
static inline int8_t sb_get_next_frame(int frame) {
    if (frame == 0 || frame == -3) return 0;
    return (int8_t)(frame == 3 ? -1 : frame > 0 ? frame + 1 : frame - 1);
}
