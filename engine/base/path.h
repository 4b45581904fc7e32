/* Joins and splits file paths, and tests file identity and existence. */
#pragma once

#include "engine/base/bytes.h"

#include <sys/stat.h>

bool sb_is_same_file(const struct stat *a, const struct stat *b);
bool sb_is_file(const char *path); /* exists and is not a directory */

/* Returns `directory`/`path`, or a copy of `path` if it is absolute. Release with free(). */
char *sb_path_join(sb_bytes directory, sb_bytes path);
sb_bytes sb_path_get_directory(const char *path); /* includes the trailing '/'; may be empty */
const char *sb_path_get_basename(const char *path);
char *sb_path_make_absolute(const char *path); /* release with free() */

/* Resolves symbolic links and ".." in the directory; the file itself need not exist. Release
 * with free(). */
char *sb_path_resolve_directory(const char *path);
