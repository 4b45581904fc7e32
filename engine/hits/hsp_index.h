/* A spatial index of HSPs, which avoids all-pairs comparison in tandem repeats and long queries. It
 * is a hierarchical hash grid: a rectangle is stored in each cell that it intersects, at the finest
 * level whose cells are larger than it. A zero-initialized index is empty.
 *
 *     for (sb_hsp_search search = sb_hsp_index_search(index, area); sb_hsp_search_next(&search);)
 *         visit(&hsps[search.id]);
 *
 * A search returns the ids in unspecified order, possibly more than once. An insertion invalidates
 * the searches in progress. */
#pragma once

#include "engine/base/map.h"
#include "engine/hits/hsp.h"

constexpr int SB_MIN_CELL_BITS = 8;

/* Both bounds are inclusive and non-negative. */
typedef struct {
    int32_t min[2], max[2];
} sb_rectangle;

/* Areas intersect only within a layer. An index holds either rectangles in layer 0, or intervals
 * (min[1] = max[1] = 0) in any layers. */
typedef struct {
    uint64_t layer; /* less than 2^36 */
    sb_rectangle bounds;
} sb_hsp_area;

typedef struct {
    uint32_t next; /* 1-based index of the next entry in the same cell; 0 at the end */
    uint32_t id;
    sb_rectangle bounds;
} sb_hsp_index_entry;

typedef struct {
    sb_map cells; /* the first entry of each cell */
    SB_ARRAY(sb_hsp_index_entry) entries;
    uint32_t free_list;   /* removed entries */
    uint32_t level_mask;  /* bit b is set if cells of size 2^b are in use */
    size_t indexed_count; /* see sb_hsp_index_search_array */
} sb_hsp_index;

typedef struct {
    uint32_t id; /* the current match */

    sb_hsp_index *index;       /* nullptr in a linear scan */
    uint32_t first_id, end_id; /* other ids are skipped */
    sb_hsp_area area;
    uint32_t level_mask; /* the levels not yet started */
    int cell_bits;
    sb_rectangle cells; /* of the area, at the current level */
    int32_t cell[2];
    uint32_t previous, current, next; /* entries of the current cell; 1-based */
} sb_hsp_search;

static inline sb_hsp_area sb_make_interval_area(uint64_t layer, int32_t min, int32_t max) {
    return (sb_hsp_area){layer, {{min}, {max}}};
}

/* Returns the start point of `hsp` as (query, subject), or its end point if `is_end`. */
static inline sb_hsp_area sb_hsp_get_endpoint(const sb_hsp *hsp, bool is_end) {
    const int32_t query = is_end ? hsp->query_end : hsp->query_start,
                  subject = is_end ? hsp->subject_end : hsp->subject_start;
    return (sb_hsp_area){0, {{query, subject}, {query, subject}}};
}

static inline void sb_hsp_index_clear(sb_hsp_index *index) {
    index->indexed_count = index->entries.count = index->free_list = index->level_mask = 0;
    sb_map_clear(&index->cells);
}

void sb_hsp_index_release(sb_hsp_index *index);
void sb_hsp_index_insert(sb_hsp_index *index, sb_hsp_area area, uint32_t id);

static inline sb_hsp_search sb_hsp_index_search(sb_hsp_index *index, sb_hsp_area area) {
    return (sb_hsp_search){
        .index = index, .end_id = UINT32_MAX, .area = area, .level_mask = index->level_mask};
}

/* Inserts the elements of `hsps` from index->indexed_count to `end`, each as the rectangle between
 * its endpoints, with its array index as id. */
void sb_hsp_index_extend(sb_hsp_index *index, const sb_hsp *hsps, size_t end);

/* Searches elements [first, end) of `hsps`, in any frame, and may return false positives. The array
 * is indexed lazily; reduce index->indexed_count if its elements move. */
static inline sb_hsp_search sb_hsp_index_search_array(sb_hsp_index *index, const sb_hsp *hsps,
                                                      size_t first, size_t end, sb_hsp_area area) {
    constexpr size_t max_linear_scan_count = 48;
    const int32_t *min = area.bounds.min, *max = area.bounds.max;
    const size_t span = (size_t)(max[0] - min[0]) + (size_t)(max[1] - min[1]);
    if (end - first <= max_linear_scan_count + (span >> SB_MIN_CELL_BITS))
        return (sb_hsp_search){.first_id = (uint32_t)first, .end_id = (uint32_t)end};
    sb_hsp_index_extend(index, hsps, end);
    sb_hsp_search search = sb_hsp_index_search(index, area);
    search.first_id = (uint32_t)first;
    search.end_id = (uint32_t)end;
    return search;
}

static inline bool sb_rectangles_intersect(sb_rectangle a, sb_rectangle b) {
    return (a.min[0] <= b.max[0]) & (b.min[0] <= a.max[0]) & (a.min[1] <= b.max[1]) &
           (b.min[1] <= a.max[1]);
}

static inline sb_rectangle sb_rectangle_get_cells(sb_rectangle bounds, int cell_bits) {
    return (sb_rectangle){{bounds.min[0] >> cell_bits, bounds.min[1] >> cell_bits},
                          {bounds.max[0] >> cell_bits, bounds.max[1] >> cell_bits}};
}

static inline uint64_t sb_make_cell_key(uint64_t layer, int cell_bits, int32_t x, int32_t y) {
    return (layer + (uint64_t)y) << 28 | (uint64_t)x << 5 | (uint64_t)cell_bits;
}

/* Advances to the next cell of the area. Returns false after the last cell of the last level. */
[[gnu::always_inline]] static inline bool sb_hsp_search_open_cell(sb_hsp_search *search) {
    if (search->cell[0] < search->cells.max[0]) {
        search->cell[0]++;
    } else if (search->cell[1] < search->cells.max[1]) {
        search->cell[0] = search->cells.min[0];
        search->cell[1]++;
    } else {
        if (!search->level_mask) return false;
        search->cell_bits = __builtin_ctz(search->level_mask);
        search->level_mask &= search->level_mask - 1;
        search->cells = sb_rectangle_get_cells(search->area.bounds, search->cell_bits);
        search->cell[0] = search->cells.min[0];
        search->cell[1] = search->cells.min[1];
    }
    search->current = 0;
    search->next =
        sb_map_get(&search->index->cells, sb_make_cell_key(search->area.layer, search->cell_bits,
                                                           search->cell[0], search->cell[1]));
    return true;
}

/* Sets search->id to the next match. Returns false if there is none. */
[[gnu::always_inline]] static inline bool sb_hsp_search_next(sb_hsp_search *search) {
    if (!search->index) return (search->id = search->first_id++) < search->end_id;
    do {
        while (search->next) {
            const sb_hsp_index_entry *entry = &search->index->entries.data[search->next - 1];
            search->previous = search->current;
            search->current = search->next;
            search->next = entry->next;
            search->id = entry->id;
            if (sb_rectangles_intersect(entry->bounds, search->area.bounds) &&
                search->first_id <= entry->id && entry->id < search->end_id)
                return true;
        }
    } while (sb_hsp_search_open_cell(search));
    return false;
}

/* Removes the current match of an sb_hsp_index_search from the current cell, unless it is the
 * cell's first entry. This bounds the cost of obsolete ids, which later searches may still
 * return. */
static inline void sb_hsp_search_discard(sb_hsp_search *search) {
    if (!search->previous) return;
    sb_hsp_index *index = search->index;
    index->entries.data[search->previous - 1].next = search->next;
    index->entries.data[search->current - 1].next = index->free_list;
    index->free_list = search->current;
    search->current = search->previous;
}
