/* Writes the mask column of each volume (mask_catalog.h) from the files of -mask_data and the
 * input database. A zero-initialized writer has no masks, and writes no files. */
#pragma once

#include "engine/db/mask_catalog.h"
#include "engine/db/write/mask_data.h"
#include "engine/db/write/staging.h"
#include "engine/seq/sequence.h"

/* Comma-separated lists, or nullptr: the values of -mask_data, -mask_id and -mask_desc. */
typedef struct {
    const char *paths, *names, *descriptions;
} sb_mask_sources;

typedef struct {
    uint32_t id;
    char *description;               /* as stored in the column's index */
    const sb_mask_algorithm *source; /* in the input database; nullptr if a file has the masks */
} sb_stored_mask_algorithm;

typedef struct {
    sb_mask_data data;
    SB_ARRAY(sb_stored_mask_algorithm) algorithms;
    SB_ARRAY(uint32_t) file_algorithm_ids; /* one for each file */
    const sb_mask_catalog *source_catalog;
    size_t *first_intervals; /* by key, and the interval count after them */
    uint64_t matched_sequence_count;
    uint64_t record_number, next_record_index; /* across all input files, and in the current one */
    sb_buffer offsets, records, little_endian_records; /* of the current volume */
    sb_buffer scratch;
} sb_mask_writer;

/* Reads the files, and appends a line for each to `log`. source_catalog is that of the input
 * database, or nullptr; a file replaces the masks of an identical algorithm in it. The caller
 * releases `writer`, also on failure. */
sb_status sb_mask_writer_init(sb_mask_writer *writer, sb_mask_sources sources,
                              const sb_mask_catalog *source_catalog, sb_buffer *log, sb_error *err);
void sb_mask_writer_release(sb_mask_writer *writer);

/* Adds the record of the volume's next sequence. `oid` is its number in the input database, if any,
 * else in the output. source_volume contains it, or is nullptr for FASTA input. */
sb_status sb_mask_writer_add_sequence(sb_mask_writer *writer, const sb_sequence *sequence,
                                      const sb_defline_list *deflines, uint64_t oid,
                                      const sb_volume *source_volume, sb_error *err);
sb_status sb_mask_writer_finish_volume(sb_mask_writer *writer, const sb_staging *staging,
                                       size_t volume_index, sb_error *err);

/* Returns SB_EINPUT if there are masks, but none belongs to a sequence that was added. */
sb_status sb_mask_writer_check_matches(const sb_mask_writer *writer, sb_error *err);
