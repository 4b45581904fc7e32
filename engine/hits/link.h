/* Computes the E-values of one subject's HSPs. With sum statistics, collinear HSPs on the same
 * strands are first linked into sets, whose members share an E-value. */
#pragma once

#include "engine/hits/link_parameters.h"

/* Sets `evalue` and `linked_count` of each HSP. May reorder `hsps`. */
void sb_hsps_set_evalues(const sb_link_parameters *parameters, sb_hsp *hsps, size_t hsp_count);
