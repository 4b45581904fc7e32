/* Finds the sequences of each taxon, through the index of a version 5 database (.ptf and .pto) if
 * possible. */
#pragma once

#include "engine/db/volume_set.h"

typedef struct {
    uint32_t taxid;
    uint64_t sequence_count;
} sb_taxon_count;

typedef SB_ARRAY(sb_taxon_count) sb_taxon_counts;

/* Sets *counts to the taxa of the selected sequences, in ascending order. Sequences without a taxon
 * have taxid 0. The caller frees counts->data, also on failure. */
sb_status sb_count_taxa(const sb_volume_set *volume_set, sb_taxon_counts *counts, sb_error *err);

/* Like sb_id_index_find_candidate_oids, for a set of sb_taxid_set_add. */
uint8_t *sb_taxon_index_find_candidate_oids(const sb_volume_set *volume_set,
                                            const sb_key_set *taxids);

/* Returns whether the index that starts with `volume` has a missing or inconsistent file. */
bool sb_taxon_index_is_corrupt(const sb_volume_set *volume_set, const sb_volume_entry *volume);
