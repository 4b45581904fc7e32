/* A prefilter for gapped DNA extensions, one per lane. It scores a fixed band of diagonals for a
 * fixed number of rows, with affine gap costs and no X-drop. */
#pragma once

#include "kernels/simd/isa.h"

#include <stdint.h>

constexpr int SB_DNA_BAND_LANES = 64;
constexpr int SB_DNA_BAND_ROWS = 96;
constexpr int SB_DNA_BAND_HALF_WIDTH = 12; /* diagonals on each side of the starting diagonal */
constexpr int SB_DNA_BAND_COLUMNS = SB_DNA_BAND_ROWS + SB_DNA_BAND_HALF_WIDTH;

/* Alignment scores saturate at the limits of int8_t. */
typedef struct {
    int8_t reward, penalty;
    int8_t gap_open_extend, gap_extend; /* costs of a gap's first base and of each further base */
} sb_dna_band_scoring;

typedef struct {
    /* Input: packed bases, ordered outward from the extension's starting point. */
    uint8_t query[SB_DNA_BAND_ROWS / 4][SB_DNA_BAND_LANES],
        subject[SB_DNA_BAND_COLUMNS / 4][SB_DNA_BAND_LANES];
    /* Output: the best score in the band, and the best score in its last row. */
    int8_t best_scores[SB_DNA_BAND_LANES], last_row_scores[SB_DNA_BAND_LANES];
} sb_dna_band_batch;

typedef struct {
    void (*score_batch)(sb_dna_band_scoring scoring, sb_dna_band_batch *batch);
} sb_dna_band_kernels;

SB_KERNEL_FAMILY(sb_dna_band_kernels)
