/* A linear-probing hash table from 64-bit keys to nonzero 32-bit values; a missing key reads as 0.
 * A zero-initialized map is empty; release it with free(map.slots.data). */
#pragma once

#include "engine/base/memory.h"

#include <stdint.h>

typedef struct __attribute__((packed)) {
    uint64_t key;
    uint32_t value;
} sb_map_slot;

typedef struct {
    SB_ARRAY(sb_map_slot) slots; /* slots.count is 0 or a power of 2 */
    size_t entry_count;
} sb_map;

/* Removes all entries in constant time, and keeps the allocation. */
static inline void sb_map_clear(sb_map *map) { map->slots.count = map->entry_count = 0; }

static inline sb_map_slot *sb_map_find_slot(const sb_map *map, uint64_t key) {
    for (size_t index = key * 0x9E3779B97F4A7C15U >> (__builtin_clzll(map->slots.count) + 1);;
         index++) {
        sb_map_slot *slot = &map->slots.data[index & (map->slots.count - 1)];
        if (!slot->value || slot->key == key) return slot;
    }
}

static inline uint32_t sb_map_get(const sb_map *map, uint64_t key) {
    return map->entry_count ? sb_map_find_slot(map, key)->value : 0;
}

/* Stores `value`, which must be nonzero. Returns the previous value of `key`, or 0. */
uint32_t sb_map_put(sb_map *map, uint64_t key, uint32_t value);
