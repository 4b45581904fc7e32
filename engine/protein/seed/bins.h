/* One thread's seed hits, stored as band ids (see band_filter.h) in one bin per query tile. Memory
 * is bounded: when the bins are full, the caller runs the gapped filters on them and clears
 * them. */
#pragma once

#include "engine/base/memory.h"
#include "kernels/seed/band_filter.h"
#include "kernels/seed/seed_join.h"

typedef SB_ARRAY(uint32_t) sb_band_ids;

typedef struct {
    uint32_t first_tile, tile_count;
    uint32_t *ends; /* per tile: index in cells after its last band id, or 0 if empty */
    uint32_t *cells;
    size_t used_cell_count, capacity;
} sb_bins;

/* Size of one page. Each non-empty bin needs at least one. */
constexpr int SB_BIN_BYTES_PER_TILE = 512;

/* The cells, about `memory_size` bytes, are stored in `buffer`. */
void sb_bins_init(sb_bins *bins, uint32_t first_tile, uint32_t tile_count, size_t memory_size,
                  sb_page_buffer *buffer);
void sb_bins_release(sb_bins *bins);
void sb_bins_clear(sb_bins *bins);

/* Returns the number of `seed_hits` stored, which is below `count` if the bins became full. */
size_t sb_bins_add_seed_hits(sb_bins *bins, const sb_seed_hit *seed_hits, size_t count);

/* Appends the band ids of `tile` to `band_ids`, unsorted and with duplicates. */
void sb_bins_read_bands(const sb_bins *bins, uint32_t tile, sb_band_ids *band_ids);
