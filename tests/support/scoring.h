/* BLAST's default scoring systems for tests, and encoding of sequences from strings. */
#pragma once

#include "engine/run/options.h"

/* Returns the defaults of program (blastp, blastx, tblastn or blastn), without query filtering. */
sb_search_options sb_test_get_default_options(const char *program);

/* The model lasts until the next call. */
const sb_scoring_model *sb_test_build_scoring_model(const sb_search_options *options,
                                                    uint64_t letter_count, uint64_t sequence_count,
                                                    sb_isa isa);

/* The parameters and input options of the last call of sb_test_build_scoring_model. */
const sb_search_parameters *sb_test_get_parameters(void);
const sb_input_options *sb_test_get_input_options(void);

/* Writes the index in alphabet of each character of text to codes, with SB_LOWER_CASE set for
 * lowercase. Returns the length. */
uint32_t sb_test_encode_sequence(const char *alphabet, const char *text, uint8_t *codes);
