#include "engine/protein/seed/bins.h"

#include <string.h>

/* A bin is a linked list of pages. A page's first cell holds the end index of the previous page. */
constexpr int CELLS_PER_PAGE = SB_BIN_BYTES_PER_TILE / sizeof(uint32_t);

void sb_bins_init(sb_bins *bins, uint32_t first_tile, uint32_t tile_count, size_t memory_size,
                  sb_page_buffer *buffer) {
    size_t page_count = SB_MIN(memory_size / SB_BIN_BYTES_PER_TILE + 1, INT32_MAX / CELLS_PER_PAGE);
    *bins = (sb_bins){first_tile, tile_count, SB_NEW(uint32_t, tile_count),
                      .capacity = page_count * CELLS_PER_PAGE};
    bins->cells = sb_page_buffer_reserve(buffer, bins->capacity * sizeof *bins->cells);
}

void sb_bins_release(sb_bins *bins) { free(bins->ends); }

void sb_bins_clear(sb_bins *bins) {
    memset(bins->ends, 0, bins->tile_count * sizeof *bins->ends);
    bins->used_cell_count = 0;
}

size_t sb_bins_add_seed_hits(sb_bins *bins, const sb_seed_hit *seed_hits, size_t count) {
    for (size_t i = 0; i < count; i++) {
        uint32_t *end =
            &bins->ends[seed_hits[i].query_position / SB_QUERY_TILE_SIZE - bins->first_tile];
        uint32_t cell_index = *end;
        if (cell_index % CELLS_PER_PAGE == 0) {
            if (bins->used_cell_count == bins->capacity) return i;
            bins->cells[bins->used_cell_count] = cell_index;
            cell_index = (uint32_t)bins->used_cell_count + 1;
            bins->used_cell_count += CELLS_PER_PAGE;
        }
        bins->cells[cell_index] =
            seed_hits[i].subject_position - seed_hits[i].query_position % SB_QUERY_TILE_SIZE;
        __builtin_prefetch(bins->cells + (cell_index | 15) + 1, 1, 2);
        *end = cell_index + 1;
    }
    return count;
}

void sb_bins_read_bands(const sb_bins *bins, uint32_t tile, sb_band_ids *band_ids) {
    for (uint32_t end = bins->ends[tile - bins->first_tile]; end;) {
        uint32_t page = (end - 1) / CELLS_PER_PAGE * CELLS_PER_PAGE, count = end - page - 1;
        end = bins->cells[page];
        for (uint32_t cell = 0; end && cell < CELLS_PER_PAGE; cell += 16)
            __builtin_prefetch(bins->cells + end - CELLS_PER_PAGE + cell);
        SB_RESERVE(*band_ids, band_ids->count + count);
        memcpy(band_ids->data + band_ids->count, bins->cells + page + 1,
               count * sizeof *band_ids->data);
        band_ids->count += count;
    }
}
