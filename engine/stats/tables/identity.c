/* IDENTITY, whose scores are computed in matrices.c. It has no target frequencies. The values are
 * from NCBI's BLAST+, which is in the public domain. */
#include "engine/stats/matrices.h"

static const sb_gap_statistics gap_statistics[] = {
    {15, 2, 0.2835, 0.255, 1.49, 0.19, -1, 0.24613, 0.22743},
};

const sb_matrix_data sb_identity_matrix = {
    .name = "IDENTITY",
    .ungapped = {0, 0, 0.28768, 0.282, 1.69, 0.1703, -0.3, 0.16804, 0.16804},
    .gap_statistics = gap_statistics,
    .gap_statistics_count = sizeof gap_statistics / sizeof *gap_statistics,
};
