/* The entries requested from blastdbcmd, and their locations in the database. */
#pragma once

#include "engine/cli/entry_format.h"
#include "engine/db/database.h"

typedef struct {
    char *id; /* as specified by the user */
    size_t key;
    sb_entry_range range; /* owns its mask_algorithm */

} sb_entry_request;

typedef struct {
    size_t key;
    uint32_t volume_index, sequence_index, defline_index; /* the last is in the stored header */
} sb_entry_match;

/* Zero-initialized, it is an empty list. */
typedef struct {
    bool selects_ipgs; /* the IDs are numbers of identical protein groups */
    SB_ARRAY(sb_entry_request) requests;
    sb_key_set keys;
    SB_ARRAY(sb_entry_match) matches; /* sorted by key, then in database order */
    sb_buffer warnings;               /* lines about ignored fields of -entry_batch */
} sb_entry_list;

/* Returns false unless `text` is "start-stop", "start-" or a single position, all 1-based. */
bool sb_entry_range_parse(sb_bytes text, sb_entry_range *range);

void sb_entry_list_add_id(sb_entry_list *list, sb_bytes id, sb_entry_range range);
void sb_entry_list_add_ids(sb_entry_list *list, const char *comma_separated_ids,
                           sb_entry_range range);

/* Reads one ID per line, optionally followed by a range, a strand and a masking algorithm ID. As in
 * BLAST+, other fields, such as an invalid range, are ignored. */
sb_status sb_entry_list_read_file(sb_entry_list *list, const char *path, sb_error *err);

/* Fills list->matches with every requested ID found in `volumes`, including IDs in deflines that a
 * subset filters out. */
sb_status sb_entry_list_find_matches(sb_entry_list *list, const sb_database *database,
                                     const sb_fragment *volumes, sb_error *err);

/* Returns the header of sequence `index` with all its deflines, ignoring subset filters. */
sb_bytes sb_entry_get_stored_header(const sb_volume *volume, uint32_t index);

/* Returns the index of the first element of list->matches whose key is at least `key`. */
size_t sb_entry_list_find_first_match(const sb_entry_list *list, size_t key);

void sb_entry_list_release(sb_entry_list *list);
