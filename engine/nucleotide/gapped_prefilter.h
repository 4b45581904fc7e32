/* Keeps the ungapped HSPs whose gapped extension may reach the gapped cutoff. A SIMD banded
 * alignment discards nearly all random HSPs here, before they are stored. */
#pragma once

#include "engine/nucleotide/diagonal.h"
#include "engine/nucleotide/nucleotide_extender.h"
#include "kernels/seed/nucleotide_band_filter.h"

typedef struct {
    union {
        const sb_volume *volume;
        size_t volume_index; /* index in the fragment, while sent between ranks */
    };
    uint32_t subject_index, query_index;
    int32_t query_start, subject_start, length, seed_offset, score;
    uint8_t context_index;
} sb_ungapped_hsp;

typedef SB_ARRAY(sb_ungapped_hsp) sb_ungapped_hsps;

sb_hsp sb_convert_ungapped_hsp(const sb_ungapped_hsp *hsp);

typedef struct {
    const sb_search_parameters *parameters;
    const sb_batch *batch;
    sb_nucleotide_extender *extender;
    sb_ungapped_hsps *passed_hsps; /* the output, in unspecified order */

    size_t pending_count; /* initially 0 */
    sb_ungapped_hsp pending_hsps[SB_DNA_BAND_LANES / 2];
    sb_dna_band_batch kernel_batch;
} sb_gapped_prefilter;

void sb_gapped_prefilter_add_hsp(sb_gapped_prefilter *prefilter,
                                 const sb_nucleotide_diagonal *diagonal,
                                 const sb_ungapped_hsp *hsp);
void sb_gapped_prefilter_flush(sb_gapped_prefilter *prefilter); /* evaluates the pending HSPs */
