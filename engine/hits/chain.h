/* Sum statistics for ungapped searches. The best chain of HSPs with small gaps is compared with the
 * best chain with gaps of any size; the one with the lower E-value is removed, and this repeats
 * until no HSP remains. */
#pragma once

#include "engine/hits/link_parameters.h"

/* Sets `evalue` and `linked_count` of each HSP. Reorders `hsps`. */
void sb_hsps_link_chains(const sb_link_parameters *pair, sb_hsp *hsps, size_t hsp_count);
