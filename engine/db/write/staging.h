/* Atomic replacement of a database. The new one is written in a staging directory next to its
 * destination and then published, so that whenever the process is killed, the database name
 * resolves to the complete old or the complete new database. Failures return SB_EOUTPUT. */
#pragma once

#include "engine/base/buffer.h"

#include <stdint.h>

typedef struct {
    const char *database_path; /* without extension */
    bool protein;
    bool has_profiles; /* may be set after sb_staging_open; see profile_files.h */
    char *directory;
    int lock_fd; /* locked during the run, so that later runs can detect stale directories */
    size_t volume_count; /* 0 until sb_staging_name_volumes */
    bool is_referenced;  /* the database's alias file points into `directory` */
} sb_staging;

/* Returns SB_EINPUT unless an alias file can list `database_path`. */
sb_status sb_staging_check_name(const char *database_path, sb_error *err);

/* Borrows `database_path`, and creates its missing parent directories. The caller closes `staging`,
 * also on failure. */
sb_status sb_staging_open(sb_staging *staging, const char *database_path, bool protein,
                          sb_error *err);
void sb_staging_close(sb_staging *staging); /* accepts a zeroed structure */

/* As a volume index, selects the files that the database has once. */
constexpr size_t SB_WHOLE_DATABASE = SIZE_MAX;

/* Returns the staged path of a volume, without extension. Release with free(). */
char *sb_staging_format_path(const sb_staging *staging, size_t volume_index);

/* Returns SB_EOUTPUT if a version 5 database would overwrite an unrelated .pdb or .ndb file. */
sb_status sb_staging_check_lmdb_path(const sb_staging *staging, sb_error *err);

/* Appends `bytes` to the staged file with `extension` (such as "sq") of volume `volume_index`, and
 * clears `bytes`. */
sb_status sb_staging_flush_buffer(const sb_staging *staging, size_t volume_index,
                                  const char *extension, sb_buffer *bytes, sb_error *err);

/* Like sb_staging_flush_buffer, but replaces the first bytes of an existing file. */
sb_status sb_staging_overwrite_start(const sb_staging *staging, size_t volume_index,
                                     const char *extension, sb_buffer *bytes, sb_error *err);

/* Gives the complete volumes their final names within the staging directory. If volume_count > 1,
 * the names are numbered, and an alias file lists them. */
sb_status sb_staging_name_volumes(sb_staging *staging, size_t volume_count, const char *title,
                                  sb_error *err);

/* Replaces the old database and removes all its files. Requires sb_staging_name_volumes. */
sb_status sb_staging_publish(sb_staging *staging, const char *title, sb_error *err);
