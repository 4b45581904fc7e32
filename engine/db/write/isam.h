/* Writes the ISAM indexes with which BLAST+ looks up IDs in a version 4 volume: .psd and .psi for
 * strings, .pnd and .pni for GI numbers. The first file of each pair contains the sorted entries,
 * and the second the first entry of each page. */
#pragma once

#include "engine/db/seqid.h"
#include "engine/db/write/staging.h"

typedef struct {
    uint64_t gi;
    uint32_t oid;
} sb_gi_entry;

/* Zero-initialized, it is an empty index. */
typedef struct {
    sb_buffer string_entries; /* in file format, but NUL-terminated */
    SB_ARRAY(sb_gi_entry) gi_entries;
    sb_buffer keys;
} sb_isam;

void sb_isam_add_id(sb_isam *isam, const sb_seqid *id, uint32_t oid);

/* Writes the non-empty index files of volume `volume_index`, and clears `isam`. */
sb_status sb_isam_write_files(sb_isam *isam, const sb_staging *staging, size_t volume_index,
                              sb_error *err);
void sb_isam_release(sb_isam *isam);
