/* Seeded random multiple sequence alignments. */
#pragma once

#include "engine/pssm/msa.h"
#include "tests/support/random.h"

/* Returns a random query of `length` residues and homolog_count homologs, each aligned over up to
 * three ranges, with gaps and X. */
sb_msa sb_generate_msa(sb_random *random, uint32_t length, size_t homolog_count);
