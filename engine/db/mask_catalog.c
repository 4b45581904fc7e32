#include "engine/db/mask_catalog.h"

#include "engine/base/hash.h"
#include "engine/base/log.h"

constexpr int MAX_VARINT_BYTES = 5;

const char *sb_mask_program_get_name(int64_t program) {
    switch (program) {
    case SB_MASK_PROGRAM_DUST: return "dust";
    case SB_MASK_PROGRAM_SEG: return "seg";
    case SB_MASK_PROGRAM_WINDOWMASKER: return "windowmasker";
    case SB_MASK_PROGRAM_REPEAT: return "repeat";
    default: return "other";
    }
}

/* Each byte with the top bit set holds 7 bits. The last holds a sign and the lowest 6 bits. */
static uint64_t read_varint(sb_cursor *cursor) {
    uint64_t value = 0;
    for (int i = 0; i < MAX_VARINT_BYTES; i++) {
        const uint64_t byte = sb_cursor_read_uint_le(cursor, 1);
        if (byte < 0x40) return value << 6 | byte;
        if (byte < 0x80) break;
        value = value << 7 | (byte & 0x7F);
    }
    cursor->is_truncated = true;
    return 0;
}

static sb_bytes read_string(sb_cursor *cursor) {
    return sb_cursor_read_bytes(cursor, read_varint(cursor));
}

/* Restores colons, which are stored as 0x01, and replaces other control characters by spaces. */
static void copy_description_field(char *field, size_t size, sb_bytes text) {
    for (size_t i = 0; i < SB_MIN(text.size, size - 1); i++)
        field[i] = (char)(text.data[i] == 1 ? ':' : SB_MAX(text.data[i], ' '));
}

/* `description` is "program:options" or "100:options:name:description". */
static sb_mask_algorithm parse_description(sb_bytes description) {
    sb_mask_algorithm algorithm = {.description_hash =
                                       sb_compute_hash(0, description.data, description.size)};
    const int64_t program = sb_bytes_parse_decimal(sb_bytes_split(&description, ':'));
    const sb_bytes options = sb_bytes_split(&description, ':'),
                   name = sb_bytes_split(&description, ':');
    algorithm.has_custom_name = name.size > 0;
    copy_description_field(algorithm.options, sizeof algorithm.options, options);
    copy_description_field(algorithm.name, sizeof algorithm.name,
                           name.size ? name
                                     : sb_bytes_from_string(sb_mask_program_get_name(program)));
    return algorithm;
}

static const sb_mask_algorithm *find_by_id(const sb_mask_catalog *catalog, int64_t id) {
    for (size_t i = 0; i < catalog->algorithms.count; i++)
        if (catalog->algorithms.data[i].id == id) return &catalog->algorithms.data[i];
    return nullptr;
}

static int compare_ids(const void *a, const void *b) {
    return SB_COMPARE(((const sb_mask_algorithm *)a)->id, ((const sb_mask_algorithm *)b)->id);
}

/* Returns the algorithm's ID in the catalog: `stored_id`, unless another algorithm has that. */
static uint32_t add_algorithm(sb_mask_catalog *catalog, sb_bytes description, uint32_t stored_id) {
    sb_mask_algorithm algorithm = parse_description(description);
    for (size_t i = 0; i < catalog->algorithms.count; i++)
        if (catalog->algorithms.data[i].description_hash == algorithm.description_hash)
            return catalog->algorithms.data[i].id;
    algorithm.id = stored_id;
    for (uint32_t next_id = SB_MASK_PROGRAM_OTHER; find_by_id(catalog, algorithm.id); next_id++)
        algorithm.id = next_id;
    SB_PUSH(catalog->algorithms, algorithm);
    qsort(catalog->algorithms.data, catalog->algorithms.count, sizeof algorithm, compare_ids);
    return algorithm.id;
}

/* Returns nullptr, or the cause of an error. */
static const char *read_algorithms(sb_mask_catalog *catalog, sb_cursor *cursor,
                                   const sb_volume *volume) {
    const uint64_t algorithm_count = read_varint(cursor);
    for (uint64_t i = 0; i < algorithm_count; i++) {
        const int64_t stored_id = sb_bytes_parse_decimal(read_string(cursor));
        const sb_bytes description = read_string(cursor);
        if (!description.size || stored_id < 0 || stored_id > INT32_MAX)
            return "an algorithm's ID or description is invalid";
        const uint32_t id = add_algorithm(catalog, description, (uint32_t)stored_id);
        if (i >= SB_MAX_MASK_ALGORITHMS || catalog->algorithms.count > SB_MAX_MASK_ALGORITHMS)
            return "the database exceeds the limit of 255 masking algorithms";
        SB_PUSH(catalog->bindings,
                (sb_mask_binding){volume->first_oid, volume->first_oid + volume->sequence_count, id,
                                  (uint32_t)stored_id});
    }
    return cursor->is_truncated ? "the index is truncated" : nullptr;
}

static const char *parse_column(sb_mask_catalog *catalog, sb_bytes index, sb_bytes records,
                                sb_volume *volume) {
    enum { VERSION, TYPE, OFFSET_SIZE, SEQUENCE_COUNT, TABLE_OFFSET = 7, HEADER_WORD_COUNT };
    sb_cursor cursor = {.remaining = index};
    const uint8_t *header = sb_cursor_read_bytes(&cursor, sizeof(uint32_t[HEADER_WORD_COUNT])).data;
    const sb_bytes title = read_string(&cursor);
    read_string(&cursor); /* the date */
    if (cursor.is_truncated) return "the index is truncated";
    if (!sb_bytes_equal_string(title, SB_MASK_COLUMN_TITLE)) return nullptr;
    if (sb_read_uint32_be(header, VERSION) != 1 || sb_read_uint32_be(header, OFFSET_SIZE) != 4)
        return "its format version is unknown";
    const uint32_t sequence_count = volume->sequence_count;
    if (sb_read_uint32_be(header, SEQUENCE_COUNT) != sequence_count)
        return "its sequence count differs from the volume's";
    const size_t table_offset = sb_read_uint32_be(header, TABLE_OFFSET);
    if (table_offset + 4 * ((size_t)sequence_count + 1) > index.size)
        return "the index is truncated";
    const uint8_t *offsets = index.data + table_offset;
    if (sb_read_uint32_be(offsets, 0) || sb_read_uint32_be(offsets, sequence_count) > records.size)
        return "the records are truncated";
    if (records.size) {
        volume->mask_offsets = offsets;
        volume->mask_records = records.data;
    }
    return read_algorithms(catalog, &cursor, volume);
}

sb_status sb_mask_catalog_add_column(sb_mask_catalog *catalog, sb_bytes index, sb_bytes records,
                                     const char *path, sb_volume *volume, sb_error *err) {
    const char *cause = parse_column(catalog, index, records, volume);
    return cause ? sb_fail(err, SB_EDATABASE, "cannot read the mask column %s: %s", path, cause)
                 : SB_OK;
}

sb_mask_catalog sb_mask_catalog_copy(const sb_mask_catalog *catalog) {
    sb_mask_catalog copy = {};
    for (size_t i = 0; i < catalog->algorithms.count; i++)
        SB_PUSH(copy.algorithms, catalog->algorithms.data[i]);
    for (size_t i = 0; i < catalog->bindings.count; i++)
        SB_PUSH(copy.bindings, catalog->bindings.data[i]);
    return copy;
}

void sb_mask_catalog_release(sb_mask_catalog *catalog) {
    free(catalog->algorithms.data);
    free(catalog->bindings.data);
}

const sb_mask_algorithm *sb_mask_catalog_find(const sb_mask_catalog *catalog, sb_bytes text) {
    const int64_t id = sb_bytes_parse_decimal(text);
    if (id >= 0) return find_by_id(catalog, id);
    for (size_t i = 0; i < catalog->algorithms.count; i++) {
        const sb_mask_algorithm *algorithm = &catalog->algorithms.data[i];
        if (algorithm->has_custom_name && sb_bytes_equal_string(text, algorithm->name))
            return algorithm;
    }
    return nullptr;
}

void sb_mask_catalog_select(const sb_mask_catalog *catalog, const sb_mask_algorithm *algorithm,
                            sb_mask_mode mode, sb_volume *view) {
    for (size_t i = 0; algorithm && i < catalog->bindings.count; i++) {
        const sb_mask_binding binding = catalog->bindings.data[i];
        if (binding.algorithm_id == algorithm->id && binding.first_oid <= view->first_oid &&
            view->first_oid < binding.end_oid)
            view->mask_selection = (sb_mask_selection){binding.stored_id, mode};
    }
}

void sb_mask_catalog_put_table(const sb_mask_catalog *catalog, sb_buffer *out) {
    if (!catalog->algorithms.count) return;
    sb_put_format(out,
                  "Available filtering algorithms applied to database sequences:\n\n"
                  "%-13s%-40s%-40s\n",
                  "Algorithm ID", "Algorithm name", "Algorithm options");
    for (size_t i = 0; i < catalog->algorithms.count; i++) {
        const sb_mask_algorithm *algorithm = &catalog->algorithms.data[i];
        sb_put_format(out, "%-13u%-40s%-40s\n", algorithm->id, algorithm->name,
                      *algorithm->options ? algorithm->options : "default options used");
    }
    sb_put_char(out, '\n');
}

sb_status sb_mask_request_check(sb_mask_request request, const sb_mask_algorithm *selected,
                                const char *db, FILE *log, sb_error *err) {
    if (!request.algorithm || *selected->name) return SB_OK;
    if (sb_bytes_parse_decimal(sb_bytes_from_string(request.algorithm)) >= 0)
        return sb_fail(err, SB_EINPUT,
                       "Masking algorithm ID %s is not supported in '%s' BLAST database; "
                       "blastdbcmd -info lists its IDs",
                       request.algorithm, db);
    SB_AUTO_FREE sb_buffer warning = {};
    sb_put_format(&warning,
                  "Subject mask not found in %s, proceeding without subject masking: '%s' is "
                  "neither an ID of blastdbcmd -info nor a name from makeblastdb -mask_id\n",
                  db, request.algorithm);
    sb_print_warnings(log, sb_buffer_get_string(&warning));
    return SB_OK;
}
