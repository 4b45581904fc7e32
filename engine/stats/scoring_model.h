/* The scoring model of a search. It depends only on the options and the totals of the entire
 * database, so it is identical on every rank. Read-only after initialization. */
#pragma once

#include "engine/base/status.h"
#include "engine/seq/translate.h"
#include "engine/stats/frequency_ratios.h"
#include "engine/stats/karlin.h"
#include "engine/stats/scoring_options.h"

typedef struct {
    uint64_t letter_count, sequence_count;
    uint32_t min_length; /* the length of the shortest sequence of -subject; 0 for -db */
    uint32_t max_length;
} sb_db_totals;

/* The function max(slope * score + intercept, min_value). */
typedef struct {
    double slope, intercept, min_value;
} sb_score_line;

/* Spouge's finite-size correction for the lengths of the two sequences (Park et al., 2012). */
typedef struct {
    bool enabled;
    const sb_gap_statistics *parameters;        /* source of the three lines, for reports */
    sb_score_line length, variance, covariance; /* of a random alignment's length */
} sb_finite_size_correction;

typedef struct {
    sb_scoring_options options;
    sb_isa isa;
    sb_db_totals totals;
    /* Indexed by [query residue][subject residue]. Code 0 and the padding score INT8_MIN. */
    alignas(64) int8_t matrix[SB_MATRIX_DIMENSION][SB_MATRIX_DIMENSION];
    /* The same for the X-drop kernels, except that DNA code 0 and its padding score INT16_MIN. */
    int16_t matrix16[SB_MATRIX_DIMENSION][SB_MATRIX_DIMENSION];
    int32_t max_score;                        /* of `matrix` */
    double background[SB_MATRIX_DIMENSION];   /* frequency by residue code */
    const sb_matrix_data *matrix_data;        /* for protein only */
    sb_frequency_ratios ratios;               /* for protein only */
    sb_genetic_code query_code, subject_code; /* set only for translated sequences */

    sb_karlin standard_karlin; /* ungapped, for the background composition */
    sb_karlin gapped_karlin;   /* tabulated; standard_karlin if !has_gap_statistics */
    bool has_gap_statistics;   /* if false, E-values use each context's ungapped parameters */
    bool even_scores;          /* odd scores are rounded down for E-values */
    /* The expected length of a random alignment is a * score + beta. If `a` is 0, lambda / H is
     * used. */
    double a, beta;
    sb_finite_size_correction finite_size;
    double effective_letter_count; /* database size; in residues if translated */

    bool links_hsps;           /* whether sum statistics apply */
    bool uses_ungapped_chains; /* linking uses small-gap and large-gap chains */
    int32_t max_intron_length; /* in residues; see sum_statistics.h */

    int32_t xdrop_preliminary, xdrop_final;
    int32_t xdrop_scaled;      /* xdrop_final for an sb_scaled_matrix */
    double preliminary_evalue; /* maximum E-value of a preliminary HSP */
} sb_scoring_model;

/* Whether sequences are aligned as nucleotides, as in blastn. */
static inline bool sb_is_nucleotide_search(const sb_scoring_model *model) {
    return model->options.program->query == SB_SEQUENCE_NUCLEOTIDE;
}

/* The cutoff of any-gap chains decreases as the subject's fraction of the database grows. From
 * about one half, random HSPs anywhere in the pair join the chains. */
static inline bool sb_chains_random_hsps(const sb_scoring_model *model, uint32_t subject_length) {
    return model->uses_ungapped_chains &&
           2 * (uint64_t)subject_length >= model->totals.letter_count;
}

/* Returns 1 if gaps lower lambda no more than BLOSUM62's default costs do, and less if they are
 * cheaper. */
static inline double sb_compute_gap_stringency(const sb_scoring_model *model) {
    const double default_lambda_ratio = 0.83, stringency = model->gapped_karlin.lambda /
                                                           model->standard_karlin.lambda /
                                                           default_lambda_ratio;
    return stringency < 1 ? stringency : 1;
}

/* Returns the code that replaces hard-masked residues: N or X. */
static inline uint8_t sb_get_mask_residue(const sb_scoring_model *model) {
    return sb_is_nucleotide_search(model) ? SB_BASE_N : SB_RESIDUE_X;
}

/* SB_EINPUT: an unknown matrix, or gap costs that have no statistics. */
sb_status sb_scoring_model_init(sb_scoring_model *model, const sb_scoring_options *options,
                                sb_db_totals totals, sb_isa isa, sb_error *err);
