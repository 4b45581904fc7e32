/* BLAST's adjustments to a nucleotide alignment before and after traceback. They update the HSP and
 * its edit script in place, and never increase the script's operation count. */
#pragma once

#include "engine/hits/hsp.h"
#include "engine/stats/scoring_model.h"

/* The unpacked query and subject bases around an alignment, with ambiguity codes. */
typedef struct {
    const uint8_t *query; /* the whole strand, padded */
    const uint8_t *subject;
    int32_t subject_start, subject_end; /* the range stored in `subject` */
} sb_pair_bases;

/* Appends `op`, or merges it into the last operation if that has the same kind and an index >=
 * `first_index`. */
static inline void sb_script_append_op(sb_edit_scripts *ops, size_t first_index, sb_edit_op op) {
    SB_RESERVE(*ops, ops->count + 1);
    if (ops->count > first_index &&
        sb_edit_get_type(ops->data[ops->count - 1]) == sb_edit_get_type(op))
        ops->data[ops->count - 1] += sb_edit_make_op(SB_EDIT_MATCH, sb_edit_get_length(op));
    else
        ops->data[ops->count++] = op;
}

constexpr int SB_MIN_SEED_MATCH_RUN = 11;

/* The traceback must pass through the seed. If the seed is not in a run of SB_MIN_SEED_MATCH_RUN
 * matches, moves it to the first run of 16 matches on its diagonal within `hsp`, or else to the
 * longest run. */
void sb_script_move_seed(sb_hsp *hsp, sb_pair_bases bases);

/* Merges the scattered gaps that greedy extension produces, and cancels nearby opposite gaps. */
void sb_script_reduce_gaps(const sb_hsp *hsp, sb_edit_op *script, sb_pair_bases bases);

/* Rescores the alignment, trims it to its highest-scoring segment, and extends both ends over exact
 * matches. */
void sb_script_rescore_and_trim(const sb_scoring_model *model, sb_hsp *hsp, sb_edit_op *script,
                                sb_pair_bases bases);

/* `hsp` has the same start as `other`, or the same end if `shares_end`. Removes the part that
 * overlaps `other`, and returns false if nothing remains. The score is not updated. */
bool sb_script_trim_overlap(sb_hsp *hsp, sb_edit_op *script, const sb_hsp *other, bool shares_end);

/* Returns the percentage of alignment columns with identical bases. */
double sb_script_compute_percent_identity(const sb_hsp *hsp, const sb_edit_op *script,
                                          sb_pair_bases bases);
