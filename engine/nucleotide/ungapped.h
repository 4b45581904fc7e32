/* BLAST's rules for word hits and ungapped extension, on one diagonal of packed bases. Positions
 * are subject coordinates. */
#pragma once

#include "engine/align/parameters.h"
#include "engine/nucleotide/diagonal.h"
#include "engine/nucleotide/word.h"

/* For a k-mer hit at `position`, returns the start of the run of seedable matches that contains it,
 * or of the discontiguous word. Returns -1 if no word matches, or if the run also has a k-mer hit
 * `period` bases earlier. */
int32_t sb_find_seed_start(const sb_nucleotide_diagonal *diagonal, const sb_nucleotide_word *word,
                           int32_t position, int32_t period);

typedef enum {
    SB_SEED_OVERLAPPING, /* overlaps an earlier accepted word hit */
    SB_SEED_UNPAIRED,    /* is not the second of two hits within a nonzero window size */
    SB_SEED_EXTENDABLE,
} sb_seed_kind;

/* Hits before `min_position` are ignored. */
sb_seed_kind sb_classify_seed(const sb_nucleotide_diagonal *diagonal,
                              const sb_nucleotide_word *word, int32_t seed, int32_t window_size,
                              int32_t min_position);

/* Returns whether a diagonal within -off_diagonal_range has a first hit for the unpaired `seed`. */
bool sb_has_off_diagonal_hit(const sb_nucleotide_diagonal *diagonal, const sb_nucleotide_word *word,
                             const sb_search_parameters *parameters, int32_t seed);

typedef struct {
    int32_t start, end, score;
} sb_ungapped_segment;

/* Extends `seed` in both directions into *segment. Returns whether BLAST would find it and its
 * score reaches the context's gap trigger. */
bool sb_extend_ungapped(const sb_nucleotide_diagonal *diagonal,
                        const sb_search_parameters *parameters, int32_t seed,
                        sb_ungapped_segment *segment);
