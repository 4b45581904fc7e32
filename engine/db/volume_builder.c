#include "engine/db/volume_builder.h"

#include "engine/db/packed_dna.h"

#include <unistd.h>

void sb_volume_builder_init(sb_volume_builder *builder, bool protein) {
    *builder = (sb_volume_builder){.protein = protein};
    sb_put_char(&builder->sequences, 0);
    sb_put_big_endian(&builder->header_offsets, 0);
    sb_put_big_endian(&builder->sequence_offsets, 1);
    if (!protein) sb_put_big_endian(&builder->ambiguity_offsets, 1);
}

enum { HEADER_OFFSETS, SEQUENCE_OFFSETS, AMBIGUITY_OFFSETS, HEADERS, SEQUENCES };

static sb_buffer *get_buffer(sb_volume_builder *builder, size_t index) {
    sb_buffer *buffers[] = {&builder->header_offsets, &builder->sequence_offsets,
                            &builder->ambiguity_offsets, &builder->headers, &builder->sequences};
    return buffers[index];
}

void sb_volume_builder_release(sb_volume_builder *builder) {
    for (size_t i = 0; i < countof(builder->files); i++) {
        free(get_buffer(builder, i)->data);
        if (builder->is_spilled) sb_spill_buffer_close(&builder->files[i]);
    }
    free(builder->mask_offsets.data);
    free(builder->mask_records.data);
}

static size_t append_residues(sb_buffer *out, const uint8_t *restrict codes, size_t length) {
    uint8_t *restrict residues = sb_buffer_extend(out, length + 1);
#pragma omp simd
    for (size_t i = 0; i < length; i++) residues[i] = codes[i] & (uint8_t)~SB_LOWER_CASE;
    residues[length] = 0;
    return length + 1;
}

static uint64_t get_last_offset(const sb_buffer *offsets) {
    return sb_read_uint32_be((const uint8_t *)offsets->data, offsets->count / 4 - 1);
}

static void add_masks(sb_volume_builder *builder, const sb_sequence *sequence) {
    sb_buffer *records = &builder->mask_records, *offsets = &builder->mask_offsets;
    sb_subject_masks_encode_lower_case(records, sequence->letters, sequence->length);
    if (!records->count) return;
    /* The table starts with the first mask, so a file without lower case has none. */
    while (offsets->count / 4 <= builder->sequence_count) sb_put_big_endian(offsets, 0);
    sb_put_big_endian(offsets, (uint32_t)records->count);
}

bool sb_volume_builder_add_sequence(sb_volume_builder *builder, sb_bytes header,
                                    const sb_sequence *sequence, uint32_t max_file_size) {
    sb_buffer *data = &builder->sequences;
    size_t previous_size = data->count;
    size_t letter_byte_count = builder->protein
                                   ? append_residues(data, sequence->letters, sequence->length)
                                   : sb_pack_bases(data, sequence->letters, sequence->length);
    uint64_t start = get_last_offset(&builder->sequence_offsets),
             end = start + data->count - previous_size;
    uint64_t header_end = get_last_offset(&builder->header_offsets) + header.size;
    if (SB_MAX(end, header_end) > (builder->sequence_count ? max_file_size : UINT32_MAX) ||
        builder->mask_records.count > max_file_size) {
        data->count = previous_size;
        return false;
    }
    sb_put_bytes(&builder->headers, header.data, header.size);
    sb_put_big_endian(&builder->header_offsets, (uint32_t)header_end);
    sb_put_big_endian(&builder->sequence_offsets, (uint32_t)end);
    if (!builder->protein) {
        /* The last entry of ambiguity_offsets is the end of the sequence file; overwrite it. */
        builder->ambiguity_offsets.count -= 4;
        sb_put_big_endian(&builder->ambiguity_offsets, (uint32_t)(start + letter_byte_count));
        sb_put_big_endian(&builder->ambiguity_offsets, (uint32_t)end);
    }
    if (builder->masks_lower_case) add_masks(builder, sequence);
    builder->sequence_count++;
    builder->letter_count += sequence->length;
    builder->max_length = SB_MAX(builder->max_length, sequence->length);
    return true;
}

sb_volume_index sb_volume_builder_get_index(const sb_volume_builder *builder) {
    return (sb_volume_index){
        .version = 4,
        .max_length = builder->max_length,
        .letter_count = builder->letter_count,
        .volume = {.protein = builder->protein,
                   .sequence_count = builder->sequence_count,
                   .header_offsets = (const uint8_t *)builder->header_offsets.data,
                   .sequence_offsets = (const uint8_t *)builder->sequence_offsets.data,
                   .ambiguity_offsets = (const uint8_t *)builder->ambiguity_offsets.data,
                   .headers = (const uint8_t *)builder->headers.data,
                   .sequences = (const uint8_t *)builder->sequences.data + 1,
                   .mask_offsets = (const uint8_t *)builder->mask_offsets.data,
                   .mask_records = (const uint8_t *)builder->mask_records.data,
                   .mask_selection.mode =
                       builder->masks_lower_case ? SB_MASKS_SOFT : SB_MASKS_OFF}};
}

size_t sb_volume_builder_get_buffered_size(sb_volume_builder *builder) {
    size_t byte_count = 0;
    for (size_t i = 0; i < countof(builder->files); i++)
        byte_count += get_buffer(builder, i)->count;
    return byte_count;
}

/* Moves buffer `index`, except its last retained_size bytes, to its file, and frees its memory. */
static sb_status spill_bytes(sb_volume_builder *builder, size_t index, size_t retained_size,
                             sb_error *err) {
    sb_buffer *buffer = get_buffer(builder, index), retained = {};
    if (buffer->count <= retained_size) return SB_OK;
    const size_t size = buffer->count - retained_size;
    SB_TRY(sb_spill_buffer_write(&builder->files[index], buffer->data, size, err));
    sb_put_bytes(&retained, buffer->data + size, retained_size);
    free(buffer->data);
    *buffer = retained;
    return SB_OK;
}

sb_status sb_volume_builder_spill(sb_volume_builder *builder, const char *directory,
                                  sb_error *err) {
    for (size_t i = 0; i < countof(builder->files) && !builder->is_spilled; i++)
        builder->files[i] = sb_spill_buffer_create(directory);
    builder->is_spilled = true;
    /* sb_volume_builder_add_sequence needs the last entry of each offset table. */
    for (size_t i = 0; i < countof(builder->files); i++)
        SB_TRY(spill_bytes(builder, i, i < HEADERS ? sizeof(uint32_t) : 0, err));
    return SB_OK;
}

sb_status sb_volume_builder_finish(sb_volume_builder *builder, sb_volume_index *index,
                                   sb_error *err) {
    *index = sb_volume_builder_get_index(builder);
    if (!builder->is_spilled) return SB_OK;
    sb_spill_buffer *files = builder->files;
    for (size_t i = 0; i < countof(builder->files); i++) {
        SB_TRY(spill_bytes(builder, i, 0, err));
        SB_TRY(sb_spill_buffer_map(&files[i], err));
        if (files[i].fd >= 0) close(files[i].fd); /* a large FASTA file has hundreds of volumes */
        files[i].fd = -1;
    }
    sb_volume *volume = &index->volume;
    volume->header_offsets = files[HEADER_OFFSETS].mapping;
    volume->sequence_offsets = files[SEQUENCE_OFFSETS].mapping;
    volume->ambiguity_offsets = files[AMBIGUITY_OFFSETS].mapping;
    volume->headers = files[HEADERS].mapping;
    volume->sequences = files[SEQUENCES].mapping + 1;
    sb_volume_set_mapped(volume);
    return SB_OK;
}
