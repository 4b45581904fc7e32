#include "engine/base/map.h"

#include <string.h>

static void grow_table(sb_map *map) {
    const size_t old_slot_count = map->slots.count,
                 slot_count = old_slot_count ? 2 * old_slot_count : 32;
    sb_map_slot *slots = SB_RESERVE(map->slots, slot_count + old_slot_count),
                *old_slots = slots + slot_count;
    memcpy(old_slots, slots, old_slot_count * sizeof *slots);
    memset(slots, 0, slot_count * sizeof *slots);
    map->slots.count = slot_count;
    for (size_t i = 0; i < old_slot_count; i++)
        if (old_slots[i].value) *sb_map_find_slot(map, old_slots[i].key) = old_slots[i];
}

uint32_t sb_map_put(sb_map *map, uint64_t key, uint32_t value) {
    if (2 * map->entry_count >= map->slots.count) grow_table(map);
    sb_map_slot *slot = sb_map_find_slot(map, key);
    const uint32_t old_value = slot->value;
    map->entry_count += !old_value;
    *slot = (sb_map_slot){key, value};
    return old_value;
}
