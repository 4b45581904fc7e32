#include "engine/align/masker.h"

#include "engine/seq/seg.h"

constexpr int CACHE_SIZE = 1 << 17;
constexpr int MAX_CACHED_RANGES = 6;

typedef struct {
    uint32_t key; /* OID + 1; 0 marks an empty entry */
    uint32_t range_count;
    uint16_t ranges[MAX_CACHED_RANGES][2];
} cache_entry;

struct sb_masker {
    sb_seg *seg;
    cache_entry cache[CACHE_SIZE];
};

sb_masker *sb_masker_create(void) {
    sb_masker *masker = SB_NEW(sb_masker, 1);
    masker->seg = sb_seg_create(SB_SUBJECT_SEG);
    return masker;
}

void sb_masker_destroy(sb_masker *masker) {
    if (masker) sb_seg_destroy(masker->seg);
    free(masker);
}

static void store_ranges(cache_entry *entry, uint32_t key, const sb_ranges *ranges) {
    *entry = (cache_entry){key, .range_count = (uint32_t)ranges->count};
    for (size_t i = 0; i < ranges->count; i++) {
        entry->ranges[i][0] = (uint16_t)ranges->data[i].start;
        entry->ranges[i][1] = (uint16_t)ranges->data[i].end;
    }
}

bool sb_masker_mask_subject(sb_masker *masker, sb_subject *subject, uint32_t length) {
    uint8_t *residues = sb_subject_get_residues(subject);
    if (!subject->volume || !subject->volume->protein || length > UINT16_MAX)
        return sb_seg_mask_residues(masker->seg, residues, length);
    const uint32_t key = subject->volume->first_oid + subject->index + 1;
    cache_entry *entry = &masker->cache[key % CACHE_SIZE];
    if (entry->key != key) {
        const sb_ranges *ranges = sb_seg_find_ranges(masker->seg, residues, length);
        if (ranges->count <= MAX_CACHED_RANGES) store_ranges(entry, key, ranges);
        sb_ranges_fill(ranges, residues, SB_RESIDUE_X);
        return ranges->count > 0;
    }
    for (uint32_t i = 0; i < entry->range_count; i++)
        memset(residues + entry->ranges[i][0], SB_RESIDUE_X,
               entry->ranges[i][1] - entry->ranges[i][0]);
    return entry->range_count > 0;
}
