/* The cutoffs of the seed filters for one query context.
 *
 * BLAST extends an ungapped segment that reaches the gap trigger. The further the score of a
 * reported alignment is above the trigger, the more seeds it has and the more it gains from gaps.
 * All cutoffs are therefore functions of this score headroom, as a fraction of the trigger. The
 * constants, in fitted_constants.h, were fitted to miss about 4% of BLAST's marginal hits, even for
 * queries without homologs. A query that needs only significant hits gets the higher cutoffs of
 * cutoff_model.h. */
#pragma once

#include "engine/base/memory.h"
#include "engine/protein/seed/plan.h"

/* Cutoffs for one subject length class: a longer subject needs a higher score for an E-value. */
typedef struct {
    uint8_t bypass_cutoff; /* coarse score that passes without banded alignment */
    uint8_t accept_cutoff; /* narrow-band or wide-band score that passes */
    uint8_t reject_cutoff; /* minimum narrow-band score to try the wide band */
} sb_band_cutoffs;

constexpr int SB_LENGTH_CLASS_COUNT = 14;

/* Two classes per doubling of `length` from 32 residues on. A translated subject (`frame` != 0)
 * counts as 256 residues. */
static inline int sb_get_length_class(uint32_t length, int frame) {
    if (frame) length = 256;
    if (length < 32) return 0;
    const int bits = 31 - __builtin_clz(length);
    return SB_MIN(2 * bits - 9 + (int)(length >> (bits - 1) & 1), SB_LENGTH_CLASS_COUNT - 1);
}

/* The minimum score that passes each filter. */
typedef struct {
    int16_t word;
    int8_t ungapped; /* at least 1, which the ungapped prefilter requires */
    bool has_short_flanks;
    bool subtracts_local_bias; /* see local_bias.h */
    /* Words in a shorter run of residues between stop codons need a higher score; 0 for none. */
    uint16_t open_frame_length;
    uint8_t coarse;
    sb_band_cutoffs band_cutoffs[SB_LENGTH_CLASS_COUNT];
} sb_seed_thresholds;

/* Whether a pair is searched over its full length once one band passes, rather than only around its
 * anchors. */
static inline bool sb_is_full_length_search(const sb_scoring_model *model,
                                            const sb_context *context) {
    return !model->options.ungapped && !context->is_long &&
           model->options.program->subject == SB_SEQUENCE_PROTEIN;
}

/* 0 for BLOSUM62; positive for a matrix of lower relative entropy, whose segments are long and of
 * low identity. */
double sb_compute_entropy_deficit(const sb_scoring_model *model);

/* Only hits that pass -evalue and have a final score of at least `min_score` are needed. */
sb_seed_thresholds sb_compute_seed_thresholds(const sb_seed_plan *plan, const sb_context *context,
                                              int32_t min_score);

sb_seeding_kind sb_select_seeding_kind(const sb_search_parameters *parameters,
                                       const sb_query *query);
