/* Writes the files that index all volumes of a version 5 database: by id (.pdb, and .pos for the
 * inverse) and by taxon (.ptf and .pto, and .pot for the inverse). Their numbers are
 * little-endian. */
#pragma once

#include "engine/db/defline.h"
#include "engine/db/write/lmdb_writer.h"
#include "engine/db/write/staging.h"

/* Consecutive sequences with one taxon. A sequence with several taxa has a run for each. */
typedef struct {
    uint32_t taxid, first_oid, sequence_count;
} sb_taxon_run;

/* Zero-initialized, it is an empty index. */
typedef struct {
    uint32_t sequence_count, volume_first_oid;
    sb_lmdb_contents ids, volume_sizes;
    sb_buffer id_end_offsets, id_lists; /* of .pos; empty until a sequence has a parsed id */
    SB_ARRAY(sb_taxon_run) taxon_runs;
    sb_taxid_list taxa; /* of the last sequence */
    sb_buffer keys;
    uint64_t taxon_count; /* set by sb_version_5_index_write_files; 0 if the only taxid is 0 */
} sb_version_5_index;

void sb_version_5_index_add_sequence(sb_version_5_index *index, const sb_defline_list *deflines);
void sb_version_5_index_finish_volume(sb_version_5_index *index);

/* Requires sb_staging_name_volumes. */
sb_status sb_version_5_index_write_files(sb_version_5_index *index, const sb_staging *staging,
                                         sb_error *err);
void sb_version_5_index_release(sb_version_5_index *index);
