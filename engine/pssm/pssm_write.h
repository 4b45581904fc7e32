/* Writes a PSSM in the two file formats of BLAST+. */
#pragma once

#include "engine/base/buffer.h"
#include "engine/pssm/psi_options.h"
#include "engine/pssm/pssm.h"
#include "engine/seq/sequence.h"

/* Appends the text of -out_pssm: NCBI's PssmWithParameters in ASN.1 text notation. Only the title
 * and number of `query` are used. */
void sb_pssm_put_asn(sb_buffer *out, const sb_pssm *pssm, const sb_sequence *query,
                     const sb_scoring_model *model, const sb_psi_options *psi);

/* The Karlin-Altschul parameters at the end of -out_ascii_pssm. */
typedef struct {
    const sb_karlin *standard; /* of the query alone; nullptr before the first search */
    sb_karlin ungapped, gapped;
} sb_pssm_footer;

/* Appends the text of -out_ascii_pssm. */
void sb_pssm_put_ascii(sb_buffer *out, const sb_pssm *pssm, sb_pssm_footer footer);
