#include "engine/db/taxon_index.h"

#include "engine/db/lmdb.h"

#include <endian.h>

/* The consecutive volumes that share one set of version 5 index files. */
typedef struct {
    const sb_volume_entry *first, *end;
    uint32_t first_oid, sequence_count;
} volume_group;

/* `oids` are little-endian uint32, relative to group->first_oid and within the group. */
typedef void taxon_visitor(void *state, const volume_group *group, uint32_t taxid, sb_cursor oids);

typedef enum { INDEX_VALID, INDEX_INAPPLICABLE, INDEX_CORRUPT } index_status;

static volume_group find_group(const sb_volume_set *volume_set, const sb_volume_entry *first) {
    volume_group group = {.first = first, .end = first, .first_oid = first->index.volume.first_oid};
    do group.sequence_count += group.end++->index.volume.sequence_count;
    while (group.end < volume_set->volumes.data + volume_set->volumes.count &&
           sb_volume_entry_find_index_start(volume_set, group.end) == first);
    return group;
}

static bool are_oids_valid(sb_bytes oids, uint32_t sequence_count) {
    for (size_t offset = 0; offset < oids.size; offset += sizeof(uint32_t)) {
        uint32_t oid;
        memcpy(&oid, oids.data + offset, sizeof oid);
        if (le32toh(oid) >= sequence_count) return false;
    }
    return true;
}

/* The lists must cover all of oid_lists, which detects keys that a corrupt table has lost. */
static bool visit_table(const sb_lmdb_table *table, sb_bytes oid_lists, const volume_group *group,
                        taxon_visitor *visit, void *state) {
    size_t visited_size = 0;
    uint8_t previous_key[sizeof(uint32_t) + 1] = {}; /* with a final 0, it precedes the next key */
    sb_lmdb_entry entry;
    for (sb_bytes bound = {}; visited_size < oid_lists.size;
         bound = (sb_bytes){previous_key, sizeof previous_key}) {
        if (!sb_lmdb_seek_key(table, bound, &entry) || entry.key.size != sizeof(uint32_t) ||
            entry.value.size != sizeof(uint64_t) || sb_bytes_compare(entry.key, bound) < 0)
            return false;
        memcpy(previous_key, entry.key.data, entry.key.size);
        sb_cursor key = {.remaining = entry.key}, value = {.remaining = entry.value},
                  list = {.remaining = oid_lists};
        sb_cursor_read_bytes(&list, sb_cursor_read_uint_le(&value, 8));
        sb_cursor oids = {.remaining =
                              sb_cursor_read_bytes(&list, 4 * sb_cursor_read_uint_le(&list, 4))};
        if (list.is_truncated || !are_oids_valid(oids.remaining, group->sequence_count))
            return false;
        visited_size += 4 + oids.remaining.size;
        if (visit) visit(state, group, (uint32_t)sb_cursor_read_uint_le(&key, 4), oids);
    }
    return visited_size && visited_size == oid_lists.size;
}

static sb_bytes map_index_file(sb_file_set *files, const sb_volume_entry *volume,
                               const char *extension) {
    SB_AUTO_FREE char *path = sb_volume_entry_build_index_path(volume, extension);
    sb_bytes file = {};
    sb_error ignored_error;
    return sb_file_set_map_file(files, path, &file, &ignored_error) == SB_OK ? file : (sb_bytes){};
}

static index_status visit_group(const volume_group *group, taxon_visitor *visit, void *state) {
    const sb_volume_entry *first = group->first;
    if (first->index.version != 5 || first->index.volume_number) return INDEX_INAPPLICABLE;
    sb_file_set files = {};
    sb_cursor taxa_by_oid = {.remaining = map_index_file(&files, first, "ot")};
    const uint64_t indexed_count = sb_cursor_read_uint_le(&taxa_by_oid, 8);
    sb_lmdb_table table;
    index_status status = INDEX_CORRUPT;
    if (indexed_count > group->sequence_count) /* -db omits some volumes */
        status = INDEX_INAPPLICABLE;
    else if (indexed_count == group->sequence_count &&
             sb_lmdb_open_table(map_index_file(&files, first, "tf"), "taxid2offset", &table) &&
             visit_table(&table, map_index_file(&files, first, "to"), group, visit, state))
        status = INDEX_VALID;
    sb_file_set_release(&files);
    return status;
}

/* Returns false, possibly after some calls of `visit`, unless every volume has a valid index. */
static bool visit_taxa(const sb_volume_set *volume_set, taxon_visitor *visit, void *state) {
    const sb_volume_entry *volume = volume_set->volumes.data;
    while (volume < volume_set->volumes.data + volume_set->volumes.count) {
        const volume_group group = find_group(volume_set, volume);
        if (visit_group(&group, visit, state) != INDEX_VALID) return false;
        volume = group.end;
    }
    return true;
}

bool sb_taxon_index_is_corrupt(const sb_volume_set *volume_set, const sb_volume_entry *volume) {
    const volume_group group = find_group(volume_set, volume);
    return visit_group(&group, nullptr, nullptr) == INDEX_CORRUPT;
}

typedef struct {
    const sb_key_set *taxids;
    uint8_t *bitmap;
} candidate_state;

static void mark_candidates(void *state, const volume_group *group, uint32_t taxid,
                            sb_cursor oids) {
    const candidate_state *candidates = state;
    if (sb_taxid_set_find(candidates->taxids, taxid) == SB_NO_KEY) return;
    while (oids.remaining.size)
        sb_set_bit(candidates->bitmap, group->first_oid + sb_cursor_read_uint_le(&oids, 4));
}

uint8_t *sb_taxon_index_find_candidate_oids(const sb_volume_set *volume_set,
                                            const sb_key_set *taxids) {
    candidate_state state = {taxids, SB_NEW(uint8_t, sb_volume_set_count_oids(volume_set) / 8 + 1)};
    if (visit_taxa(volume_set, mark_candidates, &state)) return state.bitmap;
    free(state.bitmap);
    return nullptr;
}

static void append_count(void *counts, const volume_group *, uint32_t taxid, sb_cursor oids) {
    SB_PUSH(*(sb_taxon_counts *)counts, (sb_taxon_count){taxid, oids.remaining.size / 4});
}

static sb_status count_in_headers(const sb_volume_entry *entry, sb_key_set *taxids,
                                  sb_taxon_counts *counts, sb_error *err) {
    const sb_volume *volume = &entry->index.volume;
    SB_TRY(sb_volume_validate(volume, 0, volume->sequence_count, entry->name, err));
    SB_AUTO_FREE sb_defline_list deflines = {};
    SB_AUTO_FREE sb_taxid_list taxa = {};
    for (uint32_t i = 0; i < volume->sequence_count; i++) {
        if (!sb_volume_is_selected(volume, i)) continue;
        SB_TRY(sb_header_parse(sb_volume_get_sequence_header(volume, i), &deflines, err));
        sb_collect_taxids(deflines.data, deflines.count, &taxa);
        for (size_t k = 0; k < taxa.count; k++) {
            size_t index = sb_taxid_set_add(taxids, taxa.data[k]);
            if (index == counts->count) SB_PUSH(*counts, (sb_taxon_count){.taxid = taxa.data[k]});
            counts->data[index].sequence_count++;
        }
    }
    sb_volume_release_pages(volume);
    return SB_OK;
}

static int compare_counts(const void *left, const void *right) {
    const sb_taxon_count *a = left, *b = right;
    return SB_COMPARE(a->taxid, b->taxid);
}

static void sort_and_merge_counts(sb_taxon_counts *counts) {
    qsort(SB_RESERVE(*counts, 1), counts->count, sizeof *counts->data, compare_counts);
    size_t merged_count = 0;
    for (size_t i = 0; i < counts->count; i++)
        if (merged_count && counts->data[merged_count - 1].taxid == counts->data[i].taxid)
            counts->data[merged_count - 1].sequence_count += counts->data[i].sequence_count;
        else
            counts->data[merged_count++] = counts->data[i];
    counts->count = merged_count;
}

sb_status sb_count_taxa(const sb_volume_set *volume_set, sb_taxon_counts *counts, sb_error *err) {
    const bool is_subset = volume_set->volumes.data[0].selection;
    sb_status status = SB_OK;
    if (is_subset || !visit_taxa(volume_set, append_count, counts)) {
        sb_key_set taxids = {};
        counts->count = 0;
        for (size_t i = 0; i < volume_set->volumes.count && status == SB_OK; i++)
            status = count_in_headers(&volume_set->volumes.data[i], &taxids, counts, err);
        sb_key_set_release(&taxids);
    }
    sort_and_merge_counts(counts);
    return status;
}
