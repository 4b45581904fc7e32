/* Runs BLAST's preliminary and traceback stages on the ungapped HSPs of one nucleotide
 * query-subject pair, and writes its hit record. An sb_nucleotide_aligner is one thread's
 * workspace. */
#pragma once

#include "engine/base/buffer.h"
#include "engine/nucleotide/nucleotide_extender.h"

typedef struct sb_nucleotide_aligner sb_nucleotide_aligner;

sb_nucleotide_aligner *
sb_nucleotide_aligner_create(const sb_search_parameters *parameters,
                             sb_nucleotide_extender *extender);     /* borrows both */
void sb_nucleotide_aligner_destroy(sb_nucleotide_aligner *aligner); /* accepts nullptr */

/* Replaces the ungapped `hsps`, in any order, by the preliminary HSPs that pass the score and
 * E-value cutoffs, sorted by score. */
void sb_nucleotide_run_preliminary_stage(sb_nucleotide_aligner *aligner,
                                         const sb_sequence_pair *pair, sb_hsps *hsps);

typedef struct {
    sb_hsps hsps;
    sb_edit_scripts scripts;
} sb_alignment_set;

/* Returns the final alignments that pass the cutoffs, valid until the next call on `aligner`.
 * `is_preliminary` means that they also serve as the pair's HSPs in the preliminary stage. */
sb_alignment_set *sb_nucleotide_run_traceback_stage(sb_nucleotide_aligner *aligner,
                                                    const sb_sequence_pair *pair,
                                                    const sb_hsp *hsps, size_t hsp_count,
                                                    bool is_preliminary);

/* Removes HSPs that share an endpoint with a better HSP or are contained in one. Returns the
 * remaining count. */
size_t sb_nucleotide_purge_redundant_hsps(sb_nucleotide_aligner *aligner, sb_hsp *hsps,
                                          size_t hsp_count);

/* Appends one sb_hit to `out`, or nothing if `alignments` is empty. */
void sb_nucleotide_write_hit(sb_nucleotide_aligner *aligner, const sb_sequence_pair *pair,
                             sb_alignment_set *alignments, sb_buffer *out);
