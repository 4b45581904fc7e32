#include "engine/stats/matrices.h"

#include "engine/base/memory.h"

#include <strings.h>

const double sb_background_frequencies[SB_STANDARD_RESIDUE_COUNT] = {
    0.07805, 0.05129, 0.04487, 0.05364, 0.01925, 0.04264, 0.06295, 0.07377, 0.02199, 0.05142,
    0.09019, 0.05744, 0.02243, 0.03856, 0.05203, 0.0712,  0.05841, 0.0133,  0.03216, 0.06441};

const sb_ambiguous_residue sb_ambiguous_residues[SB_AMBIGUOUS_RESIDUE_COUNT] = {
    {2, 2, 3}, {23, 5, 6}, {27, 9, 10}};

const uint8_t sb_residue_rows[SB_MATRIX_DIMENSION] = {25, 0,  20, 4,  3,  6,  13, 7,  8,  9,  11,
                                                      10, 12, 2,  14, 5,  1,  15, 16, 19, 17, 23,
                                                      18, 21, 4,  24, 23, 22, 25, 25, 25, 25};

const sb_matrix_data *sb_find_matrix(const char *name) {
    static const sb_matrix_data *const matrices[] = {
        &sb_blosum45, &sb_blosum50, &sb_blosum62, &sb_blosum80,       &sb_blosum90,
        &sb_pam30,    &sb_pam70,    &sb_pam250,   &sb_identity_matrix};
    for (size_t i = 0; i < countof(matrices); i++)
        if (strcasecmp(name, matrices[i]->name) == 0) return matrices[i];
    return nullptr;
}

constexpr int8_t IDENTITY_MATCH = 9;
constexpr int8_t IDENTITY_MISMATCH = -5;

static int8_t get_score(const sb_matrix_data *matrix_data, size_t i, size_t j) {
    if (matrix_data == &sb_identity_matrix && SB_MAX(i, j) != SB_NO_ROW)
        return i == j && i != SB_ROW_X ? IDENTITY_MATCH : IDENTITY_MISMATCH;
    switch (SB_MAX(i, j)) {
    case SB_NO_ROW: return INT8_MIN;
    case SB_ROW_STOP: return (int8_t)(i == j ? 1 : matrix_data->stop_score);
    case SB_ROW_X: return -1;
    default: return matrix_data->scores[sb_get_triangular_index(i, j)];
    }
}

void sb_matrix_expand(const sb_matrix_data *matrix_data,
                      int8_t matrix[SB_MATRIX_DIMENSION][SB_MATRIX_DIMENSION]) {
    for (size_t a = 0; a < SB_MATRIX_DIMENSION; a++)
        for (size_t b = 0; b < SB_MATRIX_DIMENSION; b++)
            matrix[a][b] = get_score(matrix_data, sb_residue_rows[a], sb_residue_rows[b]);
}
