/* BLAST's search of one query against one subject, for proteins and translated sequences, in two
 * stages: preliminary scoring and traceback. A result depends only on the pair and the scoring
 * model. Pairs are passed in batches, so that their gapped extensions can fill the vector lanes;
 * results are delivered in unspecified order. An aligner belongs to one thread. */
#pragma once

#include "engine/align/parameters.h"
#include "engine/db/subject_ranges.h"
#include "engine/hits/batch.h"
#include "engine/hits/hit.h"

/* A pair of positions on a diagonal that passed the seed filters. */
typedef struct {
    int32_t query_position, subject_position;
    uint8_t context;
    int8_t subject_frame;
    uint8_t filter_score; /* coarse gapped filter score; saturates at UINT8_MAX */
} sb_anchor;

/* A subject to align with the aligner's current query, and `count` anchors or HSPs as input. */
typedef struct {
    sb_subject_ref subject;
    size_t count;
    union {
        const sb_anchor *anchors; /* input of the preliminary stage; may be empty */
        const sb_hsp *hsps;       /* input of the traceback stage: the preliminary HSPs */
    };
} sb_aligner_pair;

typedef struct sb_aligner sb_aligner;

sb_aligner *sb_aligner_create(const sb_search_parameters *parameters);
void sb_aligner_destroy(sb_aligner *aligner); /* accepts nullptr */

/* Sets the query for subsequent calls. Borrows `query`. */
void sb_aligner_set_query(sb_aligner *aligner, const sb_query *query);

/* Called for each pair with an HSP that passes the preliminary E-value cutoff. `hsps` is valid only
 * during the call. */
typedef void sb_preliminary_callback(void *state, const sb_aligner_pair *pair, sb_hit_key key,
                                     sb_hsps hsps);

/* Runs BLAST's preliminary search on each of `pairs`. Anchors select the regions of a translated
 * subject or long query to search. In a protein subject they can also seed gapped extensions if
 * BLAST's word finder finds no significant HSP. */
void sb_aligner_run_preliminary_stage(sb_aligner *aligner, const sb_aligner_pair *pairs,
                                      size_t pair_count, sb_preliminary_callback *callback,
                                      void *callback_state);

/* Applies composition adjustment, computes tracebacks and sets final E-values. Appends an sb_hit to
 * `out` for each pair with an alignment that passes the E-value cutoff. */
void sb_aligner_run_traceback_stage(sb_aligner *aligner, const sb_aligner_pair *pairs,
                                    size_t pair_count, sb_buffer *out);
