/* Runs blastn's preliminary and traceback stages on the ungapped HSPs of many query-subject pairs,
 * divided among the threads and the ranks of a subgroup. */
#pragma once

#include "engine/align/method.h"
#include "engine/nucleotide/gapped_prefilter.h"

typedef struct sb_nucleotide_pair_stage sb_nucleotide_pair_stage;

sb_nucleotide_pair_stage *
sb_nucleotide_pair_stage_create(sb_search_context *context); /* borrows `context` */
void sb_nucleotide_pair_stage_destroy(sb_nucleotide_pair_stage *stage);

sb_nucleotide_extender *sb_nucleotide_pair_stage_get_extender(
    const sb_nucleotide_pair_stage *stage); /* the calling thread's */

/* Runs the preliminary stage and adds the pairs that pass its cutoffs to `hit_lists`. Takes
 * ownership of `ungapped_hsps`, which has every HSP of its pairs, in any order. Collective: all
 * ranks of the subgroup pass the same HSPs. */
void sb_nucleotide_pair_stage_score_pairs(sb_nucleotide_pair_stage *stage, const sb_batch *batch,
                                          sb_ungapped_hsps ungapped_hsps,
                                          sb_preliminary_hit_list *hit_lists);

/* Runs the traceback stage for `entry` and appends at most one sb_hit to `hits`. Threads may call
 * it concurrently. */
void sb_nucleotide_pair_stage_trace_pair(sb_nucleotide_pair_stage *stage, const sb_query *query,
                                         const sb_preliminary_entry *entry, sb_buffer *hits);
