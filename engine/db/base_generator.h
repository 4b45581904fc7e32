/* Generates the random bases that packed DNA stores at ambiguous positions. blastn's preliminary
 * stage reads them, so its results match BLAST+'s only if the same bases are drawn. BLAST+ seeds an
 * additive lagged Fibonacci generator with each sequence's length. */
#pragma once

#include <stdint.h>

constexpr int SB_BASE_GENERATOR_LAG = 33;

typedef struct {
    uint32_t state[SB_BASE_GENERATOR_LAG];
    uint32_t index; /* of the oldest state word; decremented by each draw */
} sb_base_generator;

void sb_base_generator_init(sb_base_generator *generator, uint32_t sequence_length);

/* Returns one of the bases (0 to 3) that the ambiguity `code` allows. Code 0 allows all. */
uint8_t sb_base_generator_draw_base(sb_base_generator *generator, uint8_t code);
