/* Divides one query-subject pair with many HSPs among threads and ranks. HSPs affect each other
 * only on nearby diagonals, so each band of 32,768 diagonals runs the preliminary and traceback
 * stages on its own seeds. An alignment may extend beyond its band; if two bands find it, one copy
 * is kept. */
#pragma once

#include "engine/hits/hit_key.h"
#include "engine/nucleotide/gapped_prefilter.h"
#include "engine/nucleotide/nucleotide_aligner.h"

int32_t sb_get_diagonal_band(const sb_ungapped_hsp *hsp);

/* Returns whether `pair`, with `hsp_count` ungapped HSPs, is aligned in diagonal bands. */
bool sb_are_diagonal_bands_applicable(const sb_scoring_model *model, const sb_sequence_pair *pair,
                                      size_t hsp_count);

/* The header of one band's serialized result. The HSPs follow it, and then their edit scripts. */
typedef struct {
    uint64_t size;       /* bytes in the record, including this header */
    uint64_t task_index; /* assigned by the caller */
    sb_hit_key key;      /* from the preliminary stage */
    uint32_t hsp_count, op_count;
    int64_t max_overhang; /* maximum diagonals by which an endpoint is outside the band */
} sb_diagonal_band_record;

/* Aligns the ungapped `hsps` of band `band_index`, overwriting them. Appends a record to `out`,
 * unless no HSP passes the preliminary cutoffs. */
void sb_diagonal_band_align(sb_nucleotide_aligner *aligner, const sb_sequence_pair *pair,
                            int32_t band_index, sb_hsps *hsps, uint64_t task_index, sb_buffer *out);

/* Merges the alignments of one pair's `records` into a newly allocated *out, and returns the pair's
 * preliminary hit key. A missing record is nullptr; if all are missing, returns SB_HIT_KEY_LAST. */
sb_hit_key sb_diagonal_bands_merge(sb_nucleotide_aligner *aligner,
                                   const sb_diagonal_band_record *const *records,
                                   size_t record_count, sb_alignment_set *out);
