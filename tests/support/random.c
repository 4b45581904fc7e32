#include "tests/support/random.h"

#include "engine/seq/alphabet.h"

uint32_t sb_random_draw_below(sb_random *random, uint32_t limit) {
    /* Knuth's MMIX generator; the xorshift and multiply mix the weak low bits of small seeds. */
    random->state = random->state * 6364136223846793005U + 1442695040888963407U;
    uint64_t mixed = (random->state ^ random->state >> 29) * 0x9E3779B97F4A7C15U;
    return (uint32_t)((mixed >> 32) * limit >> 32);
}

void sb_generate_protein(sb_random *random, uint8_t *residues, size_t length) {
    static const char weighted_residues[] = "AAAACDDDEEEFFGGGGHIIIKKKLLLLLMNNPPPQQRRRSSSSTTTVVVWYY";
    for (size_t i = 0; i < length; i++)
        residues[i] = (uint8_t)sb_encode_residue(
            weighted_residues[sb_random_draw_below(random, sizeof weighted_residues - 1)]);
}

size_t sb_generate_protein_homolog(sb_random *random, const uint8_t *residues, size_t length,
                                   uint32_t mutation_percent, uint8_t *homolog, size_t capacity) {
    size_t homolog_length = 0, pending_insertions = 0;
    for (size_t i = 0; i < length && homolog_length < capacity;) {
        if (pending_insertions) {
            sb_generate_protein(random, homolog + homolog_length++, 1);
            pending_insertions--;
        } else if (sb_random_draw_below(random, 1000) < mutation_percent) {
            size_t gap_length = 1 + sb_random_draw_below(random, 6);
            if (sb_random_draw_below(random, 2))
                i += gap_length;
            else
                pending_insertions = gap_length;
        } else {
            homolog[homolog_length] = residues[i++];
            if (sb_random_draw_below(random, 100) < mutation_percent)
                sb_generate_protein(random, homolog + homolog_length, 1);
            homolog_length++;
        }
    }
    return homolog_length;
}

void sb_generate_dna(sb_random *random, uint8_t *bases, size_t length) {
    for (size_t i = 0; i < length; i++) bases[i] = (uint8_t)(1 << sb_random_draw_below(random, 4));
}

void sb_generate_dna_homolog(sb_random *random, const uint8_t *bases, size_t length,
                             uint32_t mutation_percent, uint8_t *homolog) {
    for (size_t source = 0, destination = 0; destination < length; source++, destination++) {
        if (source > 2 && sb_random_draw_below(random, 1000) < mutation_percent)
            source = source + sb_random_draw_below(random, 7) - 3;
        if (source >= length || sb_random_draw_below(random, 100) < mutation_percent)
            sb_generate_dna(random, homolog + destination, 1);
        else
            homolog[destination] = bases[source];
    }
}

void sb_pack_dna(const uint8_t *bases, size_t length, uint8_t *packed) {
    for (size_t i = 0; i < length; i++)
        packed[i / 4] |= (uint8_t)(__builtin_ctz(bases[i]) << (6 - 2 * (i % 4)));
}
