/* The constants of the protein seed filters, apart from fitted_cutoffs.h. thresholds.c and plan.c
 * have the formulas, and docs/architecture.md describes the fit. Changing a value changes search
 * results.
 *
 * The file has only literals, each with a unique name or table row, so a script can rewrite it.
 *
 * Units: a level selects one of plan->word_thresholds, where a higher level gives more seeds.
 * "Of base" is a fraction of the base cutoff, normally BLAST's gap trigger. Headroom is the excess
 * of the lowest reported score over the base cutoff, as a fraction of the base cutoff.
 *
 * Sensitivity is a step function of the whole database's size at three points, so databases just
 * below and just above one can differ in their marginal hits. A translated base counts as two
 * residues.
 *    2 M residues  MIN_RESIDUES_FOR_WEIGHT_4: the seed shape changes from 1101 to 110101, and the
 *                  level falls by LEVELS_PER_WORD_LETTER. Translated subjects begin to omit the
 *                  words within STOP_CLEARANCE of a stop codon.
 *   10 M residues  ANCHORS_ONLY_MIN_LETTERS in align/parameters.c: below -sensitivity full, a
 * gapped search changes from FAST_ADJUSTMENT to ANCHORS_ONLY_ADJUSTMENT. 60 M residues
 * MIN_RESIDUES_FOR_WEIGHT_5: the shape changes to 1101011, and the level falls by
 *                  LEVELS_PER_WORD_LETTER again, which LARGE_DATABASE_LEVELS may offset. */
#pragma once

#include "engine/align/parameters.h"

/* Seed words */
constexpr uint64_t MIN_RESIDUES_FOR_WEIGHT_4 = 2'000'000;
constexpr uint64_t MIN_RESIDUES_FOR_WEIGHT_5 = 60'000'000;
constexpr int STOP_CLEARANCE = 3;         /* residues on each side of a word without a stop codon */
constexpr double MIN_SEED_RATE = 2.25e-5; /* seeds per pair of random positions at level 0 */
constexpr double RATE_PER_LEVEL = 1.2;    /* ratio of the seed rates of consecutive levels */
constexpr double RARITY_WEIGHT = 0.3;     /* weight of a letter's log frequency in a word score */

/* Features of a query context */
constexpr uint32_t TYPICAL_LENGTH = 300;      /* residues of a typical query or subject */
constexpr uint32_t SEED_LENGTH_FACTOR = 3;    /* multiplies the query length in the seed headroom */
constexpr double MAX_SEED_HEADROOM = 0.7;     /* more headroom removes no more seeds */
constexpr double REFERENCE_ENTROPY = 0.4;     /* nats; the relative entropy of BLOSUM62 */
constexpr double REFERENCE_EVALUE = 10;       /* the -evalue of the fit */
constexpr double GAPPED_EVALUE_FACTOR = 1000; /* multiplies a low -evalue for the gapped filters */
constexpr double UNGAPPED_EVALUE_FACTOR = 30; /* -ungapped: a chain's best HSP E-value / -evalue */

/* The features on which the thresholds depend, or the coefficients of a linear fit to them. */
typedef struct {
    double intercept;
    double seed_headroom, gapped_headroom;  /* at the E-value of the seeds; of the gapped filters */
    double length_headroom;                 /* excess over that of a query of TYPICAL_LENGTH */
    double entropy_deficit, entropy_excess; /* of the score matrix, relative to REFERENCE_ENTROPY */
} sb_regression_terms;

/* The word level, for a shape of the maximum weight */
constexpr sb_regression_terms LEVEL_FIT = {
    .intercept = 31.8, .seed_headroom = -24, .entropy_deficit = 7};
/* The ungapped cutoff, of base */
constexpr sb_regression_terms UNGAPPED_FIT = {
    .intercept = 0.73, .seed_headroom = 0.16, .entropy_deficit = -0.03, .entropy_excess = -0.06};
/* The coarse cutoff minus the ungapped cutoff, of base */
constexpr sb_regression_terms COARSE_OVER_UNGAPPED_FIT = {
    .intercept = 0.04, .gapped_headroom = 0.37, .length_headroom = 0.2, .entropy_excess = -0.03};
/* The narrow-band cutoff for a subject of typical length, of base */
constexpr sb_regression_terms NARROW_BAND_FIT = {
    .intercept = 0.93, .seed_headroom = 0.1, .gapped_headroom = 0.5, .length_headroom = 0.5};
/* The maximum of the narrow-band cutoff minus the coarse cutoff, of base */
constexpr sb_regression_terms MAX_NARROW_OVER_COARSE_FIT = {.intercept = 0.3,
                                                            .length_headroom = 0.5};

/* Added to the fitted word level and to the fitted ungapped cutoff (of base). */
typedef struct {
    double levels, ungapped;
} sb_threshold_adjustment;

/* Below -sensitivity full, these replace all option-dependent adjustments. */
constexpr sb_threshold_adjustment FAST_ADJUSTMENT = {.levels = -8, .ungapped = 0.17};
constexpr sb_threshold_adjustment ANCHORS_ONLY_ADJUSTMENT = {.levels = -15, .ungapped = 0.17};

/* A preset adds `adjustment` to the thresholds of marginal hits, and takes those of significant
 * hits for `score_factor` times the needed score. */
static const struct {
    sb_threshold_adjustment adjustment;
    double score_factor;
    bool subtracts_local_bias; /* which loses about 0.5% of the hits above an E-value of 1e-10 */
} SENSITIVITY_PRESETS[] = {
    [SB_SENSITIVITY_FULL] = {{0, 0}, 1, false},
    [SB_SENSITIVITY_HIGH] = {{0, 0}, 1, false},
    [SB_SENSITIVITY_MEDIUM] = {{-3, 0.08}, 1.15, true},
    [SB_SENSITIVITY_LOW] = {{-8, 0.2}, 2, true},
};

/* Option-dependent adjustments */
constexpr double LARGE_DATABASE_LEVELS = 2; /* with the maximum shape weight, except for a PSSM */
/* With translated subjects, replaces the adjustment for database size */
constexpr sb_threshold_adjustment TRANSLATED_ADJUSTMENT = {.levels = -4, .ungapped = 0.07};
constexpr double REFERENCE_WORD_NATS = 3.5; /* blastp's default -threshold */
constexpr double LEVELS_PER_WORD_NAT = 2;   /* per nat of -threshold below REFERENCE_WORD_NATS */
constexpr double MAX_WORD_NATS_DEFICIT = 2; /* nats; a still lower -threshold adds no levels */
constexpr double SHORT_WORD_OR_ONE_HIT_LEVELS = 3; /* with -word_size 2 or -window_size 0 */

constexpr double LEVELS_PER_WORD_LETTER = 2; /* per unit of shape weight below the maximum */

/* Added levels, and the amount (of base) by which each filter's cutoff is lowered. */
typedef struct {
    double levels, ungapped, coarse, narrow_band, wide_band;
} sb_sensitivity_margin;

/* A PSSM's marginal hits are longer and have more gaps than a sequence's, and one missed hit below
 * -inclusion_ethresh changes every later iteration. */
constexpr sb_sensitivity_margin PROFILE_MARGIN = {
    .levels = 2, .ungapped = 0.08, .coarse = 0.12, .narrow_band = 0.1, .wide_band = 0.15};

/* Significant hits, for which cutoff_model.h predicts the thresholds */
constexpr double MAX_SIGNIFICANT_EVALUE = 1; /* above it, random hits determine the thresholds */
/* A protein family has many hits near the end of a hit list, so they need a higher recall. */
constexpr double LIST_CUTOFF_FRACTION = 0.85;
constexpr double SIGNIFICANT_LEVELS_PER_WORD_LETTER = 4; /* per unit of weight below the maximum */
constexpr uint32_t MAX_UNLINKED_LENGTH = 60; /* residues; hits of a shorter frame have one HSP */
/* Of a linked set's score, in its best HSP: at the end of a full hit list, and at -evalue, where
 * no HSP scores much below the gap trigger. */
constexpr double MIN_LINKED_FRACTION = 0.5;
constexpr double MIN_LINKED_FRACTION_AT_EVALUE = 0.9;
/* A significant hit seldom crosses a stop codon, so a word needs a higher score if its open frame
 * is shorter than the hit is likely to be. */
constexpr double OPEN_FRAME_PER_TRIGGER = 24; /* residues per gap trigger of the hit's score */
constexpr double MAX_OPEN_FRAME_LENGTH = 80;
constexpr double OPEN_FRAME_WORD_UNITS = 22; /* per nat of the ratio of the two lengths */
constexpr uint32_t MAX_OPEN_FRAME_RATIO = 4; /* a still shorter open frame has no seeds */
constexpr int BIAS_RADIUS = 32;              /* residues on each side that determine a local bias */
constexpr double FILTER_LOSS_PER_ENTROPY_EXCESS = 0.1;
constexpr double MAX_FILTER_SCORE = 5.5; /* of base; the filters saturate a little above it */
constexpr int MAX_UNGAPPED_CUTOFF = 100; /* likewise */

/* Gapped filters */
/* Growth of the required wide-band score per unit of BLAST's cutoff above the knee: with and
 * without composition-based statistics, and in anchors-only mode. */
constexpr double ADJUSTED_SLOPE = 0.55;
constexpr double UNADJUSTED_SLOPE = 0.3;
constexpr double ANCHORS_ONLY_SLOPE = 0.8;
constexpr int COARSE_GAP_OPEN_DISCOUNT = 2; /* a coarse gap seldom starts in the optimal row */
constexpr double NATS_PER_DOUBLING = 0.7;   /* narrow-band cutoff per subject length doubling */
constexpr double KNEE = 1.6;                /* of base; a slope below 1 applies above it */
constexpr double KNEE_PER_ENTROPY_DEFICIT = 0.4; /* of base; lowers the knee */
constexpr double REQUIRED_SCORE_MARGIN = 0.05;   /* of base; lowers the required wide-band score */
constexpr double MAX_REQUIRED_SCORE = 2.5;       /* of base */
constexpr double WIDE_BAND_GAIN = 0.55;      /* of base; max wide-band minus narrow-band score */
constexpr double BYPASS_OVER_TYPICAL = 0.25; /* of base; bypass cutoff minus the narrow-band fit */
constexpr double BYPASS_OVER_REQUIRED = 0.1; /* of base; bypass cutoff minus the required score */

/* A query below any of these limits takes the exhaustive scan instead of the seed filters. */
constexpr uint32_t MIN_SEEDABLE_LENGTH = 12;   /* residues */
constexpr double MIN_SEEDABLE_SCORE = 1.08;    /* lowest reported score / default gap trigger */
constexpr double MIN_SEEDABLE_HEADROOM = 0.22; /* seed headroom; not applied with -ungapped */

/* Such a query is instead seeded with BLAST's words, if it has translated subjects and these hold.
 */
constexpr double MIN_JOINED_WORD_NATS = 3.8;             /* -threshold */
constexpr uint64_t MIN_LETTERS_FOR_BLAST_WORDS = 20'000; /* bases */
constexpr double MIN_JOINED_TRIGGER = 0.85;              /* of the default gap trigger */
constexpr double BLAST_WORD_UNGAPPED_CUTOFF = 0.65;      /* of base */
constexpr double CHAINED_UNGAPPED_CUTOFF = 0.55; /* -ungapped: a missed HSP changes its chain */
