/* Sum statistics: the E-value of a set of linked HSPs (Karlin and Altschul, 1993). `normalized_sum`
 * is the sum of sb_normalize_score over the set; `score` and `subject_length` are as in evalue.h.
 */
#pragma once

#include "engine/stats/evalue.h"

/* Adjacent linked HSPs overlap by at most SB_LINK_OVERLAP residues, and are at most SB_LINK_GAP
 * apart on the protein sequence and model->max_intron_length apart on the translated one. */
constexpr int SB_LINK_OVERLAP = 9;
constexpr int SB_LINK_GAP = 40;

/* Returns the factor by which each additional HSP reduces the prior weight of a set; 0 without sum
 * statistics. */
static inline double sb_get_gap_decay_rate(const sb_scoring_model *model) {
    return !model->links_hsps ? 0 : model->options.ungapped ? 0.5 : 0.1;
}

/* Returns the E-value of an unlinked HSP under sum statistics. */
double sb_compute_single_hsp_evalue(const sb_scoring_model *model, const sb_context *context,
                                    double score, uint32_t subject_length);

/* A chain of one HSP, in a search without gaps. */
double sb_single_chain_evalue(const sb_scoring_model *model, const sb_context *context,
                              double normalized_sum);

/* Returns the E-value of `hsp_count` >= 2 HSPs within the linking distances. Used for gapped
 * searches and for the small-gap chains of ungapped searches. */
double sb_compute_linked_evalue(const sb_scoring_model *model, const sb_context *context,
                                uint32_t hsp_count, double normalized_sum, uint32_t subject_length);

/* Returns the E-value of `hsp_count` >= 2 collinear HSPs at any distance, in an ungapped search. */
double sb_compute_large_gap_evalue(const sb_scoring_model *model, const sb_context *context,
                                   uint32_t hsp_count, double normalized_sum,
                                   uint32_t subject_length);

/* In an ungapped search, an HSP can join a small-gap or large-gap chain if it scores above the
 * respective cutoff. */
typedef struct {
    int32_t small_gap; /* 0 if the sequences are too short for small-gap chains */
    int32_t large_gap;
} sb_chain_cutoffs;

sb_chain_cutoffs sb_compute_chain_cutoffs(const sb_scoring_model *model, const sb_context *contexts,
                                          uint32_t context_count, uint32_t subject_length);

/* Returns the multiple-testing factor of a chain's E-value: 2 if both chain types were tried. */
static inline double sb_get_chain_choice_factor(sb_chain_cutoffs cutoffs) {
    return cutoffs.small_gap ? 2 : 1;
}
