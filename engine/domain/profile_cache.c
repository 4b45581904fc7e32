#include "engine/domain/profile_cache.h"

#include "engine/db/profile_files.h"
#include "engine/pssm/profile_builder.h"

#include <stdatomic.h>

struct sb_profile_cache {
    const sb_scoring_model *model;
    const sb_fragment *fragment;
    size_t *first_entries; /* for each volume of the fragment, then the number of entries */
    _Atomic(sb_profile *) *entries;
    size_t memory_limit;
    atomic_size_t requested_bytes; /* including those of the profiles that did not fit */
};

sb_profile_cache *sb_profile_cache_create(const sb_scoring_model *model,
                                          const sb_fragment *fragment, size_t memory_limit) {
    sb_profile_cache *cache = SB_NEW(sb_profile_cache, 1);
    size_t *first_entries = SB_NEW(size_t, fragment->count + 1);
    for (size_t i = 0; i < fragment->count; i++)
        first_entries[i + 1] = first_entries[i] + fragment->data[i].sequence_count;
    *cache = (sb_profile_cache){model, fragment, first_entries,
                                sb_alloc(first_entries[fragment->count], sizeof *cache->entries),
                                .memory_limit = memory_limit};
    return cache;
}

void sb_profile_cache_destroy(sb_profile_cache *cache) {
    for (size_t i = 0; i < cache->first_entries[cache->fragment->count]; i++)
        free(cache->entries[i]);
    free((void *)cache->entries);
    free(cache->first_entries);
    free(cache);
}

static void build_profile(const sb_scoring_model *model, sb_subject_ref subject,
                          const uint8_t *consensus, sb_buffer *out) {
    const sb_volume *volume = subject.volume;
    const uint8_t *rows =
        sb_volume_get_profile_rows(volume, volume->profile_frequencies, subject.index);
    SB_AUTO_FREE sb_pssm *pssm =
        sb_pssm_create(consensus, sb_volume_get_sequence_length(volume, subject.index));
    pssm->ungapped = model->standard_karlin;
    for (uint32_t i = 0; i < pssm->length; i++) {
        const sb_stored_row row = sb_read_stored_row(rows, i);
        for (size_t code = 0; code < SB_RESIDUE_CODE_COUNT; code++)
            pssm->columns[i].target_frequencies[code] =
                row.values[code] * (1 / SB_PROFILE_FREQUENCY_SCALE);
    }
    sb_profile_build(pssm, consensus, model, out);
}

const sb_profile *sb_profile_cache_get(sb_profile_cache *cache, sb_subject_ref subject,
                                       const uint8_t *consensus, sb_buffer *storage) {
    _Atomic(sb_profile *) *entry =
        &cache->entries[cache->first_entries[subject.volume - cache->fragment->data] +
                        subject.index];
    sb_profile *cached = atomic_load(entry);
    if (cached) return cached;
    storage->count = 0;
    build_profile(cache->model, subject, consensus, storage);
    const sb_profile *profile = (const sb_profile *)storage->data;
    /* The unscaled scores after these bytes are not used. */
    const size_t size = sizeof *profile + profile->length * sizeof *profile->scaled_rows;
    if (atomic_fetch_add(&cache->requested_bytes, size) + size > cache->memory_limit)
        return profile;
    sb_profile *copy = memcpy(sb_alloc(1, size), profile, size);
    if (!atomic_compare_exchange_strong(entry, &cached, copy)) free(copy);
    return profile;
}
