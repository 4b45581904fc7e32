/* The JSON description of a database: its .pjs file, and the output of blastdbcmd -metadata. */
#pragma once

#include "engine/base/string_list.h"
#include "engine/db/volume_set.h"

/* Extensions, without the leading p or n, of each volume's files and of the files that a version 5
 * database has once. The last of each list is one that only BLAST uses. */
#define SB_VOLUME_EXTENSIONS "hr sq sd si nd ni pd pi td ti hd hi og aa ab ac xm in"
#define SB_VERSION_5_EXTENSIONS "db os ot to tf"

/* Zero-initialized, it is empty. Release with sb_string_list_release(&inventory.names). */
typedef struct {
    sb_string_list names;               /* without directories */
    uint64_t total_bytes, search_bytes; /* of all files; of the index and sequence files */
} sb_file_inventory;

/* Adds the existing files of base_path that have one of the space-separated `extensions`. */
void sb_file_inventory_add(sb_file_inventory *inventory, const char *base_path, bool protein,
                           const char *extensions);

typedef struct {
    const char *name, *title;
    const char *date;        /* as in an index file */
    const char *file_prefix; /* a directory to print before each file name, or nullptr */
    bool protein;
    uint32_t version;
    uint64_t letter_count, sequence_count, volume_count;
    uint64_t taxon_count; /* 0 if no sequence has a taxon */
    sb_file_inventory files;
} sb_metadata;

/* Sorts metadata->files, and appends the JSON object to `out`. */
void sb_metadata_put_json(sb_metadata *metadata, sb_buffer *out);

/* Appends the JSON object of `database`, which was opened as `names`. */
sb_status sb_database_put_metadata(const sb_database *database, const char *names,
                                   const char *file_prefix, sb_buffer *out, sb_error *err);
