/* Seeded random test inputs, identical on every machine. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t state;
} sb_random;

uint32_t sb_random_draw_below(sb_random *random, uint32_t limit);

/* Writes `length` codes of the 20 standard residues, at roughly their natural frequencies. */
void sb_generate_protein(sb_random *random, uint8_t *residues, size_t length);

/* Writes `length` codes of the four unambiguous bases. */
void sb_generate_dna(sb_random *random, uint8_t *bases, size_t length);

/* Writes `length` bases to homolog: a copy of bases with about mutation_percent substitutions and a
 * tenth as many indels. Reads at most `length` bases. */
void sb_generate_dna_homolog(sb_random *random, const uint8_t *bases, size_t length,
                             uint32_t mutation_percent, uint8_t *homolog);

/* Packs unambiguous bases four per byte. packed must be zero-initialized. */
void sb_pack_dna(const uint8_t *bases, size_t length, uint8_t *packed);

/* Writes to homolog a copy of residues with about mutation_percent substitutions and a tenth as
 * many short indels. Returns its length, at most capacity. */
size_t sb_generate_protein_homolog(sb_random *random, const uint8_t *residues, size_t length,
                                   uint32_t mutation_percent, uint8_t *homolog, size_t capacity);
