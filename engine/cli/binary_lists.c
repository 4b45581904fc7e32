#include "engine/cli/binary_lists.h"

#include "engine/base/clock.h"
#include "engine/base/file.h"
#include "engine/base/path.h"
#include "engine/cli/entry_list.h"
#include "engine/db/discovery.h"
#include "engine/db/id_list_filter.h"
#include "engine/db/list_file.h"
#include "engine/db/volume_set.h"

#include <inttypes.h>

static sb_status check_output_path(const char *input_path, const char *output_path, sb_error *err) {
    sb_file_set files = {};
    sb_file_set_add_path(&files, input_path);
    const bool is_input = sb_file_set_contains(&files, output_path);
    sb_file_set_release(&files);
    return is_input ? sb_fail(err, SB_EINPUT, "the output %s is the input file", output_path)
                    : SB_OK;
}

static int compare_gis(const void *left, const void *right) {
    return SB_COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

static void put_binary_gis(sb_buffer *out, const sb_key_set *keys) {
    const size_t gi_count = keys->end_offsets.count;
    SB_AUTO_FREE uint64_t *gis = SB_NEW(uint64_t, gi_count + 1);
    for (size_t i = 0; i < gi_count; i++) {
        sb_bytes key = sb_key_set_get_key(keys, i);
        sb_bytes_split(&key, '|');
        gis[i] = (uint64_t)sb_bytes_parse_decimal(key);
    }
    qsort(gis, gi_count, sizeof *gis, compare_gis);
    const bool is_64_bit = gi_count && gis[gi_count - 1] > UINT32_MAX;
    sb_put_big_endian(out, UINT32_MAX - is_64_bit);
    sb_put_big_endian(out, (uint32_t)gi_count);
    for (size_t i = 0; i < gi_count; i++) {
        if (is_64_bit) sb_put_big_endian(out, (uint32_t)(gis[i] >> 32));
        sb_put_big_endian(out, (uint32_t)gis[i]);
    }
}

sb_status sb_convert_gi_list(const char *input_path, const char *output_path, size_t *gi_count,
                             sb_error *err) {
    sb_id_list_filter list = {.kind = SB_LIST_GIS};
    sb_file_set files = {};
    SB_AUTO_FREE sb_buffer bytes = {};
    sb_status status = check_output_path(input_path, output_path, err);
    if (status == SB_OK) status = sb_id_list_filter_read_file(&list, input_path, &files, err);
    *gi_count = list.keys.end_offsets.count;
    put_binary_gis(&bytes, &list.keys);
    sb_key_set_release(&list.keys);
    sb_file_set_release(&files);
    return status == SB_OK ? sb_write_file(output_path, &bytes, err) : status;
}

/* Appends the version 5 key of each id of `line`, and a NUL, to the sb_buffer `keys`. */
static const char *read_id_line(void *keys, sb_bytes line) {
    for (sb_bytes token; (token = sb_take_listed_id(&line)).size;) {
        sb_seqid ids[SB_MAX_SEQIDS];
        const size_t id_count = sb_seqid_parse(token, true, ids);
        const sb_seqid *id = &ids[id_count > 1 && ids[0].kind == SB_SEQID_GI];
        if (id->kind == SB_SEQID_GI) return "a binary id list cannot hold GIs; use -gi_file_in";
        sb_put_version_5_key(keys, id);
        sb_put_char(keys, '\0');
    }
    return nullptr;
}

static sb_status remove_missing_ids(const sb_database *database, sb_buffer *keys, sb_error *err) {
    sb_entry_list list = {};
    for (sb_bytes rest = sb_bytes_from_buffer(keys); rest.size;)
        sb_entry_list_add_id(&list, sb_bytes_split(&rest, '\0'), (sb_entry_range){});
    SB_AUTO_FREE sb_fragment volumes = {};
    sb_status status = sb_database_get_fragment(database, 0, 1, 1, &volumes, err);
    if (status == SB_OK) status = sb_entry_list_find_matches(&list, database, &volumes, err);
    keys->count = 0;
    for (size_t i = 0; i < list.requests.count; i++) {
        const sb_entry_request *request = &list.requests.data[i];
        const size_t match = sb_entry_list_find_first_match(&list, request->key);
        if (match < list.matches.count && list.matches.data[match].key == request->key)
            sb_put_bytes(keys, request->id, strlen(request->id) + 1);
    }
    sb_entry_list_release(&list);
    return status;
}

static void put_length_prefixed(sb_buffer *out, const char *text, size_t width) {
    sb_put_little_endian(out, strlen(text), width);
    sb_put_text(out, text);
}

static void put_database_fields(sb_buffer *out, const sb_database *database) {
    const sb_database_info *info = sb_database_get_info(database);
    const sb_volume_set *volume_set = sb_database_get_volume_set(database);
    sb_put_little_endian(out, info->stored_letter_count, 8);
    if (!info->stored_letter_count) return;
    put_length_prefixed(out, info->date, 1);
    SB_AUTO_FREE sb_buffer names = {};
    for (size_t i = 0; i < volume_set->volumes.count; i++)
        sb_put_format(&names, i ? " %s" : "%s",
                      sb_path_get_basename(volume_set->volumes.data[i].name));
    put_length_prefixed(out, sb_buffer_get_string(&names), 4);
}

/* `database` may be nullptr. */
static sb_status write_id_list(const char *path, const char *title, const sb_database *database,
                               sb_buffer *keys, sb_error *err) {
    if (database && sb_database_has_file(database, path))
        return sb_fail(err, SB_EINPUT, "the output %s is a file of -seqid_db", path);
    if (database) SB_TRY(remove_missing_ids(database, keys, err));
    SB_AUTO_FREE sb_buffer date = {}, body = {}, file = {};
    sb_put_local_time(&date, "%b %-d, %Y  %I:%M %p");
    put_length_prefixed(&body, title, 4);
    put_length_prefixed(&body, sb_buffer_get_string(&date), 1);
    if (database)
        put_database_fields(&body, database);
    else
        sb_put_little_endian(&body, 0, 8);
    const size_t id_count = sb_put_sorted_id_list(&body, sb_bytes_from_buffer(keys));
    sb_put_char(&file, '\0');
    sb_put_little_endian(&file, 1 + 8 + 8 + body.count, 8);
    sb_put_little_endian(&file, id_count, 8);
    sb_put_bytes(&file, body.data, body.count);
    return sb_write_file(path, &file, err);
}

sb_status sb_convert_id_list(const sb_aliastool_options *options, const char *output_path,
                             sb_error *err) {
    SB_TRY(check_output_path(options->seqid_file_in, output_path, err));
    SB_AUTO_FREE sb_buffer keys = {};
    SB_TRY(sb_list_file_read(options->seqid_file_in, read_id_line, &keys, err));
    sb_database *database = nullptr;
    if (options->seqid_db) {
        const sb_database_request request =
            sb_build_tool_request(options->seqid_db, options->seqid_dbtype);
        SB_TRY(sb_database_open(&request, &database, err));
    }
    sb_status status = write_id_list(
        output_path, options->seqid_title ? options->seqid_title : options->seqid_file_in, database,
        &keys, err);
    sb_database_close(database);
    return status;
}

static void put_line(sb_buffer *out, const char *label, sb_bytes value) {
    sb_put_text(out, label);
    sb_put_bytes(out, value.data, value.size);
    sb_put_char(out, '\n');
}

static sb_status put_id_list_header(sb_bytes file, const char *path, sb_buffer *out,
                                    sb_error *err) {
    sb_cursor cursor = {.remaining = file};
    sb_binary_id_list_header header = sb_read_binary_id_list_header(&cursor);
    if (cursor.is_truncated || file.data[0] || header.file_size != file.size)
        return sb_fail(err, SB_EINPUT, "%s is not a binary id list, or is truncated", path);
    sb_put_format(out, "Num of Ids: %" PRIu64 "\n", header.id_count);
    put_line(out, "Title: ", header.title);
    put_line(out, "Create Date: ", header.date);
    if (header.letter_count) {
        sb_put_format(out, "DB Info: \n\tTotal Vol Length: %" PRIu64 "\n", header.letter_count);
        put_line(out, "\tDB Create Date: ", header.database_date);
        sb_put_text(out, "\tDB Vols: \n");
        while (header.volume_names.size)
            put_line(out, "\t\t", sb_bytes_split(&header.volume_names, ' '));
    } else {
        sb_put_char(out, '\n');
    }
    return SB_OK;
}

sb_status sb_describe_id_list(const char *path, sb_buffer *out, sb_error *err) {
    sb_file_set files = {};
    sb_bytes file;
    sb_status status = sb_file_set_map_file(&files, path, &file, err);
    if (status == SB_OK) status = put_id_list_header(file, path, out, err);
    sb_file_set_release(&files);
    return status;
}
