#include "engine/hits/hit.h"

#include "engine/base/spillable.h"

void sb_hit_list_add_records(sb_hit_list *list, const void *records, size_t size) {
    for (size_t offset = 0; offset < size;) {
        const sb_hit *hit = (const sb_hit *)((const char *)records + offset);
        SB_PUSH(*list, hit);
        offset += hit->size;
    }
}

sb_hit_list sb_hit_list_create_index(const sb_buffer *records) {
    sb_hit_list list = {};
    for (size_t offset = 0; offset < records->count;) {
        const sb_hit *hit = (const sb_hit *)(records->data + offset);
        sb_spillable_touch(hit, sizeof *hit);
        SB_SPILLABLE_PUSH(list, hit);
        offset += hit->size;
    }
    return list;
}

const sb_hit *sb_hit_list_get_hit(const sb_hit_list *list, size_t index) {
    sb_spillable_touch(&list->data[index], sizeof(const sb_hit *));
    sb_spillable_touch(list->data[index], sizeof(sb_hit));
    return list->data[index];
}

static int compare_hits(const void *a, const void *b) {
    const sb_hit *const *first = a, *const *second = b;
    sb_spillable_touch(*first, 0);
    sb_spillable_touch(*second, 0);
    return sb_hit_key_compare(&(*first)->key, &(*second)->key);
}

void sb_hit_list_sort_and_truncate(sb_hit_list *list, size_t max_count) {
    sb_spillable_sort(list->data, list->count, sizeof(const sb_hit *), compare_hits);
    list->count = SB_MIN(list->count, max_count);
}

sb_hit_key sb_compute_hit_key(const sb_hsp *hsps, size_t hsp_count, uint32_t oid) {
    sb_hit_key key = {hsps[0].evalue, hsps[0].score, oid};
    for (size_t i = 1; i < hsp_count; i++) {
        key.evalue = SB_MIN(key.evalue, hsps[i].evalue);
        key.score = SB_MAX(key.score, hsps[i].score);
    }
    return key;
}
