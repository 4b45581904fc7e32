/* The scores and thresholds of the protein seed filters. They depend only on the scoring model and
 * one context, never on the batch or the fragment, so results do not depend on the partitioning. */
#pragma once

#include "engine/align/parameters.h"
#include "engine/hits/batch.h"
#include "kernels/seed/band_filter.h"
#include "kernels/seed/seed_words.h"

constexpr int SB_MIN_SEED_LEVEL = -12;
constexpr int SB_SEED_LEVEL_COUNT = 48;

/* How the candidates of a query are found. */
typedef enum : uint8_t {
    SB_SEEDING_SPACED, /* spaced words, at a rate that depends on the score of the needed hits */
    SB_SEEDING_BLAST_WORDS, /* a superset of BLAST's word hits, for hits near the gap trigger */
    SB_SEEDING_EXHAUSTIVE,  /* see exhaustive_scan.h */
} sb_seeding_kind;

typedef struct {
    const sb_search_parameters *parameters;
    const sb_scoring_model *model; /* &parameters->model */
    sb_seeding_kind kind;          /* the seeder omits the queries of other kinds */
    /* The first filter after the join computes the exact ungapped score, not the coarse one. */
    bool scores_diagonals;
    sb_spaced_seed shape;
    double reduced_frequency[SB_REDUCED_ALPHABET_SIZE];
    uint8_t residue_encoding[SB_MATRIX_DIMENSION]; /* residue code to encoded residue */
    int16_t word_thresholds[SB_SEED_LEVEL_COUNT];  /* indexed by level - SB_MIN_SEED_LEVEL */
    int8_t score_per_doubling; /* narrow-band cutoff increase per doubling of subject length */
    int8_t coarse_gap_open, coarse_gap_extend; /* gap costs of the coarse gapped filter */
} sb_seed_plan;

sb_spaced_seed sb_select_seed_shape(const sb_scoring_model *model);
void sb_seed_plan_init(sb_seed_plan *plan, const sb_search_parameters *parameters,
                       sb_seeding_kind kind);

/* Returns the first position from `start` on that holds a stop codon, or the context's length. */
static inline uint32_t sb_context_find_stop_codon(const sb_context *context, uint32_t start) {
    const uint8_t *stop =
        memchr(context->residues + start, SB_RESIDUE_STOP, context->length - start);
    return stop ? (uint32_t)(stop - context->residues) : context->length;
}

/* One row of a score matrix or PSSM, in the three formats that the seed filters read. */
typedef struct {
    sb_reduced_score_row reduced;
    sb_residue_score_row residues;
    sb_word_scores word;
} sb_seed_row;

sb_seed_row sb_compute_seed_row(const sb_seed_plan *plan, const int8_t scores[SB_MATRIX_DIMENSION]);
