#include "tests/support/random_msa.h"

#include "engine/seq/alphabet.h"

static uint8_t generate_cell(sb_random *random, uint8_t query) {
    uint32_t percentile = sb_random_draw_below(random, 100);
    if (percentile < 6) return percentile ? SB_CELL_GAP : SB_RESIDUE_X;
    if (percentile < 50) sb_generate_protein(random, &query, 1);
    return query;
}

sb_msa sb_generate_msa(sb_random *random, uint32_t length, size_t homolog_count) {
    uint8_t *query = SB_NEW(uint8_t, length);
    sb_generate_protein(random, query, length);
    sb_msa msa = sb_msa_create(query, length);
    while (msa.row_count <= homolog_count) {
        uint8_t *row = sb_msa_add_row(&msa);
        for (uint32_t remaining = 1 + sb_random_draw_below(random, 3); remaining; remaining--) {
            uint32_t a = sb_random_draw_below(random, length),
                     b = sb_random_draw_below(random, length);
            for (uint32_t i = SB_MIN(a, b); i <= SB_MAX(a, b); i++)
                row[i] = generate_cell(random, query[i]);
        }
    }
    free(query);
    return msa;
}
