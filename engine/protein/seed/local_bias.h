/* Measures the local composition bias of a query. Biased regions score highly against many
 * unrelated subjects, and composition-based statistics then discard those alignments. Subtracting
 * the bias from the seed filters' scores discards most of them before they are aligned. */
#pragma once

#include "engine/stats/context.h"

constexpr int SB_MAX_LOCAL_BIAS = 3;

/* Sets biases[i], from 0 to SB_MAX_LOCAL_BIAS, to the amount by which residue i of `context` scores
 * higher against its neighbors than against random residues. */
void sb_compute_local_biases(const sb_scoring_model *model, const sb_context *context,
                             uint8_t *biases);
