/* The parameters that every search method reads. They follow from the options and the totals of
 * the whole database, so they are equal on every rank. Read-only after initialization. */
#pragma once

#include "engine/db/profile_files.h"
#include "engine/hits/hit_key.h"
#include "engine/hits/hit_options.h"
#include "engine/stats/scoring_model.h"

typedef enum { SB_TEMPLATE_CODING, SB_TEMPLATE_OPTIMAL, SB_TEMPLATE_BOTH } sb_template_type;

/* The choices of -sensitivity. protein/seed/fitted_constants.h has their thresholds. */
typedef enum {
    SB_SENSITIVITY_FULL,
    SB_SENSITIVITY_HIGH,
    SB_SENSITIVITY_MEDIUM,
    SB_SENSITIVITY_LOW,
} sb_sensitivity;

/* The options that determine how alignments are found. */
typedef struct {
    const char *task;
    sb_sensitivity sensitivity;
    bool exact; /* Smith-Waterman on every pair, without seeds */

    int word_size, window_size;
    double threshold;
    bool has_strict_seeding; /* less sensitive than the default words of the program and matrix */

    /* blastn only */
    sb_template_type template_type;
    int template_length;    /* 0 for contiguous words */
    int off_diagonal_range; /* how many diagonals apart two word hits may be */
    bool use_index;         /* only causes a warning */
    bool no_greedy;         /* extend by dynamic programming */
    /* An HSP can contain another only if their diagonals are closer than this. */
    int min_diagonal_separation;
} sb_seeding_options;

/* The first pass of a search for few subjects; see protein/probe/probe.h. */
typedef struct {
    bool is_enabled;
    /* Which queries skip the main pass, even if it could improve their hit list. */
    bool completes_full_lists, completes_all_lists;
    sb_list_limits limits;
} sb_probe_parameters;

typedef struct {
    sb_scoring_model model;
    sb_seeding_options seeding;
    sb_hit_parameters hits;
    sb_probe_parameters probe;
    sb_profile_parameters profiles; /* only if the subjects are PSSMs */
    /* Subjects are aligned only if they may still enter the hit list. */
    bool aligns_lazily;
    /* The filters are stricter and the hit lists shorter. Extensions start at the filters' anchors,
     * not at BLAST's word hits, wherever possible. */
    bool uses_anchors_only;
} sb_search_parameters;

/* Returns how many subjects are aligned first. The margin replaces those that traceback demotes. */
static inline uint32_t sb_get_leading_count(const sb_hit_parameters *hits) {
    return SB_MIN(hits->final_limit + hits->final_limit / 8 + 1, hits->traceback_limit);
}

/* Sets everything but parameters->model, which must be initialized, and parameters->profiles. */
void sb_search_parameters_init(sb_search_parameters *parameters, const sb_seeding_options *seeding,
                               const sb_hit_options *hits);
