#include "engine/hits/hsp_index.h"

constexpr int LEVEL_STEP_BITS = 2;

void sb_hsp_index_release(sb_hsp_index *index) {
    free(index->cells.slots.data);
    free(index->entries.data);
}

static uint32_t allocate_entry(sb_hsp_index *index) {
    const uint32_t entry = index->free_list;
    if (entry)
        index->free_list = index->entries.data[entry - 1].next;
    else
        SB_PUSH(index->entries, (sb_hsp_index_entry){});
    return entry ? entry : (uint32_t)index->entries.count;
}

void sb_hsp_index_insert(sb_hsp_index *index, sb_hsp_area area, uint32_t id) {
    const int32_t *min = area.bounds.min, *max = area.bounds.max;
    const int32_t size = SB_MAX(max[0] - min[0], max[1] - min[1]);
    int cell_bits = SB_MIN_CELL_BITS;
    while (size >> cell_bits && cell_bits + LEVEL_STEP_BITS < 32) cell_bits += LEVEL_STEP_BITS;
    index->level_mask |= 1U << cell_bits;
    const sb_rectangle cells = sb_rectangle_get_cells(area.bounds, cell_bits);
    for (int32_t y = cells.min[1]; y <= cells.max[1]; y++)
        for (int32_t x = cells.min[0]; x <= cells.max[0]; x++) {
            const uint32_t entry = allocate_entry(index);
            const uint32_t next =
                sb_map_put(&index->cells, sb_make_cell_key(area.layer, cell_bits, x, y), entry);
            index->entries.data[entry - 1] = (sb_hsp_index_entry){next, id, area.bounds};
        }
}

void sb_hsp_index_extend(sb_hsp_index *index, const sb_hsp *hsps, size_t end) {
    for (; index->indexed_count < end; index->indexed_count++) {
        const sb_hsp *hsp = &hsps[index->indexed_count];
        const sb_rectangle bounds = {{hsp->query_start, hsp->subject_start},
                                     {hsp->query_end, hsp->subject_end}};
        sb_hsp_index_insert(index, (sb_hsp_area){0, bounds}, (uint32_t)index->indexed_count);
    }
}
