/* The inputs of the E-value computation for the HSPs of one query-subject pair. */
#pragma once

#include "engine/hits/hsp.h"
#include "engine/stats/context.h"

typedef struct {
    const sb_scoring_model *model;
    const sb_context *contexts; /* of the query */
    uint32_t context_count;
    uint32_t subject_length; /* as defined in evalue.h */
    int32_t scale;           /* factor by which HSP scores are scaled relative to the matrix */
} sb_link_parameters;

/* Encodes the query and subject strands of `hsp`. Only HSPs with equal keys can be linked. */
static inline int sb_link_get_strand_key(const sb_link_parameters *parameters, const sb_hsp *hsp) {
    return 2 * (parameters->contexts[hsp->context].frame < 0) + (hsp->subject_frame < 0);
}
