#include "engine/db/defline.h"
#include "engine/db/volume_set.h"
#include "engine/seq/reader.h"

#include <inttypes.h>

constexpr int MAX_VOLUME_SIZE = 1 << 30;
constexpr int MIN_FLUSH_SIZE = 1 << 16;

static sb_volume_entry *begin_volume(sb_volume_set *volume_set, const char *path,
                                     const sb_database_request *request) {
    sb_volume_builder *builder = SB_NEW(sb_volume_builder, 1);
    sb_volume_builder_init(builder, request->protein);
    builder->masks_lower_case = request->subject && request->lcase_masking;
    SB_PUSH(volume_set->volumes, (sb_volume_entry){.name = sb_copy_string(path, strlen(path)),
                                                   .discovery_order = volume_set->volumes.count,
                                                   .builder = builder});
    return &volume_set->volumes.data[volume_set->volumes.count - 1];
}

static sb_status enforce_memory_limit(const sb_volume_set *volume_set, sb_volume_entry *volume,
                                      const sb_database_request *request, sb_error *err) {
    size_t buffered_size = sb_volume_builder_get_buffered_size(volume->builder);
    bool fits = buffered_size < MIN_FLUSH_SIZE ||
                volume_set->converted_bytes + buffered_size <= request->memory_limit;
    if (fits || !request->scratch_directory) return SB_OK;
    return sb_volume_builder_spill(volume->builder, request->scratch_directory, err);
}

static sb_status finish_volume(sb_volume_set *volume_set, sb_volume_entry *volume, sb_error *err) {
    SB_TRY(sb_volume_builder_finish(volume->builder, &volume->index, err));
    volume_set->converted_bytes += sb_volume_builder_get_buffered_size(volume->builder);
    return SB_OK;
}

static bool add_sequence(sb_volume_builder *builder, const sb_sequence *sequence,
                         const sb_database_request *request, sb_buffer *header) {
    sb_id_parsing parsing = sb_get_id_parsing(request->parse_deflines, request->protein);
    sb_sequence subsequence = sb_get_subsequence(*sequence, request->location);
    header->count = 0;
    if (request->subject)
        sb_header_encode(header, sequence->title, parsing, builder->sequence_count, 0);
    else
        sb_header_encode_verbatim(header, sequence->title, parsing, builder->sequence_count, 0);
    if (request->location.end) sb_put_big_endian(header, sequence->length);
    return sb_volume_builder_add_sequence(builder, sb_bytes_from_buffer(header), &subsequence,
                                          MAX_VOLUME_SIZE);
}

static sb_status add_all_sequences(sb_volume_set *volume_set, sb_reader *reader,
                                   const sb_database_request *request, sb_buffer *header,
                                   sb_error *err) {
    const char *name = sb_reader_get_name(reader);
    sb_volume_entry *volume = begin_volume(volume_set, name, request);
    bool has_letters = false;
    for (;;) {
        const sb_sequence *sequence = nullptr;
        SB_TRY(sb_reader_read_record(reader, &sequence, err));
        if (!sequence) break;
        uint32_t length = sb_get_subsequence(*sequence, request->location).length;
        /* BLAST+ counts an empty -subject record in the totals and in generated ids like
         * Subject_3. */
        if (!length && (sequence->length || !request->subject)) continue;
        has_letters |= length > 0;
        if (length && (!volume_set->min_length || length < volume_set->min_length))
            volume_set->min_length = length;
        while (!add_sequence(volume->builder, sequence, request, header)) {
            if (!volume->builder->sequence_count)
                return sb_fail(err, SB_EINPUT, "%s:%" PRIu64 ": " SB_VOLUME_OVERFLOW_MESSAGE, name,
                               sb_reader_get_record_line(reader));
            SB_TRY(finish_volume(volume_set, volume, err));
            volume = begin_volume(volume_set, name, request);
        }
        SB_TRY(enforce_memory_limit(volume_set, volume, request, err));
    }
    if (!has_letters) return sb_fail(err, SB_EINPUT, "%s contains no sequences", name);
    return finish_volume(volume_set, volume, err);
}

sb_status sb_volume_set_convert_fasta(sb_volume_set *volume_set, const char *path,
                                      const sb_database_request *request, sb_error *err) {
    sb_reader *reader = nullptr;
    SB_TRY(sb_reader_open(path, request->protein, &reader, err));
    if (!request->subject) sb_reader_use_database_rules(reader);
    sb_file_set_add_path(&volume_set->files, path);
    SB_AUTO_FREE sb_buffer header = {};
    sb_status status = add_all_sequences(volume_set, reader, request, &header, err);
    sb_reader_append_subject_warnings(reader, request->verbose_warnings, &volume_set->warnings);
    sb_reader_close(reader);
    return status;
}
