#include "engine/db/id_index.h"

#include "engine/base/hash.h"
#include "engine/base/path.h"
#include "engine/db/lmdb.h"
#include "engine/db/search_path.h"

#include <ctype.h>

constexpr int HEADERS_PER_LOOKUP = 16;
constexpr int INDEX_ENTRIES_PER_LOOKUP = 128;
constexpr int FILTER_BITS_PER_KEY = 16;
constexpr int MAX_KEY_LENGTH = 128;

typedef struct {
    const sb_volume_set *volume_set;
    const sb_key_set *keys;
    uint64_t sequence_count;
    uint8_t *candidate_oids;
    bool *confirmed; /* per key: whether a candidate's header has it */
    /* With scans_index, a Bloom filter of `keys`. It fits in the CPU cache where they do not. */
    uint8_t *key_filter;
    bool needs_full_scan;
    bool scans_index; /* visits every index entry instead of seeking each key */
    sb_defline_list deflines;
    sb_buffer scratch;
    /* The first volume covered by the current index file, and the key being looked up. */
    const sb_volume_entry *first_volume;
    size_t key_index;
} lookup_state;

static bool header_has_key(lookup_state *state, const sb_volume_entry *volume, uint32_t index) {
    const sb_volume *view = &volume->index.volume;
    sb_error ignored_error; /* the full header scan reports it */
    if (sb_volume_validate(view, index, index + 1, volume->name, &ignored_error) != SB_OK ||
        sb_header_parse(sb_volume_get_sequence_header(view, index), &state->deflines,
                        &ignored_error) != SB_OK)
        return false;
    state->scratch.count = 0;
    for (size_t i = 0; i < state->deflines.count; i++)
        sb_put_defline_keys(&state->scratch, &state->deflines.data[i]);
    for (sb_bytes keys = sb_bytes_from_buffer(&state->scratch); keys.size;)
        if (sb_key_set_find(state->keys, sb_bytes_split(&keys, '\n')) == state->key_index)
            return true;
    return false;
}

/* Marks a candidate sequence; with scans_index, only one that matches. relative_oid counts
 * from the first sequence of state->first_volume, and is negative if the index entry is invalid. */
static void add_candidate(lookup_state *state, int64_t relative_oid, bool verifies_header) {
    const sb_volume_entry *volume = state->first_volume;
    uint64_t oid = volume->index.volume.first_oid + (uint64_t)relative_oid;
    if (relative_oid < 0 || oid >= state->sequence_count) {
        state->needs_full_scan = true;
        return;
    }
    while (oid - volume->index.volume.first_oid >= volume->index.volume.sequence_count) volume++;
    const bool matches =
        verifies_header
            ? header_has_key(state, volume, (uint32_t)oid - volume->index.volume.first_oid)
            : volume - state->first_volume == (ptrdiff_t)volume->index.volume_number;
    if (matches || !state->scans_index) sb_set_bit(state->candidate_oids, oid);
    state->confirmed[state->key_index] |= matches;
}

static int64_t read_lmdb_oid(sb_lmdb_entry entry) {
    sb_cursor cursor = {entry.value, false};
    return entry.value.size == 4 ? (int64_t)sb_cursor_read_uint_le(&cursor, 4) : -1;
}

static uint64_t get_filter_bit(const sb_key_set *keys, sb_bytes key) {
    return (sb_compute_hash(0, key.data, key.size) >> 32) *
               (keys->end_offsets.count * FILTER_BITS_PER_KEY) >>
           32;
}

static uint8_t *create_key_filter(const sb_key_set *keys) {
    uint8_t *filter = SB_NEW(uint8_t, keys->end_offsets.count *FILTER_BITS_PER_KEY / 8 + 1);
    for (size_t i = 0; i < keys->end_offsets.count; i++)
        sb_set_bit(filter, get_filter_bit(keys, sb_key_set_get_key(keys, i)));
    return filter;
}

/* An uppercase letter after '_' may be a PDB chain, which is case-sensitive, so only such an entry
 * requires its header. */
static void match_lmdb_entry(void *context, sb_lmdb_entry entry) {
    lookup_state *state = context;
    uint8_t key[SB_LMDB_MAX_KEY_SIZE];
    if (entry.key.size > sizeof key) return;
    bool has_underscore = false, may_have_chain = false;
    for (size_t i = 0; i < entry.key.size; i++) {
        const uint8_t byte = entry.key.data[i];
        key[i] = (uint8_t)tolower(byte);
        may_have_chain |= has_underscore && key[i] != byte;
        has_underscore |= byte == '_';
    }
    const sb_bytes lowercase_key = {key, entry.key.size};
    if (!sb_is_bit_set(state->key_filter, get_filter_bit(state->keys, lowercase_key))) return;
    state->key_index = sb_key_set_find(state->keys, lowercase_key);
    if (state->key_index != SB_NO_KEY) add_candidate(state, read_lmdb_oid(entry), may_have_chain);
}

/* Binary search for `key` in a version 4 string index. Its lines are sorted, and each has a
 * lowercase key, the byte 0x02 and a decimal OID. Returns the lines from the first match on. */
static sb_bytes seek_isam_key(sb_bytes file, sb_bytes key) {
    size_t low = 0;
    for (size_t high = file.size; low < high;) {
        size_t start = (low + high) / 2;
        while (start > low && file.data[start - 1] != '\n') start--;
        sb_bytes rest = {file.data + start, file.size - start}, line = sb_bytes_split(&rest, '\n');
        if (sb_bytes_compare(sb_bytes_split(&line, '\2'), key) < 0)
            low = file.size - rest.size;
        else
            high = start;
    }
    sb_bytes_take_prefix(&file, low);
    return file;
}

/* Consumes one line. Returns false unless it has `key`; *oid is negative if it is invalid. */
static bool read_isam_match(sb_bytes *lines, sb_bytes key, int64_t *oid) {
    if (!lines->size) return false;
    sb_bytes line = sb_bytes_split(lines, '\n');
    const bool matches = sb_bytes_equal(sb_bytes_split(&line, '\2'), key);
    *oid = sb_bytes_parse_decimal(line);
    return matches;
}

static void search_isam_lines(lookup_state *state, sb_bytes file, sb_bytes key) {
    int64_t oid;
    for (sb_bytes lines = seek_isam_key(file, key); read_isam_match(&lines, key, &oid);)
        add_candidate(state, oid, true);
}

/* LMDB keys are case-sensitive, so this recursively tries both cases of each letter of `key` from
 * prefix_length on, pruning prefixes that no table key starts with. */
static void search_lmdb_table(lookup_state *state, const sb_lmdb_table *table, uint8_t *key,
                              size_t key_length, size_t prefix_length) {
    while (prefix_length < key_length && !isalpha(key[prefix_length])) prefix_length++;
    sb_lmdb_entry entry;
    sb_bytes prefix = {key, prefix_length};
    if (!sb_lmdb_seek_key(table, prefix, &entry) || entry.key.size < prefix_length ||
        !sb_bytes_equal((sb_bytes){entry.key.data, prefix_length}, prefix))
        return;
    if (prefix_length < key_length) {
        key[prefix_length] = (uint8_t)toupper(key[prefix_length]);
        search_lmdb_table(state, table, key, key_length, prefix_length + 1);
        key[prefix_length] = (uint8_t)tolower(key[prefix_length]);
        search_lmdb_table(state, table, key, key_length, prefix_length + 1);
    } else if (entry.key.size == key_length) {
        add_candidate(state, read_lmdb_oid(entry), true);
    }
}

static void search_index_file(lookup_state *state, sb_bytes file) {
    sb_lmdb_table table;
    bool is_lmdb = state->first_volume->index.version == 5;
    state->needs_full_scan |= is_lmdb && !sb_lmdb_open_table(file, "acc2oid", &table);
    if (state->scans_index) {
        if (state->needs_full_scan || !is_lmdb ||
            !sb_lmdb_visit_entries(&table, match_lmdb_entry, state))
            state->needs_full_scan = true;
        return;
    }
    for (state->key_index = 0;
         state->key_index < state->keys->end_offsets.count && !state->needs_full_scan;
         state->key_index++) {
        sb_bytes key = sb_key_set_get_key(state->keys, state->key_index);
        uint8_t lowercase_key[MAX_KEY_LENGTH];
        key.size = SB_MIN(key.size, sizeof lowercase_key); /* a truncated key forces a full scan */
        for (size_t i = 0; i < key.size; i++) lowercase_key[i] = (uint8_t)tolower(key.data[i]);
        if (is_lmdb)
            search_lmdb_table(state, &table, lowercase_key, key.size, 0);
        else
            search_isam_lines(state, file, (sb_bytes){lowercase_key, key.size});
    }
}

char *sb_id_index_build_path(const sb_volume_entry *volume) {
    const sb_volume_index *index = &volume->index;
    return index->version == 5
               ? sb_path_join(sb_path_get_directory(volume->name), index->lmdb_file_name)
               : sb_build_database_path(volume->name, index->volume.protein, "sd");
}

/* In version 5 one LMDB file indexes all volumes of a database, so it is usable only if they appear
 * consecutively and in order. */
static void search_volume(lookup_state *state, const sb_volume_entry *volume) {
    const sb_volume_index *index = &volume->index;
    if (index->volume_number) {
        state->needs_full_scan |=
            !state->first_volume ||
            volume - state->first_volume != (ptrdiff_t)index->volume_number ||
            !sb_bytes_equal(state->first_volume->index.lmdb_file_name, index->lmdb_file_name);
        return;
    }
    if (index->version == 4 && !index->volume.sequence_count) return;
    SB_AUTO_FREE char *path = sb_id_index_build_path(volume);
    sb_file_set files = {};
    sb_bytes file = {};
    sb_error ignored_error;
    state->first_volume = volume;
    state->needs_full_scan |=
        volume->builder || sb_file_set_map_file(&files, path, &file, &ignored_error) != SB_OK;
    search_index_file(state, file);
    sb_file_set_release(&files);
}

static uint8_t *find_oids(const sb_volume_set *volume_set, const sb_key_set *keys,
                          bool scans_index) {
    lookup_state state = {volume_set, keys, .sequence_count = sb_volume_set_count_oids(volume_set),
                          .scans_index = scans_index};
    state.candidate_oids = SB_NEW(uint8_t, state.sequence_count / 8 + 1);
    if (scans_index) state.key_filter = create_key_filter(keys);
    state.confirmed = SB_NEW(bool, keys->end_offsets.count);
    for (size_t i = 0; i < volume_set->volumes.count && !state.needs_full_scan; i++)
        search_volume(&state, &volume_set->volumes.data[i]);
    for (size_t i = 0; i < keys->end_offsets.count; i++)
        state.needs_full_scan |= !state.confirmed[i];
    free(state.key_filter);
    free(state.confirmed);
    free(state.deflines.data);
    free(state.scratch.data);
    if (!state.needs_full_scan) return state.candidate_oids;
    free(state.candidate_oids);
    return nullptr;
}

uint8_t *sb_id_index_find_candidate_oids(const sb_volume_set *volume_set, const sb_key_set *keys) {
    if (keys->end_offsets.count * HEADERS_PER_LOOKUP > sb_volume_set_count_oids(volume_set))
        return nullptr;
    return find_oids(volume_set, keys, false);
}

uint8_t *sb_id_index_find_matching_oids(const sb_volume_set *volume_set, const sb_key_set *keys) {
    if (keys->end_offsets.count * INDEX_ENTRIES_PER_LOOKUP < sb_volume_set_count_oids(volume_set))
        return nullptr;
    return find_oids(volume_set, keys, true);
}

static bool has_lmdb_entry(sb_bytes file, const sb_seqid *id, int64_t oid, sb_buffer *scratch) {
    sb_put_version_5_key(scratch, id);
    const sb_bytes key = sb_bytes_from_buffer(scratch);
    if (key.size > SB_LMDB_MAX_KEY_SIZE) return true;
    sb_lmdb_table table;
    sb_lmdb_entry entry;
    if (!sb_lmdb_open_table(file, "acc2oid", &table) || !sb_lmdb_seek_key(&table, key, &entry) ||
        !sb_bytes_equal(entry.key, key))
        return false;
    sb_cursor value = {.remaining = entry.value}; /* empty if several sequences have the key */
    return oid < 0 || !entry.value.size || sb_cursor_read_uint_le(&value, 4) == (uint64_t)oid;
}

/* The spellings that a version 4 index stores depend on its writer, so any of them suffices. */
static bool has_isam_entry(sb_bytes file, const sb_seqid *id, int64_t oid, sb_buffer *scratch) {
    sb_put_seqid_keys(scratch, id);
    if (scratch->count > MAX_KEY_LENGTH) return true;
    sb_seqid_put_fasta(scratch, id);
    for (size_t i = 0; i < scratch->count; i++)
        scratch->data[i] = (char)tolower((uint8_t)scratch->data[i]);
    for (sb_bytes keys = sb_bytes_from_buffer(scratch); keys.size;) {
        const sb_bytes key = sb_bytes_split(&keys, '\n');
        int64_t indexed_oid;
        for (sb_bytes lines = seek_isam_key(file, key); read_isam_match(&lines, key, &indexed_oid);)
            if (indexed_oid == oid) return true;
    }
    return false;
}

bool sb_id_index_has_entry(const sb_volume_set *volume_set, const sb_volume_entry *volume,
                           sb_bytes file, const sb_seqid *id, uint32_t index, sb_buffer *scratch) {
    scratch->count = 0;
    if (volume->index.version == 4) return has_isam_entry(file, id, index, scratch);
    const sb_volume_entry *first = sb_volume_entry_find_index_start(volume_set, volume);
    const int64_t oid = (int64_t)volume->index.volume.first_oid + index;
    return has_lmdb_entry(file, id, first ? oid - first->index.volume.first_oid : -1, scratch);
}
