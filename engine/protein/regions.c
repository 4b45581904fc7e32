#include "engine/protein/regions.h"

#include <string.h>

static int compare_regions(const void *first, const void *second) {
    const sb_region *a = first, *b = second;
    if (a->chunk != b->chunk) return SB_COMPARE(a->chunk, b->chunk);
    if (a->strand != b->strand) return SB_COMPARE(b->strand, a->strand);
    if (a->subject.strand != b->subject.strand)
        return SB_COMPARE(b->subject.strand, a->subject.strand);
    return SB_COMPARE(a->start, b->start);
}

/* Merges `other` into `region` if they overlap or are adjacent. Returns whether it did. */
static bool try_merge_region(sb_region *region, const sb_region *other) {
    if (region->chunk != other->chunk || region->strand != other->strand ||
        region->subject.strand != other->subject.strand || other->start > region->end ||
        other->end < region->start)
        return false;
    region->start = SB_MIN(region->start, other->start);
    region->end = SB_MAX(region->end, other->end);
    region->subject.start = SB_MIN(region->subject.start, other->subject.start);
    region->subject.end = SB_MAX(region->subject.end, other->subject.end);
    return true;
}

void sb_regions_merge(sb_regions *regions) {
    sb_region *last = regions->data;
    qsort(regions->data, regions->count, sizeof *regions->data, compare_regions);
    for (const sb_region *next = last + 1; next < regions->data + regions->count; next++)
        if (!try_merge_region(last, next)) *++last = *next;
    regions->count = (size_t)(last - regions->data) + 1;
}

size_t sb_regions_widen(sb_regions *regions, size_t index, int64_t margin) {
    sb_region *items = regions->data, widened = {items[index].strand, items[index].start - margin,
                                                 .end = items[index].end + margin};
    size_t first = index, end = index + 1;
    while (first > 0 && try_merge_region(&widened, &items[first - 1])) first--;
    while (end < regions->count && try_merge_region(&widened, &items[end])) end++;
    items[first] = widened;
    if (end > first + 1)
        memmove(items + first + 1, items + end, (regions->count - end) * sizeof *items);
    regions->count -= end - first - 1;
    return first;
}
