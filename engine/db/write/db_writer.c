#include "engine/db/write/db_writer.h"

#include "engine/base/path.h"
#include "engine/db/list_file.h"
#include "engine/db/metadata.h"
#include "engine/db/search_path.h"

#include <inttypes.h>

constexpr int FLUSH_THRESHOLD_BYTES = 1 << 19;
constexpr int MAX_ID_INDEX_SIZE = 1 << 30;

static const char *parse_taxid_map_line(void *state, sb_bytes line) {
    sb_db_writer *writer = state;
    sb_bytes id = sb_bytes_take_token(&line);
    uint32_t taxid = 0;
    if (!sb_taxid_parse(sb_bytes_take_token(&line), &taxid))
        return "expected a sequence ID, whitespace and a taxonomy ID";
    size_t key = sb_key_set_add_id(&writer->mapped_ids, id);
    SB_RESERVE(writer->mapped_taxids, key + 1)[key] = taxid;
    return nullptr;
}

sb_status sb_db_writer_read_taxid_map(sb_db_writer *writer, const char *path, sb_error *err) {
    return sb_list_file_read(path, parse_taxid_map_line, writer, err);
}

static sb_status flush_buffer(sb_db_writer *writer, const char *extension, sb_buffer *bytes,
                              size_t min_size, sb_error *err) {
    if (bytes->count < min_size) return SB_OK;
    return sb_staging_flush_buffer(writer->staging, writer->volume_count, extension, bytes, err);
}

/* Writes a file of the big-endian words `fields` and then `body`, unless that is empty. */
static sb_status write_optional_file(sb_db_writer *writer, const char *extension,
                                     const uint32_t *fields, size_t field_count, sb_buffer *body,
                                     sb_error *err) {
    if (!body->count) return SB_OK;
    writer->scratch.count = 0;
    for (size_t i = 0; i < field_count; i++) sb_put_big_endian(&writer->scratch, fields[i]);
    SB_TRY(flush_buffer(writer, extension, &writer->scratch, 0, err));
    return flush_buffer(writer, extension, body, 0, err);
}

sb_status sb_db_writer_finish_volume(sb_db_writer *writer, sb_error *err) {
    sb_volume_builder *builder = &writer->builder;
    if (writer->volume_count + 2 > SB_MAX_DATABASE_NAMES)
        return sb_fail(err, SB_EINPUT, "the database would exceed the limit of %d volumes",
                       SB_MAX_DATABASE_NAMES - 1);
    sb_volume_index index = sb_volume_builder_get_index(builder);
    SB_AUTO_FREE char *lmdb_file_name = sb_build_database_path(
        sb_path_get_basename(writer->staging->database_path), builder->protein, "db");
    index.version = writer->version;
    index.volume_number = (uint32_t)writer->volume_count;
    index.lmdb_file_name = sb_bytes_from_string(lmdb_file_name);
    index.title = sb_bytes_from_string(writer->title);
    index.date = sb_bytes_from_string(writer->date);
    writer->scratch.count = 0;
    sb_volume_index_put_header(&writer->scratch, &index);
    SB_TRY(flush_buffer(writer, "in", &writer->scratch, 0, err));
    SB_TRY(flush_buffer(writer, "in", &builder->header_offsets, 0, err));
    SB_TRY(flush_buffer(writer, "in", &builder->sequence_offsets, 0, err));
    SB_TRY(flush_buffer(writer, "in", &builder->ambiguity_offsets, 0, err));
    SB_TRY(flush_buffer(writer, "hr", &builder->headers, 0, err));
    SB_TRY(flush_buffer(writer, "sq", &builder->sequences, 0, err));
    const uint32_t gi_fields[8] = {1, 0, sizeof(uint32_t), builder->sequence_count},
                   last_index = builder->sequence_count - 1;
    SB_TRY(write_optional_file(writer, "og", gi_fields, countof(gi_fields), &writer->gis, err));
    SB_TRY(write_optional_file(writer, "xm", &last_index, 1, &writer->oid_mask, err));
    if (writer->version == 5) sb_version_5_index_finish_volume(&writer->index);
    SB_TRY(
        sb_mask_writer_finish_volume(&writer->masks, writer->staging, writer->volume_count, err));
    SB_TRY(sb_isam_write_files(&writer->isam, writer->staging, writer->volume_count++, err));
    sb_volume_builder_release(builder);
    *builder = (sb_volume_builder){};
    return SB_OK;
}

/* A fragment ends at the sequence boundary nearest its target letter count, but early enough to
 * leave one sequence for each later fragment. */
static bool is_fragment_full(const sb_db_writer *writer, uint32_t next_length) {
    uint64_t next_fragment = writer->fragment_index + 1;
    if (next_fragment >= writer->fragment_count) return false;
    double boundary = (double)writer->expected_letter_count * (double)next_fragment /
                      (double)writer->fragment_count;
    return (double)writer->letter_count + next_length / 2.0 > boundary ||
           writer->sequence_count + writer->fragment_count - next_fragment >=
               writer->expected_sequence_count;
}

static void copy_deflines(sb_db_writer *writer, const sb_defline_list *source) {
    writer->deflines.count = 0;
    for (size_t i = 0; i < source->count; i++) {
        SB_PUSH(writer->deflines, source->data[i]);
        if (writer->taxid) writer->deflines.data[i].taxid = writer->taxid;
    }
    sb_header_rebuild(&writer->header, &writer->deflines);
}

/* Fills writer->header and writer->deflines from `source` if that has parsed ids, else from
 * `title`. An unparsed defline has only its taxid. */
static sb_status encode_header(sb_db_writer *writer, const char *title,
                               const sb_defline_list *source, sb_error *err) {
    writer->header.count = 0;
    if (source && source->data[0].parsed) {
        copy_deflines(writer, source);
        return SB_OK;
    }
    const uint32_t taxid = source && !writer->taxid ? source->data[0].taxid : writer->taxid;
    sb_header_encode_verbatim(&writer->header, title, writer->id_parsing,
                              writer->builder.sequence_count, taxid);
    if (writer->id_parsing != SB_IDS_UNPARSED)
        return sb_header_parse(sb_bytes_from_buffer(&writer->header), &writer->deflines, err);
    writer->deflines.count = 0;
    SB_PUSH(writer->deflines, (sb_defline){.taxid = taxid});
    return SB_OK;
}

static sb_bytes apply_taxid_map(sb_db_writer *writer) {
    if (!writer->mapped_ids.end_offsets.count) return sb_bytes_from_buffer(&writer->header);
    for (size_t i = 0; i < writer->deflines.count; i++) {
        sb_defline *defline = &writer->deflines.data[i];
        size_t key = sb_key_set_match_defline(&writer->mapped_ids, defline, &writer->scratch);
        if (key == SB_NO_KEY) continue;
        defline->taxid = writer->mapped_taxids.data[key];
        writer->mapped_defline_count++;
    }
    writer->scratch.count = 0;
    sb_header_rebuild(&writer->scratch, &writer->deflines);
    return sb_bytes_from_buffer(&writer->scratch);
}

static sb_status index_ids(sb_db_writer *writer, const sb_defline *defline,
                           const sb_sequence_origin *origin, sb_error *err) {
    sb_seqid id;
    for (sb_bytes ids = defline->ids; defline->parsed && sb_seqid_decode(&ids, &id);) {
        writer->scratch.count = 0;
        sb_put_seqid_keys(&writer->scratch, &id);
        sb_bytes keys = sb_bytes_from_buffer(&writer->scratch), key = sb_bytes_split(&keys, '\n');
        if (!sb_key_set_insert(&writer->ids, key))
            return sb_fail(err, SB_EINPUT,
                           "%s:%" PRIu64 ": the id %.*s is a duplicate; %s requires ids "
                           "that differ in more than case",
                           origin->name, origin->position, (int)key.size, key.data,
                           writer->staging->has_profiles ? "-index true" : "-parse_seqids");
        if (writer->version == 4 || id.kind == SB_SEQID_GI)
            sb_isam_add_id(&writer->isam, &id, writer->builder.sequence_count - 1);
    }
    return SB_OK;
}

/* A volume without parsed ids has no GI table. */
static void add_gi(sb_db_writer *writer) {
    if (!writer->gis.count && !writer->deflines.data[0].parsed) return;
    int64_t gi = 0;
    for (size_t i = 0; i < writer->deflines.count && !gi; i++)
        sb_defline_get_best_id(&writer->deflines.data[i], &gi);
    while (writer->gis.count / 4 + 1 < writer->builder.sequence_count)
        sb_put_big_endian(&writer->gis, UINT32_MAX);
    sb_put_big_endian(&writer->gis, gi > 0 && gi < UINT32_MAX ? (uint32_t)gi : UINT32_MAX);
}

/* The mask selects the sequences that have a defline without a predicted accession. */
static void add_oid_mask_bit(sb_db_writer *writer) {
    const uint32_t index = writer->builder.sequence_count - 1;
    if (index % 32 == 0) sb_put_big_endian(&writer->oid_mask, 0);
    for (size_t i = 0; i < writer->deflines.count; i++)
        if (!sb_defline_is_predicted(&writer->deflines.data[i]))
            sb_set_bit((uint8_t *)writer->oid_mask.data, index);
}

sb_status sb_db_writer_add_sequence(sb_db_writer *writer, const sb_sequence *sequence,
                                    const sb_sequence_origin *origin, sb_error *err) {
    sb_volume_builder *builder = &writer->builder;
    bool starts_fragment = builder->sequence_count && is_fragment_full(writer, sequence->length);
    writer->fragment_index += starts_fragment;
    if (starts_fragment || writer->isam.string_entries.count > MAX_ID_INDEX_SIZE)
        SB_TRY(sb_db_writer_finish_volume(writer, err));
    for (;;) {
        if (!builder->sequence_count) sb_volume_builder_init(builder, writer->staging->protein);
        SB_TRY(encode_header(writer, sequence->title, origin->deflines, err));
        if (sb_volume_builder_add_sequence(builder, apply_taxid_map(writer), sequence,
                                           writer->max_file_size))
            break;
        if (!builder->sequence_count)
            return sb_fail(err, SB_EINPUT, "%s:%" PRIu64 ": " SB_VOLUME_OVERFLOW_MESSAGE,
                           origin->name, origin->position);
        SB_TRY(sb_db_writer_finish_volume(writer, err));
    }
    writer->sequence_count++;
    writer->letter_count += sequence->length;
    SB_TRY(sb_mask_writer_add_sequence(
        &writer->masks, sequence, &writer->deflines,
        origin->deflines ? origin->position : writer->sequence_count - 1, origin->volume, err));
    for (size_t i = 0; i < writer->deflines.count; i++)
        SB_TRY(index_ids(writer, &writer->deflines.data[i], origin, err));
    if (writer->writes_oid_masks) add_oid_mask_bit(writer);
    if (writer->version == 5) {
        add_gi(writer);
        sb_version_5_index_add_sequence(&writer->index, &writer->deflines);
    }
    SB_TRY(flush_buffer(writer, "hr", &builder->headers, FLUSH_THRESHOLD_BYTES, err));
    return flush_buffer(writer, "sq", &builder->sequences, FLUSH_THRESHOLD_BYTES, err);
}

static sb_status write_metadata(const sb_db_writer *writer, sb_error *err) {
    const sb_staging *staging = writer->staging;
    sb_metadata metadata = {.name = sb_path_get_basename(staging->database_path),
                            .title = writer->title,
                            .date = writer->date,
                            .file_prefix = writer->metadata_prefix,
                            .protein = staging->protein,
                            .version = writer->version,
                            .letter_count = writer->letter_count,
                            .sequence_count = writer->sequence_count,
                            .volume_count = writer->volume_count,
                            .taxon_count = writer->index.taxon_count};
    SB_AUTO_FREE char *base_path = sb_staging_format_path(staging, SB_WHOLE_DATABASE);
    sb_file_inventory_add(&metadata.files, base_path, staging->protein,
                          "al " SB_VERSION_5_EXTENSIONS);
    for (size_t i = 0; i < writer->volume_count; i++) {
        SB_AUTO_FREE char *path = sb_staging_format_path(staging, i);
        sb_file_inventory_add(&metadata.files, path, staging->protein, SB_VOLUME_EXTENSIONS);
    }
    SB_AUTO_FREE sb_buffer text = {};
    sb_metadata_put_json(&metadata, &text);
    sb_string_list_release(&metadata.files.names);
    return sb_staging_flush_buffer(staging, SB_WHOLE_DATABASE, "js", &text, err);
}

sb_status sb_db_writer_finish(sb_db_writer *writer, sb_error *err) {
    SB_TRY(sb_db_writer_finish_volume(writer, err));
    SB_TRY(sb_staging_name_volumes(writer->staging, writer->volume_count, writer->title, err));
    if (writer->version == 4) return SB_OK;
    SB_TRY(sb_version_5_index_write_files(&writer->index, writer->staging, err));
    return write_metadata(writer, err);
}

void sb_db_writer_release(sb_db_writer *writer) {
    sb_version_5_index_release(&writer->index);
    free(writer->gis.data);
    free(writer->oid_mask.data);
    sb_volume_builder_release(&writer->builder);
    sb_isam_release(&writer->isam);
    sb_mask_writer_release(&writer->masks);
    sb_key_set_release(&writer->ids);
    sb_key_set_release(&writer->mapped_ids);
    free(writer->mapped_taxids.data);
    free(writer->header.data);
    free(writer->scratch.data);
    free(writer->deflines.data);
}
