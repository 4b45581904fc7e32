#include "engine/hits/preliminary_hit_list.h"

#include "engine/base/spillable.h"

#include <string.h>

void sb_preliminary_hit_list_init(sb_preliminary_hit_list *list, size_t limit) {
    *list = (sb_preliminary_hit_list){.limit = limit, .admission_cutoff = SB_HIT_KEY_LAST};
    omp_init_lock(&list->lock);
}

static void discard_entries(sb_preliminary_hit_list *list, size_t kept_count) {
    while (list->entries.count > kept_count) {
        const sb_preliminary_entry *entry = &list->entries.data[--list->entries.count];
        sb_spillable_touch(entry, sizeof *entry);
        sb_spillable_free(entry->hsps);
    }
}

void sb_preliminary_hit_list_release(sb_preliminary_hit_list *list) {
    discard_entries(list, 0);
    sb_spillable_free(list->entries.data);
    sb_spillable_free(list->probed_oids.data);
    omp_destroy_lock(&list->lock);
}

void sb_preliminary_hit_list_mark_probed(sb_preliminary_hit_list *list) {
    if (!list->entries.count) return;
    for (size_t i = 0; i < list->entries.count; i++)
        SB_SPILLABLE_PUSH(list->probed_oids, list->entries.data[i].key.oid);
    sb_spillable_sort(list->probed_oids.data, list->probed_oids.count, sizeof(uint32_t),
                      sb_compare_oids);
}

void sb_preliminary_hit_list_truncate(sb_preliminary_hit_list *list) {
    if (!list->entries.count) return;
    sb_spillable_sort(list->entries.data, list->entries.count, sizeof(sb_preliminary_entry),
                      sb_compare_hit_keys);
    discard_entries(list, list->limit);
    if (list->entries.count == list->limit)
        list->admission_cutoff = list->entries.data[list->limit - 1].key;
}

/* Returns `entry` with its HSPs copied, or its hit moved, to spillable memory. */
static sb_preliminary_entry store_entry(sb_preliminary_entry entry) {
    if (entry.hsp_count) {
        size_t size = entry.hsp_count * sizeof(sb_hsp);
        entry.hsps = memcpy(sb_spillable_allocate(size), entry.hsps, size);
        sb_spillable_touch(entry.hsps, size);
    } else if (entry.hit) {
        sb_buffer record = {(char *)entry.hit, entry.hit->size, entry.hit->size};
        sb_spillable_adopt(&record);
        entry.hit = (sb_hit *)record.data;
    }
    return entry;
}

bool sb_preliminary_hit_list_admits(sb_preliminary_hit_list *list, const sb_hit_key *key) {
    omp_set_lock(&list->lock);
    const bool admits = sb_hit_key_compare(key, &list->admission_cutoff) < 0;
    omp_unset_lock(&list->lock);
    return admits;
}

void sb_preliminary_hit_list_add(sb_preliminary_hit_list *list, sb_preliminary_entry entry) {
    omp_set_lock(&list->lock);
    if (sb_hit_key_compare(&entry.key, &list->admission_cutoff) < 0) {
        SB_SPILLABLE_PUSH(list->entries, store_entry(entry));
        if (list->entries.count > list->limit + list->limit / 4)
            sb_preliminary_hit_list_truncate(list);
    } else if (!entry.hsp_count) {
        free(entry.hit);
    }
    omp_unset_lock(&list->lock);
}
