/* A query context (one strand or frame), with its Karlin-Altschul parameters and score cutoffs. */
#pragma once

#include "engine/stats/profile.h"

constexpr int SB_CONTEXT_PADDING = 64;

/* One strand or frame of a query. Each array has SB_CONTEXT_PADDING zeros on both sides. */
typedef struct {
    int frame; /* 0 for a protein; 1 or -1 for a strand; 1 to 3 or -1 to -3 for a translation */
    uint32_t length;
    const uint8_t *residues; /* for scoring; hard-masked residues are X or N */
    const uint8_t *unmasked; /* for counting identities and for output */
    const uint8_t *masked;   /* non-zero where a hard or soft mask excludes seeds */
    /* If not nullptr, a PSSM with one score row per position, which replaces the matrix. */
    const int8_t (*profile)[SB_MATRIX_DIMENSION];
    const sb_profile *scaled_profile; /* set with profile, for composition-based statistics */
    /* True for a frame of a query so long that subjects are aligned only to the regions around
     * seeds. */
    bool is_long;
    bool searchable; /* false if it has no statistics, e.g. empty or all X */

    sb_karlin ungapped;
    sb_karlin gapped; /* those of a PSSM on either side; otherwise zeroed */
    int32_t length_adjustment;
    int64_t search_space;
    int32_t xdrop_ungapped;
    int32_t default_gap_trigger; /* 27 bits for blastn, otherwise 22 bits */
    int32_t gap_trigger;         /* minimum ungapped score for gapped extension */
    int32_t evalue_cutoff_score; /* approximate minimum score of a reported HSP */
    int32_t gapped_cutoff;       /* minimum gapped score kept; lower if HSPs are linked */
} sb_context;

/* Computes `searchable` and all fields after it from context->residues. */
void sb_context_compute_statistics(sb_context *context, const sb_scoring_model *model);

/* Makes `context` use the scores and statistics of `profile`, which it borrows. The context's own
 * statistics must already be set; its search space is unchanged. */
void sb_profile_attach_to_context(const sb_profile *profile, const sb_scoring_model *model,
                                  sb_context *context);

/* Returns the maximum E-value of a preliminary HSP. For a profile it is -evalue itself, because a
 * PSSM is only scaled, which never raises a score. */
static inline double sb_get_preliminary_evalue(const sb_scoring_model *model,
                                               const sb_context *context) {
    return context->profile ? model->options.evalue : model->preliminary_evalue;
}
