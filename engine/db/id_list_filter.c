#include "engine/db/id_list_filter.h"

#include "engine/db/list_file.h"

#include <inttypes.h>
#include <stdio.h>

static void add_gi(sb_id_list_filter *list, uint64_t gi) {
    char key[32];
    snprintf(key, sizeof key, "gi|%" PRIu64, gi);
    sb_key_set_add(&list->keys, sb_bytes_from_string(key));
}

sb_bytes sb_take_listed_id(sb_bytes *line) {
    for (sb_bytes id; (id = sb_bytes_take_token(line)).size;) {
        while (id.size && id.data[0] == '>') sb_bytes_take_prefix(&id, 1);
        if (id.size) return id;
    }
    return (sb_bytes){};
}

static const char *read_id_line(void *list, sb_bytes line) {
    for (sb_bytes id; (id = sb_take_listed_id(&line)).size;)
        sb_key_set_add_id(&((sb_id_list_filter *)list)->keys, id);
    return nullptr;
}

static const char *read_gi_line(void *list, sb_bytes line) {
    for (sb_bytes token; (token = sb_bytes_take_token(&line)).size;) {
        if (token.size > 3 && memcmp(token.data, "gi|", 3) == 0) sb_bytes_take_prefix(&token, 3);
        int64_t gi = sb_bytes_parse_decimal(token);
        if (gi < 0) return "expected gi numbers, separated by whitespace";
        add_gi(list, (uint64_t)gi);
    }
    return nullptr;
}

static const char *read_taxid_line(void *list, sb_bytes line) {
    while (line.size) {
        sb_bytes item = sb_bytes_split(&line, ',');
        for (sb_bytes token; (token = sb_bytes_take_token(&item)).size;) {
            uint32_t taxid = 0;
            if (!sb_taxid_parse(token, &taxid)) return "expected numeric taxids";
            sb_taxid_set_add(&((sb_id_list_filter *)list)->keys, taxid);
        }
    }
    return nullptr;
}

sb_status sb_id_list_filter_add_taxids(sb_id_list_filter *list, const char *taxid_list,
                                       sb_error *err) {
    const char *error_message = read_taxid_line(list, sb_bytes_from_string(taxid_list));
    return error_message ? sb_fail(err, SB_EINPUT, "%s, separated by commas, not '%s'",
                                   error_message, taxid_list)
                         : SB_OK;
}

/* Reads a binary GI list: a magic number that indicates 32-bit or 64-bit GIs, the count, and the
 * GIs. */
static bool read_binary_gis(sb_id_list_filter *list, sb_cursor cursor) {
    uint32_t magic = sb_cursor_read_uint32_be(&cursor);
    bool is_64_bit = magic == UINT32_MAX - 1;
    for (uint32_t count = sb_cursor_read_uint32_be(&cursor); count && !cursor.is_truncated;
         count--) {
        uint64_t high = is_64_bit ? sb_cursor_read_uint32_be(&cursor) : 0;
        add_gi(list, high << 32 | sb_cursor_read_uint32_be(&cursor));
    }
    return magic >= UINT32_MAX - 1 && !cursor.is_truncated && !cursor.remaining.size;
}

static sb_bytes read_length_prefixed(sb_cursor *cursor, size_t width) {
    return sb_cursor_read_bytes(cursor, sb_cursor_read_uint_le(cursor, width));
}

sb_binary_id_list_header sb_read_binary_id_list_header(sb_cursor *cursor) {
    sb_cursor_read_bytes(cursor, 1); /* a zero byte */
    sb_binary_id_list_header header = {.file_size = sb_cursor_read_uint_le(cursor, 8)};
    header.id_count = sb_cursor_read_uint_le(cursor, 8);
    header.title = read_length_prefixed(cursor, 4);
    header.date = read_length_prefixed(cursor, 1);
    header.letter_count = sb_cursor_read_uint_le(cursor, 8);
    if (header.letter_count) {
        header.database_date = read_length_prefixed(cursor, 1);
        header.volume_names = read_length_prefixed(cursor, 4);
    }
    return header;
}

static bool read_binary_ids(sb_id_list_filter *list, sb_cursor cursor) {
    uint64_t count = sb_read_binary_id_list_header(&cursor).id_count;
    sb_key_set_reserve(&list->keys, SB_MIN(count, cursor.remaining.size / 8));
    for (; count && !cursor.is_truncated; count--) {
        size_t size = sb_cursor_read_uint_le(&cursor, 1);
        sb_key_set_add_id(&list->keys, size < UINT8_MAX ? sb_cursor_read_bytes(&cursor, size)
                                                        : read_length_prefixed(&cursor, 4));
    }
    return !cursor.is_truncated && !cursor.remaining.size;
}

sb_status sb_id_list_filter_read_file(sb_id_list_filter *list, const char *path, sb_file_set *files,
                                      sb_error *err) {
    static sb_line_handler *const handlers[] = {read_id_line, read_gi_line, read_taxid_line};
    struct stat file_status;
    sb_cursor cursor = {};
    if (stat(path, &file_status) == 0 && S_ISREG(file_status.st_mode))
        SB_TRY(sb_file_set_map_file(files, path, &cursor.remaining, err));
    bool is_binary_id_list =
        list->kind == SB_LIST_SEQIDS && cursor.remaining.size && cursor.remaining.data[0] == 0;
    bool is_binary_gi_list =
        list->kind == SB_LIST_GIS && cursor.remaining.size && cursor.remaining.data[0] == UINT8_MAX;
    if (!is_binary_id_list && !is_binary_gi_list)
        return sb_list_file_read(path, handlers[list->kind], list, err);
    bool is_valid =
        is_binary_id_list ? read_binary_ids(list, cursor) : read_binary_gis(list, cursor);
    return is_valid ? SB_OK
                    : sb_fail(err, SB_EINPUT, "the binary list %s is corrupt or truncated", path);
}

static bool record_match(sb_id_list_filter *list, size_t key_index) {
    list->matched |= key_index != SB_NO_KEY;
    return (key_index != SB_NO_KEY) != list->negative;
}

bool sb_id_list_filter_passes(sb_id_list_filter *list, const sb_defline *defline,
                              sb_buffer *scratch) {
    if (list->kind != SB_LIST_TAXIDS)
        return record_match(list, sb_key_set_match_defline(&list->keys, defline, scratch));
    sb_taxid_iterator taxa = sb_defline_iterate_taxids(defline);
    bool any_passes = false;
    for (uint32_t taxid; sb_taxid_iterator_next(&taxa, &taxid);)
        any_passes |= record_match(list, sb_taxid_set_find(&list->keys, taxid));
    return any_passes;
}

static bool has_id(const sb_id_list_filter *list, sb_seqid id, sb_buffer *scratch) {
    scratch->count = 0;
    sb_put_seqid_keys(scratch, &id);
    for (sb_bytes keys = sb_bytes_from_buffer(scratch); keys.size;)
        if (sb_key_set_find(&list->keys, sb_bytes_split(&keys, '\n')) != SB_NO_KEY) return true;
    return false;
}

/* A PDB id, and a local or general id with a string tag, is stored in several spellings, of which
 * BLAST+ matches only one. An accession and its locus name are separate keys. */
static bool covers_id_keys(const sb_id_list_filter *list, sb_seqid id, sb_buffer *scratch) {
    switch (sb_seqid_get_layout(id.kind)) {
    case SB_ID_LAYOUT_PDB: return false;
    case SB_ID_LAYOUT_LOCAL:
    case SB_ID_LAYOUT_GENERAL: return !id.accession.size;
    case SB_ID_LAYOUT_ACCESSION: break;
    default: return true;
    }
    if (!id.accession.size || !id.name.size) return true;
    const sb_seqid locus = {.kind = SB_SEQID_LOCAL, .accession = id.name};
    id.name = (sb_bytes){};
    return has_id(list, id, scratch) && has_id(list, locus, scratch);
}

bool sb_id_list_filter_covers_index_keys(const sb_id_list_filter *list, const sb_defline *defline,
                                         sb_buffer *scratch) {
    sb_seqid id;
    for (sb_bytes rest = defline->ids; defline->parsed && sb_seqid_decode(&rest, &id);)
        if (!covers_id_keys(list, id, scratch)) return false;
    return true;
}
