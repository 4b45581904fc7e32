/* Builds one database volume from sequences. A search keeps the result in memory or spills it to
 * temporary files; makeblastdb flushes `headers` and `sequences` to the output files as they
 * grow. */
#pragma once

#include "engine/base/spill_buffer.h"
#include "engine/db/volume_index.h"
#include "engine/seq/sequence.h"

constexpr int SB_VOLUME_BUILDER_BUFFER_COUNT = 5;

typedef struct {
    bool protein, is_spilled;
    bool masks_lower_case; /* may be set between sb_volume_builder_init and the first sequence */
    uint32_t sequence_count, max_length;
    uint64_t letter_count;
    sb_buffer header_offsets, sequence_offsets, ambiguity_offsets;
    sb_buffer headers, sequences;
    sb_buffer mask_offsets, mask_records; /* never flushed */
    /* For the buffers from header_offsets to sequences; valid if is_spilled. */
    sb_spill_buffer files[SB_VOLUME_BUILDER_BUFFER_COUNT];
} sb_volume_builder;

void sb_volume_builder_init(sb_volume_builder *builder, bool protein);
void sb_volume_builder_release(sb_volume_builder *builder);

/* Appends `sequence` and its ASN.1 `header`. Returns false, adding nothing, if the header or
 * sequence file would exceed max_file_size bytes. For a volume's first sequence only the format's 4
 * GiB limit applies. */
bool sb_volume_builder_add_sequence(sb_volume_builder *builder, sb_bytes header,
                                    const sb_sequence *sequence, uint32_t max_file_size);

/* Returns an index without title or date. Its `volume` is valid only if no buffer was flushed. */
sb_volume_index sb_volume_builder_get_index(const sb_volume_builder *builder);

/* Returns the number of bytes in memory that sb_volume_builder_spill can move to files. */
size_t sb_volume_builder_get_buffered_size(sb_volume_builder *builder);

/* Moves the buffers to temporary files in `directory`, which is borrowed. More sequences may be
 * added afterward. This and the next function fail only with SB_EOUTPUT. */
sb_status sb_volume_builder_spill(sb_volume_builder *builder, const char *directory, sb_error *err);

/* Completes the volume, and maps its files if it was spilled. *index points into `builder`. */
sb_status sb_volume_builder_finish(sb_volume_builder *builder, sb_volume_index *index,
                                   sb_error *err);

#define SB_VOLUME_OVERFLOW_MESSAGE "the sequence exceeds the volume size limit of 4 GiB"
