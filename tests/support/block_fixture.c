#include "tests/support/block_fixture.h"

#include "engine/base/memory.h"
#include "kernels/seed/band_filter.h"

#include <string.h>

static void fill_scores(sb_random *random, int8_t *scores, size_t count, int min_score,
                        int max_score) {
    for (size_t i = 0; i < count; i++)
        scores[i] = (int8_t)(min_score + (int)sb_random_draw_below(
                                             random, (uint32_t)(max_score - min_score + 1)));
}

sb_block_fixture *sb_block_fixture_create(sb_random *random, uint32_t query_length,
                                          uint32_t subject_block_length,
                                          uint32_t max_subject_length, int min_score,
                                          int max_score) {
    sb_block_fixture *fixture = sb_pages_alloc(sizeof *fixture);
    fixture->query_length = query_length;
    fixture->subject_block_length = subject_block_length;
    for (int row = SB_SENTINEL_ROW + 1; row < SB_FIXTURE_ROW_COUNT; row++) {
        int8_t scores[16];
        fill_scores(random, scores, 16, min_score, max_score);
        for (int c = 0; c < 16; c++)
            sb_set_reduced_score(&fixture->reduced_rows[row], c, scores[c]);
        fill_scores(random, fixture->residue_rows[row].scores, 31, min_score, max_score);
    }

    fixture->query_memory = SB_NEW(uint16_t, query_length + 2 * SB_BLOCK_PADDING);
    uint16_t *query = fixture->query_memory + SB_BLOCK_PADDING;
    for (uint32_t i = 0; i < query_length; i++)
        query[i] = (uint16_t)(1 + sb_random_draw_below(random, SB_FIXTURE_ROW_COUNT - 1));

    size_t size = subject_block_length + 2 * SB_BLOCK_PADDING +
                  SB_TILE_GROUP_SIZE; /* for the wide band filter */
    fixture->subject_memory = memset(sb_alloc(size, 1), SB_SENTINEL, size);
    uint8_t *subjects = fixture->subject_memory + SB_BLOCK_PADDING;
    for (uint32_t position = SB_SEQUENCE_SPACING; position < subject_block_length;
         position += SB_SEQUENCE_SPACING)
        for (uint32_t end = position + 1 + sb_random_draw_below(random, max_subject_length);
             position < SB_MIN(end, subject_block_length); position++)
            subjects[position] = (uint8_t)sb_random_draw_below(random, 31);

    fixture->blocks =
        (sb_sequence_blocks){subjects, query, fixture->reduced_rows, fixture->residue_rows};
    return fixture;
}

void sb_block_fixture_destroy(sb_block_fixture *fixture) {
    free(fixture->query_memory);
    free(fixture->subject_memory);
    sb_pages_free(fixture, sizeof *fixture);
}

uint32_t sb_block_fixture_draw_position(sb_random *random, const sb_block_fixture *fixture) {
    for (;;) {
        uint32_t position = sb_random_draw_below(random, fixture->subject_block_length);
        if (fixture->blocks.subjects[position] != SB_SENTINEL) return position;
    }
}
