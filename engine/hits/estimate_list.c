#include "engine/hits/estimate_list.h"

#include "engine/base/spillable.h"

constexpr size_t MIN_UNSORTED_COUNT = 32;

void sb_estimate_list_init(sb_estimate_list *list) {
    *list = (sb_estimate_list){};
    omp_init_lock(&list->lock);
}

void sb_estimate_list_clear(sb_estimate_list *list) {
    sb_spillable_free(list->entries.data);
    list->entries = (typeof(list->entries)){};
}

void sb_estimate_list_release(sb_estimate_list *list) {
    sb_estimate_list_clear(list);
    omp_destroy_lock(&list->lock);
}

static int compare_estimates(const void *first, const void *second) {
    const sb_estimate *a = first, *b = second;
    return a->estimate != b->estimate ? SB_COMPARE(b->estimate, a->estimate)
                                      : SB_COMPARE(b->oid, a->oid);
}

void sb_estimate_list_truncate(sb_estimate_list *list, sb_list_limits limits) {
    sb_estimate *entries = list->entries.data;
    size_t count = list->entries.count;
    if (count == list->sorted_count) return;
    sb_spillable_sort(entries, count, sizeof *entries, compare_estimates);
    uint32_t min_estimate = 0;
    if (count >= limits.leading_count)
        min_estimate =
            sb_get_min_kept_estimate(sb_estimate_to_key(entries[limits.leading_count - 1]));
    if (count >= limits.max_count) {
        count = limits.max_count;
        min_estimate = SB_MAX(min_estimate, entries[count - 1].estimate);
    }
    while (entries[count - 1].estimate < min_estimate) count--;
    list->sorted_count = list->entries.count = count;
    atomic_store_explicit(&list->min_estimate, min_estimate, memory_order_relaxed);
}

void sb_estimate_list_add(sb_estimate_list *list, sb_list_limits limits, sb_estimate entry) {
    if (entry.estimate < atomic_load_explicit(&list->min_estimate, memory_order_relaxed)) return;
    omp_set_lock(&list->lock);
    SB_SPILLABLE_PUSH(list->entries, entry);
    if (list->entries.count >=
        2 * SB_MAX(list->sorted_count, limits.leading_count) + MIN_UNSORTED_COUNT)
        sb_estimate_list_truncate(list, limits);
    omp_unset_lock(&list->lock);
}
