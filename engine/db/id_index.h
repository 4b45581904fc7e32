/* Looks up ids in the index files that -parse_seqids writes (.psd in version 4, .pdb in version 5),
 * to avoid scanning all headers. */
#pragma once

#include "engine/db/id_keys.h"
#include "engine/db/volume_set.h"

/* Returns a bitmap (see sb_is_bit_set) with one bit per OID, set for the sequences that may match
 * one of `keys`. Returns nullptr if a full scan is needed: a volume has no index, a key is not
 * found, or there are so many keys that the scan is faster. Release with free(). */
uint8_t *sb_id_index_find_candidate_oids(const sb_volume_set *volume_set, const sb_key_set *keys);

/* Like sb_id_index_find_candidate_oids(), but for long lists and version 5 only: reads the whole
 * index once and trusts it, so the bitmap has exactly the sequences that match. */
uint8_t *sb_id_index_find_matching_oids(const sb_volume_set *volume_set, const sb_key_set *keys);

char *sb_id_index_build_path(const sb_volume_entry *volume); /* release with free() */

/* Returns whether `file`, the id index of `volume`, maps `id` to sequence `index` of the volume. */
bool sb_id_index_has_entry(const sb_volume_set *volume_set, const sb_volume_entry *volume,
                           sb_bytes file, const sb_seqid *id, uint32_t index, sb_buffer *scratch);
