/* The regions of a translated subject, or of a long query, that are searched. A region list is
 * sorted by strand (plus first) and start, and regions on the same strands are disjoint. */
#pragma once

#include "engine/base/memory.h"
#include "engine/base/range.h"

#include <stdint.h>

/* A range of residues in each of the three frames of a strand. It may extend past their ends. */
typedef struct {
    int strand; /* 1 or -1; 0 for a protein */
    int64_t start, end;
    struct {
        int strand;
        int64_t start, end;
    } subject;      /* the corresponding subject range, for a region of a long query */
    uint32_t chunk; /* of a long query; regions in different chunks are never joined */
} sb_region;

typedef SB_ARRAY(sb_region) sb_regions;

/* Sorts `regions`, which must not be empty, and merges those that overlap or are adjacent. */
void sb_regions_merge(sb_regions *regions);

/* Adds `margin` to both sides of the region at `index`, merges it with those that it then overlaps,
 * and returns its new index. */
size_t sb_regions_widen(sb_regions *regions, size_t index, int64_t margin);
