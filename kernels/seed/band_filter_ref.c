#include "kernels/seed/band_filter.h"

#include <limits.h>
#include <stdlib.h>

static int max(int a, int b) { return a > b ? a : b; }
static int min(int a, int b) { return a < b ? a : b; }
static int clamp_to_uint8(int score) { return min(max(score, 0), UINT8_MAX); }

/* The columns [first, end) of a band's subject, relative to the band offset. */
typedef struct {
    const uint8_t *residues;
    int first, end;
} subject_range;

static subject_range find_subject_range(const sb_band_query *tile, uint32_t band_offset) {
    subject_range subject = {tile->blocks->subjects + band_offset, 0, 0};
    while (subject.first < SB_QUERY_TILE_SIZE && subject.residues[subject.first] == SB_SENTINEL)
        subject.first++;
    subject.end = subject.first;
    while (subject.first > -SB_BLOCK_PADDING && subject.residues[subject.first - 1] != SB_SENTINEL)
        subject.first--;
    while (subject.end < SB_BLOCK_PADDING && subject.residues[subject.end] != SB_SENTINEL)
        subject.end++;
    return subject;
}

static uint8_t get_residue(subject_range subject, int column) {
    return column >= subject.first && column < subject.end ? subject.residues[column] : SB_SENTINEL;
}

static int score_coarse_band(const sb_band_query *tile, subject_range subject) {
    constexpr int WIDTH = SB_COARSE_DIAGONALS;
    const uint16_t *query = tile->blocks->queries + tile->tile_start;
    int score[WIDTH] = {}, best = 0,
        end = min(tile->rows_after, SB_QUERY_TILE_SIZE + SB_COARSE_FLANK);
    for (int first_row = -min(tile->rows_before, SB_COARSE_FLANK); first_row < end;
         first_row += SB_COARSE_ROW_STEP) {
        int step_scores[WIDTH];
        for (int d = 0; d < WIDTH; d++) {
            for (int row = first_row; row < first_row + SB_COARSE_ROW_STEP; row++) {
                uint8_t residue = get_residue(subject, row + d - WIDTH / 2);
                score[d] = clamp_to_uint8(score[d] +
                                          sb_get_reduced_score(tile->blocks, query[row], residue));
            }
            step_scores[d] = score[d];
            best = max(best, score[d]);
        }
        for (int to = 0; to < WIDTH; to++) {
            for (int from = 0; from < WIDTH; from++) {
                int group_distance = abs(to / SB_COARSE_GROUP_SIZE - from / SB_COARSE_GROUP_SIZE);
                score[to] = max(score[to], step_scores[from] - tile->gap_open -
                                               group_distance * tile->gap_extend);
            }
        }
    }
    return best;
}

static int score_affine_band(const sb_band_query *tile, subject_range subject, int tile_rows,
                             int flank, int width) {
    const uint16_t *query = tile->blocks->queries + tile->tile_start;
    int h_row[SB_WIDE_DIAGONALS] = {}, f_row[SB_WIDE_DIAGONALS + 1] = {}, best = 0;
    int end = min(tile->rows_after, tile_rows + flank);
    for (int row = -min(tile->rows_before, flank); row < end; row++) {
        int e_score = 0;
        for (int d = 0; d < width; d++) {
            uint8_t residue = get_residue(subject, row + d - width / 2);
            int match_score =
                clamp_to_uint8(h_row[d] + sb_get_residue_score(tile->blocks, query[row], residue));
            best = max(best, match_score);
            h_row[d] = max(match_score, max(f_row[d + 1], e_score));
            f_row[d] = max(f_row[d + 1], match_score - tile->gap_open) - tile->gap_extend;
            e_score = max(e_score, match_score - tile->gap_open) - tile->gap_extend;
        }
    }
    return best;
}

static void score_coarse(const sb_band_query *tile, const uint32_t *band_offsets, size_t count,
                         uint8_t *scores) {
    for (size_t i = 0; i < count; i++)
        scores[i] = (uint8_t)score_coarse_band(tile, find_subject_range(tile, band_offsets[i]));
}

static void score_narrow(const sb_band_query *tile, const uint32_t *band_offsets, size_t count,
                         uint8_t *scores) {
    for (size_t i = 0; i < count; i++)
        scores[i] =
            (uint8_t)score_affine_band(tile, find_subject_range(tile, band_offsets[i]),
                                       SB_QUERY_TILE_SIZE, SB_NARROW_FLANK, SB_NARROW_DIAGONALS);
}

static void score_wide(const sb_band_query *tile, const uint32_t *band_offsets, size_t count,
                       uint8_t *scores) {
    for (size_t i = 0; i < count; i++) {
        subject_range unbounded = {tile->blocks->subjects + band_offsets[i], INT_MIN, INT_MAX};
        scores[i] = (uint8_t)score_affine_band(tile, unbounded, SB_TILE_GROUP_SIZE, SB_WIDE_FLANK,
                                               SB_WIDE_DIAGONALS);
    }
}

static void score_diagonal(const sb_band_query *tile, const uint32_t *band_offsets, size_t count,
                           uint8_t *scores) {
    for (size_t i = 0; i < count; i++)
        scores[i] = (uint8_t)score_affine_band(tile, find_subject_range(tile, band_offsets[i]),
                                               SB_QUERY_TILE_SIZE, SB_DIAGONAL_FLANK, 1);
}

const sb_band_kernels sb_band_kernels_reference = {score_coarse, score_narrow, score_wide,
                                                   score_diagonal};
