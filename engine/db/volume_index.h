/* Reads and writes a volume's index file (.pin, .nin): a file header, followed by the offsets of
 * each sequence's data in the header and sequence files. */
#pragma once

#include "engine/db/volume.h"

#include <time.h>

typedef struct {
    uint32_t version, max_length;
    uint64_t letter_count;
    sb_bytes title, date;
    uint32_t volume_number;  /* version 5 only: index among the database's volumes */
    sb_bytes lmdb_file_name; /* version 5 only: relative to the volume's directory */
    sb_volume volume;
} sb_volume_index;

typedef struct {
    sb_bytes index, headers, sequences;
} sb_volume_files;

/* Returns whether the index `file` declares zero sequences. Such a volume needs no other files. */
bool sb_volume_index_is_empty(sb_bytes file);

/* Parses the untrusted `files` of a version 4 or 5 volume. Validates only the first and last
 * offsets; sb_volume_validate checks the others. base_path is used only in error messages. */
sb_status sb_volume_index_parse(const sb_volume_files *files, bool protein, const char *base_path,
                                sb_volume_index *index, sb_error *err);

/* Appends the file header of `index` to `out`. The caller appends the offset tables. */
void sb_volume_index_put_header(sb_buffer *out, const sb_volume_index *index);

/* Returns 0 if `date` is not in the format of index files. */
time_t sb_parse_database_date(sb_bytes date);

static inline const char *sb_get_molecule_name(bool protein) {
    return protein ? "Protein" : "Nucleotide";
}
