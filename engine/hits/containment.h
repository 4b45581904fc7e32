/* The HSPs kept for one query-subject pair, against which later HSPs are tested so that redundant
 * extensions are skipped. A zero-initialized set is empty and applies the protein rules. */
#pragma once

#include "engine/hits/hsp_index.h"

typedef struct {
    int32_t diagonal_limit; /* for DNA, 1 to 64: see sb_hsp_is_contained; 0 for proteins */
    sb_hsps hsps;
    sb_hsp_index index;
} sb_containment_set;

static inline void sb_containment_set_clear(sb_containment_set *set) {
    set->hsps.count = 0;
    sb_hsp_index_clear(&set->index);
}

void sb_containment_set_release(sb_containment_set *set);

/* As in BLAST, of two HSPs with the same start or end, only the higher-scoring one (on a tie, the
 * shorter) stays in the set. `script` is the optional edit script of a DNA `hsp`. */
void sb_containment_set_add_hsp(sb_containment_set *set, const sb_hsp *hsp,
                                const sb_edit_op *script);

/* Returns whether an HSP of `set` with an equal or higher score contains `hsp`. For proteins, as in
 * BLAST, the three frames of a strand are not distinguished. For DNA, that HSP must be on a nearby
 * diagonal, or have an alignment that passes through the seed of `hsp`. */
bool sb_containment_set_contains_hsp(sb_containment_set *set, const sb_hsp *hsp);
