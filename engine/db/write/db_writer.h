/* Writes a stream of sequences to the staged volumes of a database. */
#pragma once

#include "engine/db/id_keys.h"
#include "engine/db/volume_builder.h"
#include "engine/db/write/isam.h"
#include "engine/db/write/mask_writer.h"
#include "engine/db/write/version_5_index.h"

#define SB_DATABASE_DATE_FORMAT "%b %-d, %Y  %-I:%M %p"

/* The caller sets the fields up to expected_letter_count, and zeroes the rest. */
typedef struct {
    sb_staging *staging;
    const char *title, *date;
    const char *metadata_prefix; /* see sb_metadata */
    sb_id_parsing id_parsing;
    bool writes_oid_masks;
    uint32_t version, max_file_size, taxid;
    /* If fragment_count > 1, the expected totals are divided evenly among that many volumes. */
    uint64_t fragment_count, expected_sequence_count, expected_letter_count;

    size_t volume_count; /* finished volumes */
    uint64_t sequence_count, letter_count, fragment_index;
    sb_volume_builder builder;
    sb_isam isam;
    sb_mask_writer masks;
    sb_version_5_index index;
    sb_buffer gis, oid_mask; /* of the current volume: the bodies of .pog and .pxm */
    sb_key_set ids, mapped_ids;
    SB_ARRAY(uint32_t) mapped_taxids;
    uint64_t mapped_defline_count;
    sb_buffer header, scratch;
    sb_defline_list deflines;
} sb_db_writer;

/* Reads the -taxid_map file: a sequence ID and a taxonomy ID on each line. */
sb_status sb_db_writer_read_taxid_map(sb_db_writer *writer, const char *path, sb_error *err);

/* Where a sequence comes from. */
typedef struct {
    const char *name;                /* for error messages, as is `position` */
    uint64_t position;               /* the line in a file, or the OID in a database */
    const sb_defline_list *deflines; /* if it is copied from a database; else nullptr */
    const sb_volume *volume;         /* likewise */
} sb_sequence_origin;

sb_status sb_db_writer_add_sequence(sb_db_writer *writer, const sb_sequence *sequence,
                                    const sb_sequence_origin *origin, sb_error *err);

/* Completes the current volume, which must have a sequence. The next sequence starts another. */
sb_status sb_db_writer_finish_volume(sb_db_writer *writer, sb_error *err);

/* Completes the staged database, which must have a sequence. */
sb_status sb_db_writer_finish(sb_db_writer *writer, sb_error *err);
void sb_db_writer_release(sb_db_writer *writer);
