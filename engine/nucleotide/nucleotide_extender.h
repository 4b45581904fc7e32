/* Gapped extension of nucleotide HSPs, with the greedy or the X-drop kernel. The subject is
 * unpacked on demand and a long alignment is extended in chunks, so memory use is independent of
 * the sequence lengths. An sb_nucleotide_extender is one thread's workspace. */
#pragma once

#include "engine/align/sequence_pair.h"
#include "engine/nucleotide/edit_script.h"

/* For non-greedy extension, BLAST shifts the `seed` of an ungapped HSP 3 bases into its word, and
 * starts at the next byte boundary of the packed subject that is within the diagonal. */
static inline int32_t sb_shift_preliminary_seed(int32_t seed, int32_t hsp_end) {
    return hsp_end >= seed + 8 ? seed + 3 : seed;
}

static inline int32_t sb_get_preliminary_start(int32_t seed, int32_t diagonal_end) {
    const int32_t byte_start = seed / 4 * 4;
    return byte_start + 4 > diagonal_end ? byte_start : byte_start + 4;
}

typedef struct sb_nucleotide_extender sb_nucleotide_extender;

sb_nucleotide_extender *sb_nucleotide_extender_create(const sb_search_parameters *parameters);
void sb_nucleotide_extender_destroy(sb_nucleotide_extender *extender); /* accepts nullptr */

/* Returns the bases of `hsp`, with up to `margin` more subject bases on each side. Valid until the
 * next call. */
sb_pair_bases sb_nucleotide_extender_load_bases(sb_nucleotide_extender *extender,
                                                const sb_sequence_pair *pair, const sb_hsp *hsp,
                                                int32_t margin);

/* The gapped extension of one BLAST stage: updates `hsp` and appends its edit script to
 * `scripts`. */
typedef void sb_nucleotide_extension_stage(sb_nucleotide_extender *extender,
                                           const sb_sequence_pair *pair, sb_hsp *hsp,
                                           sb_edit_scripts *scripts);

/* Extends an ungapped HSP to a preliminary HSP, ignoring the subject's ambiguity codes. */
sb_nucleotide_extension_stage sb_nucleotide_extend_preliminary;

/* Realigns a preliminary HSP with the final X-drop and the subject's ambiguity codes. */
sb_nucleotide_extension_stage sb_nucleotide_extend_final;

/* Returns whether the preliminary extension of `hsp` may reach `cutoff`, from a short extension
 * around its seed. */
bool sb_nucleotide_may_reach_cutoff(sb_nucleotide_extender *extender, const sb_sequence_pair *pair,
                                    sb_hsp hsp, int32_t cutoff);
