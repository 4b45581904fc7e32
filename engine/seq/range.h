/* Half-open ranges of a sequence that a filter masks. */
#pragma once

#include "engine/base/memory.h"
#include "engine/base/range.h"

#include <stdint.h>
#include <string.h>

typedef SB_ARRAY(sb_range32) sb_ranges;

static inline void sb_ranges_fill(const sb_ranges *ranges, uint8_t *residues, uint8_t value) {
    for (size_t i = 0; i < ranges->count; i++)
        memset(residues + ranges->data[i].start, value,
               (size_t)(ranges->data[i].end - ranges->data[i].start));
}
