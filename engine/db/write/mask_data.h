/* The contents of makeblastdb's -mask_data files: the ASN.1 type Blast-db-mask-info, as text or
 * BER, which dustmasker, segmasker, windowmasker and convert2blastmask write. */
#pragma once

#include "engine/db/id_keys.h"

/* The alternatives of the ASN.1 type Seq-loc that hold masks. */
enum { SB_LOCATION_INTERVAL = 3, SB_LOCATION_PACKED };

typedef struct {
    uint32_t key;        /* of the sequence's ID in sb_mask_data.ids */
    uint32_t file_index; /* in the order of parsing */
    uint32_t start, end; /* half-open */
} sb_mask_interval;

/* Zero-initialized, it is empty. */
typedef struct {
    sb_key_set ids;
    SB_ARRAY(sb_mask_interval) intervals;
    uint32_t file_count;
    int64_t program; /* this and `options` describe the latest file */
    sb_buffer options;
} sb_mask_data;

/* Adds the intervals of the untrusted `contents`, which it may modify. `path` is used only in error
 * messages. Fails with SB_EINPUT. */
sb_status sb_mask_data_parse(sb_mask_data *data, sb_buffer *contents, const char *path,
                             sb_error *err);
sb_status sb_mask_data_read_file(sb_mask_data *data, const char *path, sb_error *err);
void sb_mask_data_release(sb_mask_data *data);

/* Returns the key that identifies `id`, which is stored in `scratch`. */
sb_bytes sb_mask_data_build_key(const sb_seqid *id, sb_buffer *scratch);
