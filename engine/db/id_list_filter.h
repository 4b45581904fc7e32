/* Filters deflines by one positive or negative list of sequence ids, GI numbers or taxids. */
#pragma once

#include "engine/db/id_keys.h"
#include "engine/db/mapped_files.h"

typedef enum { SB_LIST_SEQIDS, SB_LIST_GIS, SB_LIST_TAXIDS } sb_id_list_kind;

/* Set `kind` and `negative`, and zero the rest. Release with sb_key_set_release(&list.keys). */
typedef struct {
    sb_id_list_kind kind;
    bool negative;
    sb_key_set keys;
    bool matched; /* whether any defline tested so far was in the list */
} sb_id_list_filter;

/* The fields that precede the ids of a binary id list. The last three describe the database that
 * the list was validated against; letter_count is 0 if there was none. */
typedef struct {
    uint64_t file_size, id_count;
    sb_bytes title, date;
    uint64_t letter_count;
    sb_bytes database_date, volume_names;
} sb_binary_id_list_header;

sb_binary_id_list_header sb_read_binary_id_list_header(sb_cursor *cursor);

/* Consumes the next id of a line of a text list, without any leading '>'. Empty at the end. */
sb_bytes sb_take_listed_id(sb_bytes *line);

/* Reads a text list, or a binary list from blastdb_aliastool, and adds `path` to `files`. */
sb_status sb_id_list_filter_read_file(sb_id_list_filter *list, const char *path, sb_file_set *files,
                                      sb_error *err);
sb_status sb_id_list_filter_add_taxids(sb_id_list_filter *list, const char *taxid_list,
                                       sb_error *err);

/* For a `defline` that is in `list`, a list of sequence ids: returns whether BLAST+ matches `list`
 * to every key under which a version 4 string index stores the defline's ids. */
bool sb_id_list_filter_covers_index_keys(const sb_id_list_filter *list, const sb_defline *defline,
                                         sb_buffer *scratch);

bool sb_id_list_filter_passes(sb_id_list_filter *list, const sb_defline *defline,
                              sb_buffer *scratch);
