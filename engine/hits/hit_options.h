/* The options that select which subjects and HSPs are kept, and the hit list limits that follow. */
#pragma once

#include "engine/stats/scoring_options.h"

typedef struct {
    int max_target_seqs;       /* subjects that a search keeps for the report */
    int max_reported_subjects; /* subjects reported; fewer if -culling_limit or -best_hit_* is on */
    /* 0 disables each of these filters. */
    int max_hsps, culling_limit;
    double perc_identity, qcov_hsp_perc;
    double best_hit_overhang, best_hit_score_edge;
    bool subject_besthit;
    bool needs_subject_sequences; /* hit records store them, for the format or for a PSSM */
} sb_hit_options;

typedef struct {
    sb_hit_options options;
    uint32_t preliminary_limit; /* subjects that a query keeps after the preliminary stage */
    uint32_t traceback_limit;   /* the same, but BLAST+ aligns all that survive -culling_limit */
    uint32_t final_limit;       /* after traceback; a PSSM uses more subjects than are reported */
} sb_hit_parameters;

/* `has_short_lists` omits the extra subjects that composition-based statistics could promote. */
sb_hit_parameters sb_compute_hit_parameters(const sb_hit_options *options,
                                            const sb_scoring_options *scoring,
                                            bool has_short_lists);

/* Whether -culling_limit or -best_hit_* is on. */
static inline bool sb_has_hit_list_filter(const sb_hit_options *options) {
    return options->culling_limit || options->best_hit_overhang > 0;
}
