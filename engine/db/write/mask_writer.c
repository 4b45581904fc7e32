#include "engine/db/write/mask_writer.h"

#include "engine/base/string_list.h"

#include <time.h>

constexpr int INDEX_HEADER_SIZE = 32;

/* A colon separates the fields of a description, so one within `text` is stored as 0x01. */
static void put_description_field(sb_buffer *out, sb_bytes text) {
    sb_put_char(out, ':');
    for (size_t i = 0; i < text.size; i++)
        sb_put_char(out, (char)(text.data[i] == ':' ? 1 : text.data[i]));
}

/* Returns the description, which is stored in writer->scratch. `name` may be empty. */
static const char *format_description(sb_mask_writer *writer, uint32_t program, sb_bytes options,
                                      sb_bytes name, sb_bytes comment) {
    sb_buffer *description = &writer->scratch;
    description->count = 0;
    sb_put_format(description, "%u", program);
    put_description_field(description, options);
    if (name.size) {
        put_description_field(description, name);
        put_description_field(description, comment);
    }
    return sb_buffer_get_string(description);
}

static uint32_t get_program(const sb_mask_algorithm *algorithm) {
    if (algorithm->has_custom_name) return SB_MASK_PROGRAM_OTHER;
    uint32_t program = SB_MASK_PROGRAM_OTHER;
    while (strcmp(sb_mask_program_get_name(program), algorithm->name) != 0) program--;
    return program;
}

/* Keeps the algorithm's ID. The catalog does not store the text of -mask_desc. */
static void copy_algorithm(sb_mask_writer *writer, const sb_mask_algorithm *source) {
    const char *description = format_description(
        writer, get_program(source), sb_bytes_from_string(source->options),
        sb_bytes_from_string(source->has_custom_name ? source->name : ""), (sb_bytes){});
    SB_PUSH(writer->algorithms,
            (sb_stored_mask_algorithm){source->id, sb_copy_string(description, strlen(description)),
                                       source});
}

static uint32_t find_unused_id(const sb_mask_writer *writer, uint32_t min_id) {
    for (size_t i = 0; i < writer->algorithms.count; i++)
        if (writer->algorithms.data[i].id == min_id) return find_unused_id(writer, min_id + 1);
    return min_id;
}

/* Adds the algorithm of the file at `path`, which was parsed last. `name` may be empty. */
static sb_status add_algorithm(sb_mask_writer *writer, const char *path, sb_bytes name,
                               sb_bytes comment, sb_error *err) {
    const sb_mask_data *data = &writer->data;
    if (name.size >= SB_MASK_NAME_SIZE || sb_bytes_parse_decimal(name) >= 0)
        return sb_fail(err, SB_EINPUT,
                       "-mask_id for %s must not be a number, or longer than %d bytes", path,
                       SB_MASK_NAME_SIZE - 1);
    const bool is_other = name.size || !strcmp(sb_mask_program_get_name(data->program), "other");
    const uint32_t program = is_other ? SB_MASK_PROGRAM_OTHER : (uint32_t)data->program;
    const char *description =
        format_description(writer, program, sb_bytes_from_buffer(&data->options), name, comment);
    for (size_t i = 0; i < writer->algorithms.count; i++) {
        sb_stored_mask_algorithm *existing = &writer->algorithms.data[i];
        if (strcmp(existing->description, description) != 0) continue;
        if (!existing->source)
            return sb_fail(err, SB_EINPUT,
                           "%s has the same algorithm and options as an earlier file of "
                           "-mask_data; give them different names with -mask_id",
                           path);
        existing->source = nullptr;
        SB_PUSH(writer->file_algorithm_ids, existing->id);
        return SB_OK;
    }
    /* The value of these programs is the ID of their default options. */
    const bool is_id_reserved = program < SB_MASK_PROGRAM_REPEAT && data->options.count;
    const sb_stored_mask_algorithm algorithm = {find_unused_id(writer, program + is_id_reserved),
                                                sb_copy_string(description, strlen(description)),
                                                nullptr};
    SB_PUSH(writer->algorithms, algorithm);
    SB_PUSH(writer->file_algorithm_ids, algorithm.id);
    return SB_OK;
}

static sb_status read_files(sb_mask_writer *writer, const sb_string_list *paths,
                            sb_mask_sources sources, sb_buffer *log, sb_error *err) {
    const size_t max_file_count = SB_MAX_MASK_ALGORITHMS - writer->algorithms.count;
    if (paths->count > max_file_count)
        return sb_fail(err, SB_EINPUT, "-mask_data exceeds the limit of %zu files", max_file_count);
    sb_bytes names = sb_bytes_from_string(sources.names ? sources.names : ""),
             comments = sb_bytes_from_string(sources.descriptions ? sources.descriptions : "");
    for (size_t i = 0; i < paths->count; i++) {
        const char *path = paths->data[i];
        SB_TRY(sb_mask_data_read_file(&writer->data, path, err));
        const sb_bytes name = sb_bytes_split(&names, ',');
        SB_TRY(add_algorithm(writer, path, name, sb_bytes_split(&comments, ','), err));
        sb_put_format(log, "Mask file: %s\n", path);
    }
    if (!names.size && !comments.size) return SB_OK;
    return sb_fail(err, SB_EINPUT, "%s has more comma-separated items than -mask_data",
                   names.size ? "-mask_id" : "-mask_desc");
}

static int compare_intervals(const void *left, const void *right) {
    const sb_mask_interval *a = left, *b = right;
    if (a->key != b->key) return SB_COMPARE(a->key, b->key);
    return a->file_index != b->file_index ? SB_COMPARE(a->file_index, b->file_index)
                                          : SB_COMPARE(a->start, b->start);
}

/* Sorts the intervals, removes each that lies within another of its file, and fills
 * first_intervals. */
static void index_intervals(sb_mask_writer *writer) {
    sb_mask_data *data = &writer->data;
    sb_mask_interval *intervals = SB_RESERVE(data->intervals, 1);
    qsort(intervals, data->intervals.count, sizeof *intervals, compare_intervals);
    writer->first_intervals = SB_NEW(size_t, data->ids.end_offsets.count + 1);
    size_t kept_count = 0;
    for (size_t i = 0; i < data->intervals.count; i++) {
        const sb_mask_interval next = intervals[i];
        const sb_mask_interval *last = kept_count ? &intervals[kept_count - 1] : nullptr;
        if (!last || last->key != next.key || last->file_index != next.file_index ||
            next.end > last->end)
            intervals[kept_count++] = next;
        writer->first_intervals[next.key + 1] = kept_count;
    }
    data->intervals.count = kept_count;
}

sb_status sb_mask_writer_init(sb_mask_writer *writer, sb_mask_sources sources,
                              const sb_mask_catalog *source_catalog, sb_buffer *log,
                              sb_error *err) {
    writer->source_catalog = source_catalog;
    for (size_t i = 0; source_catalog && i < source_catalog->algorithms.count; i++)
        copy_algorithm(writer, &source_catalog->algorithms.data[i]);
    sb_string_list paths = sb_string_list_split(sources.paths);
    const sb_status status = read_files(writer, &paths, sources, log, err);
    sb_string_list_release(&paths);
    if (status == SB_OK) index_intervals(writer);
    return status;
}

void sb_mask_writer_release(sb_mask_writer *writer) {
    sb_mask_data_release(&writer->data);
    for (size_t i = 0; i < writer->algorithms.count; i++)
        free(writer->algorithms.data[i].description);
    free(writer->algorithms.data);
    free(writer->file_algorithm_ids.data);
    free(writer->first_intervals);
    free(writer->offsets.data);
    free(writer->records.data);
    free(writer->little_endian_records.data);
    free(writer->scratch.data);
}

static size_t find_id(sb_mask_writer *writer, sb_seqid id) {
    return sb_key_set_find(&writer->data.ids, sb_mask_data_build_key(&id, &writer->scratch));
}

/* Without -parse_seqids, a masker numbers the records of a FASTA file from 1, and names the
 * sequences of a database by OID. */
static size_t find_sequence(sb_mask_writer *writer, const sb_defline_list *deflines, uint64_t oid) {
    size_t key = SB_NO_KEY;
    if (deflines->data[0].parsed) {
        for (size_t i = 0; i < deflines->count && key == SB_NO_KEY; i++)
            key = sb_key_set_match_defline(&writer->data.ids, &deflines->data[i], &writer->scratch);
        return key;
    }
    key = find_id(writer, (sb_seqid){SB_SEQID_LOCAL, .number = (int64_t)writer->record_number});
    if (key != SB_NO_KEY) return key;
    return find_id(writer, (sb_seqid){SB_SEQID_GENERAL, .name = sb_bytes_from_string("BL_ORD_ID"),
                                      .number = (int64_t)oid});
}

/* In the .pac or .nac file, only positions are little-endian. */
static void put_record_word(sb_mask_writer *writer, uint32_t value, bool is_position) {
    sb_put_big_endian(&writer->records, value);
    sb_put_big_endian(&writer->little_endian_records,
                      is_position ? __builtin_bswap32(value) : value);
}

/* Increments the first word of the record at record_offset, which is appended if it is missing. */
static void start_algorithm(sb_mask_writer *writer, size_t record_offset, uint32_t id,
                            uint32_t range_count) {
    if (writer->records.count == record_offset) put_record_word(writer, 0, false);
    const uint32_t algorithm_count =
        sb_read_uint32_be((const uint8_t *)writer->records.data + record_offset, 0) + 1;
    sb_write_uint32_be(writer->records.data + record_offset, algorithm_count);
    sb_write_uint32_be(writer->little_endian_records.data + record_offset, algorithm_count);
    put_record_word(writer, id, false);
    put_record_word(writer, range_count, false);
}

static void put_source_masks(sb_mask_writer *writer, size_t record_offset, const sb_volume *volume,
                             uint32_t index) {
    for (size_t i = 0; i < writer->algorithms.count; i++) {
        const sb_mask_algorithm *source = writer->algorithms.data[i].source;
        if (!source) continue;
        sb_volume view = *volume;
        sb_mask_catalog_select(writer->source_catalog, source, SB_MASKS_SOFT, &view);
        const sb_subject_masks masks = sb_volume_get_masks(&view, index);
        if (masks.count) start_algorithm(writer, record_offset, source->id, (uint32_t)masks.count);
        for (size_t k = 0; k < masks.count; k++) {
            const sb_range64 range = sb_subject_masks_get_range(masks, k);
            put_record_word(writer, (uint32_t)range.start, true);
            put_record_word(writer, (uint32_t)range.end, true);
        }
    }
}

static sb_status put_file_masks(sb_mask_writer *writer, size_t record_offset, size_t key,
                                const sb_sequence *sequence, sb_error *err) {
    const sb_mask_interval *first = writer->data.intervals.data + writer->first_intervals[key],
                           *end = writer->data.intervals.data + writer->first_intervals[key + 1];
    uint32_t range_counts[SB_MAX_MASK_ALGORITHMS] = {};
    for (const sb_mask_interval *interval = first; interval < end; interval++)
        range_counts[interval->file_index]++;
    for (const sb_mask_interval *interval = first; interval < end; interval++) {
        if (interval->end > sequence->length)
            return sb_fail(err, SB_EINPUT,
                           "file %u of -mask_data masks position %u of '%.100s', which has only %u "
                           "letters",
                           interval->file_index + 1, interval->end, sequence->title,
                           sequence->length);
        if (interval == first || interval->file_index != interval[-1].file_index)
            start_algorithm(writer, record_offset,
                            writer->file_algorithm_ids.data[interval->file_index],
                            range_counts[interval->file_index]);
        put_record_word(writer, interval->start, true);
        put_record_word(writer, interval->end, true);
    }
    return SB_OK;
}

sb_status sb_mask_writer_add_sequence(sb_mask_writer *writer, const sb_sequence *sequence,
                                      const sb_defline_list *deflines, uint64_t oid,
                                      const sb_volume *source_volume, sb_error *err) {
    if (!writer->algorithms.count) return SB_OK;
    /* record_index also counts empty records, and restarts with each input file. */
    if (sequence->record_index < writer->next_record_index) writer->next_record_index = 0;
    writer->record_number += sequence->record_index + 1 - writer->next_record_index;
    writer->next_record_index = sequence->record_index + 1;
    const size_t key = find_sequence(writer, deflines, oid);
    writer->matched_sequence_count += key != SB_NO_KEY;
    const size_t record_offset = writer->records.count;
    if (source_volume)
        put_source_masks(writer, record_offset, source_volume,
                         (uint32_t)(oid - source_volume->first_oid));
    if (key != SB_NO_KEY) SB_TRY(put_file_masks(writer, record_offset, key, sequence, err));
    if (writer->records.count > INT32_MAX)
        return sb_fail(err, SB_EINPUT, "the masks of a volume exceed 2 GiB; lower -max_file_sz");
    sb_put_big_endian(&writer->offsets, (uint32_t)writer->records.count);
    return SB_OK;
}

/* The inverse of read_varint in mask_catalog.c. */
static void put_varint(sb_buffer *out, size_t value) {
    for (int shift = 27; shift >= 6; shift -= 7)
        if (value >> shift) sb_put_char(out, (char)(0x80 | (value >> shift & 0x7F)));
    sb_put_char(out, (char)(value & 0x3F));
}

static void put_string(sb_buffer *out, const char *text) {
    put_varint(out, strlen(text));
    sb_put_text(out, text);
}

/* Appends the index up to the end offset of the first record. */
static void put_index_head(const sb_mask_writer *writer, sb_buffer *out) {
    char text[32];
    const time_t seconds = time(nullptr);
    strftime(text, sizeof text, "%m/%d/%Y %H:%M:%S", localtime_r(&seconds, &(struct tm){}));
    sb_buffer_extend(out, INDEX_HEADER_SIZE);
    put_string(out, SB_MASK_COLUMN_TITLE);
    put_string(out, text);
    const size_t metadata_offset = out->count;
    put_varint(out, writer->algorithms.count);
    for (size_t i = 0; i < writer->algorithms.count; i++) {
        snprintf(text, sizeof text, "%u", writer->algorithms.data[i].id);
        put_string(out, text);
        put_string(out, writer->algorithms.data[i].description);
    }
    while (out->count % 8 != 7) sb_put_char(out, '#');
    sb_put_char(out, '\0');
    /* Version, column type, bytes per offset, sequence count, 64-bit size of the records, and the
     * offsets of the metadata and of the offset table. */
    const size_t header[INDEX_HEADER_SIZE / 4] = {
        1, 1, 4, writer->offsets.count / 4, 0, writer->records.count, metadata_offset, out->count};
    for (size_t i = 0; i < countof(header); i++)
        sb_write_uint32_be(out->data + 4 * i, (uint32_t)header[i]);
    sb_put_big_endian(out, 0);
}

sb_status sb_mask_writer_finish_volume(sb_mask_writer *writer, const sb_staging *staging,
                                       size_t volume_index, sb_error *err) {
    if (!writer->algorithms.count) return SB_OK;
    SB_AUTO_FREE sb_buffer head = {};
    put_index_head(writer, &head);
    SB_TRY(sb_staging_flush_buffer(staging, volume_index, "aa", &head, err));
    SB_TRY(sb_staging_flush_buffer(staging, volume_index, "aa", &writer->offsets, err));
    SB_TRY(sb_staging_flush_buffer(staging, volume_index, "ab", &writer->records, err));
    return sb_staging_flush_buffer(staging, volume_index, "ac", &writer->little_endian_records,
                                   err);
}

sb_status sb_mask_writer_check_matches(const sb_mask_writer *writer, sb_error *err) {
    if (writer->matched_sequence_count || !writer->data.intervals.count) return SB_OK;
    return sb_fail(err, SB_EINPUT,
                   "No sequences matched any of the masks provided. Specify -parse_seqids for both "
                   "the masker and makeblastdb, or for neither");
}
