#include "engine/db/write/isam.h"

#include "engine/base/string_list.h"
#include "engine/db/id_keys.h"

#include <ctype.h>

constexpr int ISAM_NUMERIC = 0;
constexpr int ISAM_STRING = 2;
constexpr int ISAM_NUMERIC_LONG = 5;
constexpr int STRINGS_PER_PAGE = 64;
constexpr int GIS_PER_PAGE = 256;
constexpr int MAX_LINE_LENGTH = 4096;
constexpr int HEADER_SIZE = 36;

/* Appends the other spellings of `id` that BLAST+ looks up. */
static void put_alternate_keys(sb_buffer *keys, const sb_seqid *id) {
    sb_seqid_layout layout = sb_seqid_get_layout(id->kind);
    if (layout == SB_ID_LAYOUT_LOCAL || layout == SB_ID_LAYOUT_PATENT ||
        layout == SB_ID_LAYOUT_PDB) {
        sb_seqid_put_fasta(keys, id);
        sb_put_char(keys, '\n');
    }
    if (layout == SB_ID_LAYOUT_PDB && id->name.size)
        for (const char *separator = " |"; *separator; separator++)
            sb_put_format(keys, "%.*s%c%.*s\n", (int)id->accession.size, id->accession.data,
                          *separator, (int)id->name.size, id->name.data);
}

void sb_isam_add_id(sb_isam *isam, const sb_seqid *id, uint32_t oid) {
    if (id->kind == SB_SEQID_GI) {
        SB_PUSH(isam->gi_entries, (sb_gi_entry){(uint64_t)id->number, oid});
        return;
    }
    isam->keys.count = 0;
    sb_put_seqid_keys(&isam->keys, id);
    put_alternate_keys(&isam->keys, id);
    for (sb_bytes keys = sb_bytes_from_buffer(&isam->keys); keys.size;) {
        sb_bytes key = sb_bytes_split(&keys, '\n');
        if (key.size > MAX_LINE_LENGTH / 2) continue;
        for (size_t i = 0; i < key.size; i++)
            sb_put_char(&isam->string_entries, (char)tolower(key.data[i]));
        sb_put_format(&isam->string_entries, "\2%u%c", oid, '\0');
    }
}

static void put_header(sb_buffer *out, uint32_t type, size_t data_size, size_t entry_count,
                       uint32_t page_size) {
    const size_t fields[HEADER_SIZE / 4] = {1,
                                            type,
                                            data_size,
                                            entry_count,
                                            (entry_count + page_size - 1) / page_size,
                                            page_size,
                                            type == ISAM_STRING ? MAX_LINE_LENGTH : 0};
    for (size_t i = 0; i < countof(fields); i++) sb_put_big_endian(out, (uint32_t)fields[i]);
}

static void build_string_index(const sb_buffer *strings, sb_buffer *data, sb_buffer *index) {
    SB_AUTO_FREE SB_ARRAY(const char *) entries = {};
    for (size_t offset = 0; offset < strings->count; offset += strlen(strings->data + offset) + 1)
        SB_PUSH(entries, strings->data + offset);
    qsort(SB_RESERVE(entries, 1), entries.count, sizeof *entries.data, sb_compare_strings);
    put_header(index, ISAM_STRING, strings->count, entries.count, STRINGS_PER_PAGE);
    size_t page_count = (entries.count + STRINGS_PER_PAGE - 1) / STRINGS_PER_PAGE;
    for (size_t i = 0; i < entries.count; i++) {
        if (i % STRINGS_PER_PAGE == 0) sb_put_big_endian(index, (uint32_t)data->count);
        sb_put_text(data, entries.data[i]);
        sb_put_char(data, '\n');
    }
    sb_put_big_endian(index, (uint32_t)data->count);
    size_t sample_offset = HEADER_SIZE + 8 * (page_count + 1);
    for (size_t i = 0; i < entries.count; i += STRINGS_PER_PAGE) {
        sb_put_big_endian(index, (uint32_t)sample_offset);
        sample_offset += strlen(entries.data[i]) + 1;
    }
    sb_put_big_endian(index, (uint32_t)sample_offset);
    for (size_t i = 0; i < entries.count; i += STRINGS_PER_PAGE)
        sb_put_bytes(index, entries.data[i], strlen(entries.data[i]) + 1);
}

static int compare_gi_entries(const void *left, const void *right) {
    const sb_gi_entry *a = left, *b = right;
    return SB_COMPARE(a->gi, b->gi);
}

static void put_gi_entry(sb_buffer *out, sb_gi_entry entry, bool is_64_bit) {
    if (is_64_bit) sb_put_big_endian(out, (uint32_t)(entry.gi >> 32));
    sb_put_big_endian(out, (uint32_t)entry.gi);
    sb_put_big_endian(out, entry.oid);
}

static void build_gi_index(sb_gi_entry *entries, size_t count, sb_buffer *data, sb_buffer *index) {
    qsort(entries, count, sizeof *entries, compare_gi_entries);
    bool is_64_bit = entries[count - 1].gi > UINT32_MAX;
    for (size_t i = 0; i < count; i++) put_gi_entry(data, entries[i], is_64_bit);
    put_header(index, is_64_bit ? ISAM_NUMERIC_LONG : ISAM_NUMERIC, data->count, count,
               GIS_PER_PAGE);
    for (size_t i = 0; i < count; i += GIS_PER_PAGE) put_gi_entry(index, entries[i], is_64_bit);
    put_gi_entry(index, (sb_gi_entry){UINT64_MAX, 0}, is_64_bit);
}

sb_status sb_isam_write_files(sb_isam *isam, const sb_staging *staging, size_t volume_index,
                              sb_error *err) {
    static const char *const extensions[] = {"sd", "si", "nd", "ni"};
    sb_buffer files[countof(extensions)] = {};
    if (isam->string_entries.count) build_string_index(&isam->string_entries, &files[0], &files[1]);
    if (isam->gi_entries.count)
        build_gi_index(isam->gi_entries.data, isam->gi_entries.count, &files[2], &files[3]);
    isam->string_entries.count = isam->gi_entries.count = 0;
    sb_status status = SB_OK;
    for (size_t i = 0; i < countof(files); i++) {
        if (status == SB_OK && files[i].count)
            status = sb_staging_flush_buffer(staging, volume_index, extensions[i], &files[i], err);
        free(files[i].data);
    }
    return status;
}

void sb_isam_release(sb_isam *isam) {
    free(isam->string_entries.data);
    free(isam->gi_entries.data);
    free(isam->keys.data);
}
