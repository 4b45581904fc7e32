#include "engine/db/base_generator.h"

#include "engine/seq/alphabet.h"

constexpr int LAG = SB_BASE_GENERATOR_LAG;
constexpr int TAP_OFFSET = 13;
constexpr int WARM_UP_DRAWS = 10 * LAG;

static uint32_t draw_number(sb_base_generator *generator) {
    uint32_t index = generator->index = (generator->index + LAG - 1) % LAG;
    generator->state[index] += generator->state[(index + TAP_OFFSET) % LAG];
    return generator->state[index] >> 1;
}

void sb_base_generator_init(sb_base_generator *generator, uint32_t sequence_length) {
    generator->index = 0;
    uint32_t word = sequence_length;
    for (int i = 0; i < LAG; i++, word = word * 1103515245 + 12345) generator->state[i] = word;
    for (int i = 0; i < WARM_UP_DRAWS; i++) draw_number(generator);
}

uint8_t sb_base_generator_draw_base(sb_base_generator *generator, uint8_t code) {
    uint32_t number = draw_number(generator), allowed_bases = code;
    if (!code || code == SB_BASE_N) return number % 4;
    for (number %= (uint32_t)__builtin_popcount(code); number; number--)
        allowed_bases &= allowed_bases - 1;
    return (uint8_t)__builtin_ctz(allowed_bases);
}
