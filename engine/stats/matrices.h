/* The protein score matrices, with their statistical parameters and target frequencies. */
#pragma once

#include "engine/seq/alphabet.h"

#include <stddef.h>
#include <stdint.h>

/* The residue order of all tables that cover only the standard residues. */
#define SB_STANDARD_LETTERS "ARNDCQEGHILKMFPSTWYV"

/* The frequency of each standard residue in proteins (Robinson and Robinson, 1991); the sum is
 * 1. */
extern const double sb_background_frequencies[SB_STANDARD_RESIDUE_COUNT];

/* Parameters fitted by simulation for one pair of gap costs. `a` and `beta` determine the expected
 * length of a random alignment; `alpha` and `sigma` its variance and covariance, for Spouge's
 * E-value. */
typedef struct {
    int open, extend;
    double lambda, k, h, a, beta, alpha, sigma;
} sb_gap_statistics;

/* The standard residues are followed by B, Z and J, each of which represents two of them. */
constexpr int SB_AMBIGUOUS_RESIDUE_COUNT = 3;
constexpr int SB_SCORED_RESIDUES = SB_STANDARD_RESIDUE_COUNT + SB_AMBIGUOUS_RESIDUE_COUNT;

typedef struct {
    uint8_t code, first, second; /* first and second index SB_STANDARD_LETTERS */
} sb_ambiguous_residue;

extern const sb_ambiguous_residue sb_ambiguous_residues[SB_AMBIGUOUS_RESIDUE_COUNT];

/* The symmetric tables store their lower triangle in row-major order. */
typedef struct {
    const char *name;
    sb_gap_statistics ungapped;
    const sb_gap_statistics *gap_statistics;
    size_t gap_statistics_count;
    int8_t stop_score; /* of a stop codon against any residue */
    double stop_ratio; /* frequency ratio equivalent to stop_score */
    int8_t scores[SB_SCORED_RESIDUES * (SB_SCORED_RESIDUES + 1) / 2];
    double joint_probabilities[SB_STANDARD_RESIDUE_COUNT * (SB_STANDARD_RESIDUE_COUNT + 1) /
                               2]; /* target frequencies */
} sb_matrix_data;

extern const sb_matrix_data sb_blosum45, sb_blosum50, sb_blosum62, sb_blosum80, sb_blosum90,
    sb_pam30, sb_pam70, sb_pam250;
/* Has no target frequencies, so no composition adjustment, PSSM or reduced alphabet. */
extern const sb_matrix_data sb_identity_matrix;

/* Returns the matrix called `name`, ignoring case, or nullptr if there is none. */
const sb_matrix_data *sb_find_matrix(const char *name);

/* sb_residue_rows maps a residue code to its row in `scores`. X and O map to SB_ROW_X, a stop codon
 * to SB_ROW_STOP, and codes that are not residues to SB_NO_ROW. */
enum { SB_ROW_X = SB_SCORED_RESIDUES, SB_ROW_STOP, SB_NO_ROW };
extern const uint8_t sb_residue_rows[SB_MATRIX_DIMENSION];

static inline size_t sb_get_triangular_index(size_t i, size_t j) {
    return i > j ? i * (i + 1) / 2 + j : j * (j + 1) / 2 + i;
}

void sb_matrix_expand(const sb_matrix_data *matrix_data,
                      int8_t matrix[SB_MATRIX_DIMENSION][SB_MATRIX_DIMENSION]);
