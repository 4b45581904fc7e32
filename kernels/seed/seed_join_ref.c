#include "kernels/seed/seed_join.h"

#include <string.h>

static void load_tile(sb_subject_tile *tile, const uint8_t *subjects, const uint32_t *positions,
                      size_t count) {
    (void)subjects;
    memcpy(tile->positions, positions, count * sizeof *positions);
    tile->count = count;
}

/* Returns the best score of an ungapped extension that starts at score. After each step, the sum
 * saturates at the limits of int8_t, as in the vector variants. */
static int extend_flank(const sb_sequence_blocks *blocks, const uint16_t *query,
                        const uint8_t *subject, int direction, int column_count, int score) {
    int best = score;
    for (int i = 0; i < column_count; i++) {
        score += sb_get_reduced_score(blocks, query[i * direction], subject[i * direction]);
        if ((i + 1) % SB_FLANK_STEP) continue;
        score = score < INT8_MIN ? INT8_MIN : score > INT8_MAX ? INT8_MAX : score;
        if (score > best) best = score;
    }
    return best;
}

static size_t join_seeds(sb_subject_tile *tile, const sb_sequence_blocks *blocks,
                         const sb_query_seed *seeds, size_t seed_count, sb_seed_hit *out) {
    size_t count = 0;
    for (size_t q = 0; q < seed_count; q++) {
        const bool is_short = seeds[q].has_short_flanks;
        for (size_t s = 0; s < tile->count; s++) {
            const uint16_t *query = blocks->queries + seeds[q].position;
            const uint8_t *subject = blocks->subjects + tile->positions[s];
            int left_score = extend_flank(blocks, query - 1, subject - 1, -1,
                                          is_short ? SB_SHORT_FLANK_LEFT : SB_FLANK_LEFT, 0);
            if (extend_flank(blocks, query, subject, 1,
                             is_short ? SB_SHORT_FLANK_RIGHT : SB_FLANK_RIGHT,
                             left_score) > seeds[q].ungapped_cutoff)
                out[count++] = (sb_seed_hit){seeds[q].position, tile->positions[s]};
        }
    }
    return count;
}

const sb_join_kernels sb_join_kernels_reference = {load_tile, join_seeds};
