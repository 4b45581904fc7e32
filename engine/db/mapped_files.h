/* Tracks the input files of an open database and owns their memory mappings. */
#pragma once

#include "engine/base/bytes.h"

#include <sys/stat.h>

typedef struct {
    char *path;
    struct stat status; /* at the time of opening */
    sb_bytes mapping;
} sb_mapped_file;

typedef SB_ARRAY(sb_mapped_file) sb_file_set;

/* Maps `path` read-only. *bytes is valid until sb_file_set_release. Fails with SB_EDATABASE or
 * SB_EMEMORY. */
sb_status sb_file_set_map_file(sb_file_set *files, const char *path, sb_bytes *bytes,
                               sb_error *err);
void sb_file_set_add_path(sb_file_set *files, const char *path); /* does not map the file */
void sb_file_set_release(sb_file_set *files);

/* Releases the resident pages of `range`, which must be in a shared or read-only file mapping. */
void sb_release_mapped_pages(sb_bytes range);

bool sb_file_set_contains(const sb_file_set *files, const char *path); /* compares inodes */
sb_status sb_file_set_check_unchanged(const sb_file_set *files, sb_error *err);
