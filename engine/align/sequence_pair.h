/* One query-subject pair, and the final steps that all pair aligners share. */
#pragma once

#include "engine/align/subject.h"
#include "engine/db/subject_ranges.h"
#include "engine/hits/hit.h"

typedef struct {
    const sb_query *query;
    sb_subject_ref subject;
    int32_t subject_length; /* in database letters: bases for DNA */
} sb_sequence_pair;

static inline sb_sequence_pair sb_make_sequence_pair(const sb_query *query, const sb_volume *volume,
                                                     uint32_t index) {
    return (sb_sequence_pair){
        query, {volume, index}, (int32_t)sb_volume_get_sequence_length(volume, index)};
}

/* Computes the E-values of `hsps` and removes those above `max_evalue`. Their scores are multiplied
 * by `scale` on entry, and in the model's units on return. `subject_length` is as defined in
 * evalue.h. */
void sb_apply_evalue_cutoff(const sb_scoring_model *model, const sb_query *query,
                            uint32_t subject_length, int32_t scale, double max_evalue,
                            sb_hsps *hsps);

/* Sorts the final `hsps` by E-value and appends their sb_hit to `out`. Does nothing if `hsps` is
 * empty. Opens the pair's subject in `reader`. */
void sb_sequence_pair_write_hit(const sb_sequence_pair *pair,
                                const sb_search_parameters *parameters, sb_subject *reader,
                                sb_hsps *hsps, const sb_edit_scripts *edit_scripts, sb_buffer *out);
