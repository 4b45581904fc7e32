#include "engine/db/volume_index.h"

static sb_bytes read_string(sb_cursor *cursor) {
    sb_bytes padded = sb_cursor_read_bytes(cursor, sb_cursor_read_uint32_be(cursor));
    return sb_bytes_split(&padded, '\0');
}

static void read_index_body(sb_cursor *cursor, sb_volume_index *index) {
    sb_volume *volume = &index->volume;
    if (index->version == 5) index->volume_number = sb_cursor_read_uint32_be(cursor);
    index->title = read_string(cursor);
    if (index->version == 5) index->lmdb_file_name = read_string(cursor);
    index->date = read_string(cursor);
    volume->sequence_count = sb_cursor_read_uint32_be(cursor);
    index->letter_count = sb_cursor_read_uint_le(cursor, 8);
    index->max_length = sb_cursor_read_uint32_be(cursor);
    size_t table_size = 4 * ((size_t)volume->sequence_count + 1);
    volume->header_offsets = sb_cursor_read_bytes(cursor, table_size).data;
    volume->sequence_offsets = sb_cursor_read_bytes(cursor, table_size).data;
    if (!volume->protein) volume->ambiguity_offsets = sb_cursor_read_bytes(cursor, table_size).data;
}

bool sb_volume_index_is_empty(sb_bytes file) {
    sb_cursor cursor = {file, false};
    sb_volume_index index = {.version = sb_cursor_read_uint32_be(&cursor)};
    index.volume.protein = sb_cursor_read_uint32_be(&cursor);
    read_index_body(&cursor, &index);
    return !index.volume.sequence_count;
}

static bool locate_data(const uint8_t *offsets, uint32_t sequence_count, sb_bytes file,
                        const uint8_t **data) {
    if (!sequence_count) {
        *data = (const uint8_t *)"";
        return true;
    }
    uint32_t first = sb_read_uint32_be(offsets, 0),
             last = sb_read_uint32_be(offsets, sequence_count);
    if (first > last || last > file.size) return false;
    *data = file.data + first;
    return true;
}

static bool has_consistent_totals(const sb_volume_index *index) {
    const sb_volume *volume = &index->volume;
    uint64_t byte_count = sb_volume_get_sequence_offset(volume, volume->sequence_count);
    if (byte_count < volume->sequence_count || index->max_length > index->letter_count)
        return false;
    return volume->protein ? index->letter_count == byte_count - volume->sequence_count
                           : index->letter_count <= 4 * byte_count;
}

sb_status sb_volume_index_parse(const sb_volume_files *files, bool protein, const char *base_path,
                                sb_volume_index *index, sb_error *err) {
    sb_cursor cursor = {files->index, false};
    char type = protein ? 'p' : 'n';
    *index = (sb_volume_index){.version = sb_cursor_read_uint32_be(&cursor),
                               .volume = {.protein = protein}};
    if ((index->version != 4 && index->version != 5) ||
        sb_cursor_read_uint32_be(&cursor) != protein)
        return sb_fail(err, SB_EDATABASE,
                       "%s.%cin is not the index of a %s database of version 4 or 5", base_path,
                       type, protein ? "protein" : "nucleotide");
    read_index_body(&cursor, index);
    if (cursor.is_truncated)
        return sb_fail(err, SB_EDATABASE, "%s.%cin is truncated", base_path, type);
    sb_volume *volume = &index->volume;
    bool has_headers = locate_data(volume->header_offsets, volume->sequence_count, files->headers,
                                   &volume->headers);
    if (!has_headers || !locate_data(volume->sequence_offsets, volume->sequence_count,
                                     files->sequences, &volume->sequences))
        return sb_fail(err, SB_EDATABASE, "%s.%c%s is truncated, or does not match its index",
                       base_path, type, has_headers ? "sq" : "hr");
    if (!has_consistent_totals(index))
        return sb_fail(err, SB_EDATABASE, "%s.%cin is corrupt: its totals do not match its offsets",
                       base_path, type);
    return SB_OK;
}

static void write_string(sb_buffer *out, sb_bytes text, size_t padding) {
    sb_put_big_endian(out, (uint32_t)(text.size + padding));
    sb_put_bytes(out, text.data, text.size);
    memset(sb_buffer_extend(out, padding), 0, padding);
}

void sb_volume_index_put_header(sb_buffer *out, const sb_volume_index *index) {
    const size_t start = out->count;
    sb_put_big_endian(out, index->version);
    sb_put_big_endian(out, index->volume.protein);
    if (index->version == 5) sb_put_big_endian(out, index->volume_number);
    write_string(out, index->title, 0);
    if (index->version == 5) write_string(out, index->lmdb_file_name, 0);
    write_string(out, index->date, -(out->count - start + 4 + index->date.size) % 8);
    sb_put_big_endian(out, index->volume.sequence_count);
    sb_put_little_endian(out, index->letter_count, 8);
    sb_put_big_endian(out, index->max_length);
}

time_t sb_parse_database_date(sb_bytes date) {
    SB_AUTO_FREE char *text = sb_bytes_copy_string(date);
    struct tm fields = {};
    return strptime(text, "%b %d, %Y %I:%M %p", &fields) ? timegm(&fields) : 0;
}
