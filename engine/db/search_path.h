/* The search path for databases and list files: the current directory, then the BLASTDB environment
 * variable, then the BLASTDB entry in the [BLAST] section of NCBI's configuration. */
#pragma once

#include "engine/base/buffer.h"

/* Returns the ':'-separated directories, or only override_directory if that is not nullptr. Release
 * with free(). */
char *sb_build_search_path(const char *override_directory);

/* Returns the path of the first file `name` in the search path, or a copy of `name` if there is
 * none. Release with free(). */
char *sb_find_in_search_path(const char *name);

/* For example, ("nr", true, "in") returns "nr.pin". An extension that starts with a dot is
 * appended as it is. Release with free(). */
char *sb_build_database_path(const char *base_path, bool protein, const char *extension);
bool sb_database_file_exists(const char *base_path, bool protein, const char *extension);

/* Appends ".00" for volume 0. Numbers are zero-padded, because BLAST+ sorts volumes by name. */
void sb_put_volume_suffix(sb_buffer *path, size_t volume_index, size_t volume_count);
