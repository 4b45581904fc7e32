/* Computes the residue frequencies of each column of a multiple alignment, with position-based
 * sequence weights (Henikoff and Henikoff, 1994). The weights come from the column's block: the
 * rows aligned in that column, over the widest range of columns in which all of them are
 * aligned. */
#pragma once

#include "engine/pssm/msa.h"
#include "engine/pssm/pssm.h"

typedef struct {
    bool is_weighted;      /* false if only the query is aligned */
    double mean_distinct;  /* distinct residues per column, in the block's more diverse half */
    double gapless_weight; /* total weight of the rows without a gap in the column */
} sb_column_statistics;

/* Fills `statistics`, which has one element per column, and sets observed_frequencies, sigma,
 * block_length and row_count in each column of `pssm`. */
void sb_compute_weighted_frequencies(const sb_msa *msa, sb_pssm *pssm,
                                     sb_column_statistics *statistics);
