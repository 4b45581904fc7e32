/* Each lane scores one band. Scores are biased by -128, so that saturation implements the zero
 * floor of local alignment. */
#include "kernels/seed/band_filter.h"
#include "kernels/simd/vec_transpose.h"

#include <string.h>

constexpr int MAX_COLUMNS = SB_TILE_GROUP_SIZE + 2 * SB_WIDE_FLANK + SB_WIDE_DIAGONALS;

typedef struct {
    int tile_rows, flank, diagonal_count;
} band_shape;

/* One vector of bands. On diagonal d, row r is aligned to column r + d. */
typedef struct {
    const uint16_t *query; /* points to row 0 */
    int row_count, column_count;
    const uint8_t *subjects;          /* subjects + band offset is the band's column 0 */
    const uint32_t *prefetch_offsets; /* offsets of the bands to prefetch next */
    size_t prefetch_count;
    vec columns[MAX_COLUMNS];
} band_vector;

/* In each lane, replaces every residue beyond the first sentinel with a sentinel. */
SB_INLINE void mask_beyond_sentinel(vec *column, int count, int direction) {
    vec sentinel_mask = v_zero();
    for (int i = 0; i < count; i++, column += direction) {
        sentinel_mask = V(min_epi8)(sentinel_mask, *column); /* only sentinels are negative */
        *column = V(max_epu8)(*column, sentinel_mask);
    }
}

SB_INLINE void prefetch_bands(band_vector *bands, size_t count) {
    for (; count && bands->prefetch_count; count--, bands->prefetch_count--) {
        const uint8_t *first = bands->subjects + *bands->prefetch_offsets++;
        for (int column = 0; column < bands->column_count; column += 64)
            __builtin_prefetch(first + column, 0, 2);
        __builtin_prefetch(first + bands->column_count - 1, 0, 2);
    }
}

SB_INLINE vec score_coarse_vector(const sb_band_query *tile, band_vector *bands) {
    constexpr int GROUPS = SB_COARSE_DIAGONALS / SB_COARSE_GROUP_SIZE;
    const vec zero = V(set1_epi8)(INT8_MIN);
    const vec open = V(set1_epi8)(tile->gap_open), extend = V(set1_epi8)(tile->gap_extend);
    vec score[SB_COARSE_DIAGONALS], group_max[GROUPS], best = zero;
    for (int d = 0; d < SB_COARSE_DIAGONALS; d++) score[d] = zero;
    for (int g = 0; g < GROUPS; g++) group_max[g] = zero;
    size_t prefetches_per_step = VEC_BYTES * SB_COARSE_ROW_STEP / (size_t)bands->row_count + 1;

    for (int row = 0; row < bands->row_count; row += SB_COARSE_ROW_STEP) {
        prefetch_bands(bands, prefetches_per_step);
        vec score_rows[SB_COARSE_ROW_STEP];
        SB_UNROLL for (int r = 0; r < SB_COARSE_ROW_STEP; r++) {
            score_rows[r] = v_load(tile->blocks->reduced_rows + bands->query[row + r]);
        }
        const vec *columns = bands->columns + row;
        SB_UNROLL for (int g = 0; g < GROUPS; g++) {
            vec gap_score = V(subs_epi8)(group_max[g], open);
            SB_UNROLL for (int i = 0; i < SB_COARSE_GROUP_SIZE; i++) {
                int d = g * SB_COARSE_GROUP_SIZE + i;
                vec sum = V(max_epi8)(score[d], gap_score);
                SB_UNROLL for (int r = 0; r < SB_COARSE_ROW_STEP; r++) {
                    sum = V(adds_epi8)(sum, V(shuffle_epi8)(score_rows[r], columns[d + r]));
                }
                score[d] = sum;
                group_max[g] = i ? V(max_epi8)(group_max[g], sum) : sum;
            }
            best = V(max_epi8)(best, group_max[g]);
        }
        SB_UNROLL for (int g = 1; g < GROUPS; g++) {
            int reverse_g = GROUPS - 1 - g;
            group_max[g] = V(max_epi8)(group_max[g], V(subs_epi8)(group_max[g - 1], extend));
            group_max[reverse_g] =
                V(max_epi8)(group_max[reverse_g], V(subs_epi8)(group_max[reverse_g + 1], extend));
        }
    }
    return best;
}

SB_INLINE vec score_affine_vector(const sb_band_query *tile, band_vector *bands,
                                  const int diagonal_count) {
    const vec zero = V(set1_epi8)(INT8_MIN), extend = V(set1_epi8)(tile->gap_extend);
    const vec open = V(set1_epi8)((int8_t)(tile->gap_open + tile->gap_extend));
    vec h_row[SB_WIDE_DIAGONALS], f_row[SB_WIDE_DIAGONALS + 1], best = zero;
    for (int d = 0; d < diagonal_count; d++) h_row[d] = f_row[d + 1] = zero;

    for (int row = 0; row < bands->row_count; row++) {
        prefetch_bands(bands, 1);
        v8_table score_rows = v8_table_load(tile->blocks->residue_rows + bands->query[row]);
        const vec *columns = bands->columns + row;
        vec e_score = zero;
        SB_UNROLL for (int d = 0; d < diagonal_count; d++) {
            vec match_score = V(adds_epi8)(h_row[d], v8_look_up(score_rows, columns[d]));
            vec open_score = V(subs_epi8)(match_score, open);
            best = V(max_epi8)(best, match_score);
            h_row[d] = V(max_epi8)(V(max_epi8)(match_score, f_row[d + 1]), e_score);
            f_row[d] = V(max_epi8)(V(subs_epi8)(f_row[d + 1], extend), open_score);
            e_score = V(max_epi8)(V(subs_epi8)(e_score, extend), open_score);
        }
    }
    return best;
}

SB_INLINE void score_bands(const sb_band_query *tile, const uint32_t *band_offsets, size_t count,
                           uint8_t *scores, const band_shape shape) {
    const int flank = shape.flank, diagonal_count = shape.diagonal_count;
    int before = tile->rows_before < flank ? tile->rows_before : flank;
    int after =
        tile->rows_after < shape.tile_rows + flank ? tile->rows_after : shape.tile_rows + flank;
    int tile_column = before + diagonal_count / 2; /* the column aligned to the tile's first row */
    band_vector bands;
    bands.query = tile->blocks->queries + tile->tile_start - before;
    bands.row_count = before + after;
    bands.column_count =
        (before + (after < SB_QUERY_TILE_SIZE ? SB_QUERY_TILE_SIZE : after) + diagonal_count + 15) /
        16 * 16;
    bands.subjects = tile->blocks->subjects - tile_column;
    bands.prefetch_offsets = band_offsets;
    bands.prefetch_count = count;
    prefetch_bands(&bands, VEC_BYTES);

    for (size_t first = 0; first < count; first += VEC_BYTES) {
        size_t lane_count = count - first < VEC_BYTES ? count - first : VEC_BYTES;
        uint32_t starts[VEC_BYTES] = {};
        memcpy(starts, band_offsets + first, lane_count * sizeof *starts);
        for (int column = 0; column < bands.column_count; column += 16)
            v_gather_columns(bands.subjects + column, starts, bands.columns + column, 1);
        if (shape.tile_rows == SB_QUERY_TILE_SIZE) {
            int last = tile_column + SB_QUERY_TILE_SIZE - 1;
            mask_beyond_sentinel(bands.columns + tile_column, tile_column + 1, -1);
            mask_beyond_sentinel(bands.columns + last, bands.column_count - last, 1);
        }

        bands.prefetch_offsets = band_offsets + first + lane_count;
        bands.prefetch_count =
            count - first - lane_count < VEC_BYTES ? count - first - lane_count : VEC_BYTES;
        vec best = diagonal_count == SB_COARSE_DIAGONALS
                       ? score_coarse_vector(tile, &bands)
                       : score_affine_vector(tile, &bands, diagonal_count);
        best = v_xor(best, V(set1_epi8)(INT8_MIN));
        memcpy(scores + first, &best, lane_count);
    }
}

static void score_coarse(const sb_band_query *tile, const uint32_t *band_offsets, size_t count,
                         uint8_t *scores) {
    score_bands(tile, band_offsets, count, scores,
                (band_shape){SB_QUERY_TILE_SIZE, SB_COARSE_FLANK, SB_COARSE_DIAGONALS});
}

static void score_narrow(const sb_band_query *tile, const uint32_t *band_offsets, size_t count,
                         uint8_t *scores) {
    score_bands(tile, band_offsets, count, scores,
                (band_shape){SB_QUERY_TILE_SIZE, SB_NARROW_FLANK, SB_NARROW_DIAGONALS});
}

static void score_wide(const sb_band_query *tile, const uint32_t *band_offsets, size_t count,
                       uint8_t *scores) {
    score_bands(tile, band_offsets, count, scores,
                (band_shape){SB_TILE_GROUP_SIZE, SB_WIDE_FLANK, SB_WIDE_DIAGONALS});
}

static void score_diagonal(const sb_band_query *tile, const uint32_t *band_offsets, size_t count,
                           uint8_t *scores) {
    score_bands(tile, band_offsets, count, scores,
                (band_shape){SB_QUERY_TILE_SIZE, SB_DIAGONAL_FLANK, 1});
}

const sb_band_kernels SB_VARIANT(sb_band_kernels) = {score_coarse, score_narrow, score_wide,
                                                     score_diagonal};
