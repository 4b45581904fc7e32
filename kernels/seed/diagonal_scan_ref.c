#include "kernels/seed/diagonal_scan.h"

static void build_profile(const sb_diagonal_query *query) { (void)query; }

static void find_diagonals(const sb_diagonal_query *query, const uint8_t *subject, size_t length,
                           int cutoff, sb_diagonal_hit_set hits) {
    for (size_t diagonal = 1; diagonal < query->length + length; diagonal++) {
        size_t i = diagonal < query->length ? query->length - diagonal : 0;
        int score = 0;
        for (size_t j = diagonal + i - query->length; i < query->length && j < length; i++, j++) {
            score += sb_diagonal_get_score_row(query, i)[subject[j]];
            score = score < 0 ? 0 : score > SB_DIAGONAL_MAX_SCORE ? SB_DIAGONAL_MAX_SCORE : score;
            if (score >= cutoff) sb_diagonal_add_hit(hits, diagonal, j, j + 1);
        }
    }
}

const sb_diagonal_kernels sb_diagonal_kernels_reference = {build_profile, find_diagonals};
