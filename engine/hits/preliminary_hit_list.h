/* The best subjects found so far for one query, with their preliminary HSPs, in spillable
 * memory. */
#pragma once

#include "engine/db/volume.h"
#include "engine/hits/hit.h"

#include <omp.h>

typedef struct {
    sb_hit_key key;
    const sb_volume *volume;
    union {
        sb_hsp *hsps;
        sb_hit *hit; /* if hsp_count is 0: the finished traceback, or nullptr if empty or taken */
    };
    size_t hsp_count;
} sb_preliminary_entry;

static inline uint32_t sb_get_entry_subject_index(const sb_preliminary_entry *entry) {
    return entry->key.oid - entry->volume->first_oid;
}

static inline int sb_compare_entry_oids(const void *a, const void *b) {
    return SB_COMPARE(((const sb_preliminary_entry *)a)->key.oid,
                      ((const sb_preliminary_entry *)b)->key.oid);
}

typedef struct {
    SB_ARRAY(sb_preliminary_entry) entries;
    SB_ARRAY(uint32_t) probed_oids; /* sorted; the subjects added before the main pass */
    size_t limit;
    sb_hit_key admission_cutoff; /* only keys that sort before it are added */
    omp_lock_t lock;
} sb_preliminary_hit_list;

/* Returns the approximate size in bytes of a list of `limit` entries. */
static inline size_t sb_preliminary_hit_list_estimate_size(size_t limit) {
    return limit * (sizeof(sb_preliminary_entry) + 2 * sizeof(sb_hsp));
}

void sb_preliminary_hit_list_init(sb_preliminary_hit_list *list, size_t limit);
void sb_preliminary_hit_list_release(sb_preliminary_hit_list *list);

/* Copies the HSPs of `entry`, or takes ownership of its hit. Thread-safe. */
void sb_preliminary_hit_list_add(sb_preliminary_hit_list *list, sb_preliminary_entry entry);

/* Returns false if an entry with `key` would be rejected. Thread-safe. */
bool sb_preliminary_hit_list_admits(sb_preliminary_hit_list *list, const sb_hit_key *key);

/* Records the subjects of the current entries, for sb_preliminary_hit_list_was_probed. */
void sb_preliminary_hit_list_mark_probed(sb_preliminary_hit_list *list);

static inline bool sb_preliminary_hit_list_was_probed(const sb_preliminary_hit_list *list,
                                                      uint32_t oid) {
    return list->probed_oids.count && bsearch(&oid, list->probed_oids.data, list->probed_oids.count,
                                              sizeof oid, sb_compare_oids);
}

/* Sorts the entries by hit key and keeps the first `limit`. */
void sb_preliminary_hit_list_truncate(sb_preliminary_hit_list *list);
