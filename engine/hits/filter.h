/* Filters that remove final alignments within one subject's hit. */
#pragma once

#include "engine/hits/batch.h"
#include "engine/hits/hit.h"
#include "engine/hits/hit_options.h"

/* Applies -max_hsps, -qcov_hsp_perc and -subject_besthit, in that order, in place. */
void sb_filter_subject_alignments(const sb_scoring_options *scoring, const sb_hit_options *options,
                                  const sb_query *query, sb_hit *hit);

/* Removes culled alignments and those below -perc_identity from each of a query's records, in
 * place. It then calls sb_filter_subject_alignments, unless sb_filter_hit_list must do so after
 * its own filters. An empty record is removed, except with composition-based statistics: BLAST+
 * then truncates the hit list before filtering, so the record and its key are kept until
 * sb_filter_hit_list. */
void sb_filter_hit_records(const sb_scoring_options *scoring, const sb_hit_options *options,
                           const sb_query *query, sb_buffer *records);

/* Removes each alignment i for which dropped[i] is true. If `update_key` is true and the first
 * alignment is removed, hit->key is taken from the new first alignment. */
void sb_hit_remove_alignments(sb_hit *hit, const bool *dropped, bool update_key);
