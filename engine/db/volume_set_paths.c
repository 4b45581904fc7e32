/* The paths of a database's volumes and index files. */
#include "engine/base/path.h"
#include "engine/db/volume_set.h"

/* BLAST+ resolves only the parent alias's directory, and appends the DBLIST name unchanged. */
static char *resolve_nested_alias_path(const sb_volume_set *volume_set, size_t alias) {
    const char *path = sb_volume_set_get_alias_path(volume_set, alias);
    const char *parent_path =
        sb_volume_set_get_alias_path(volume_set, volume_set->aliases.data[alias].parent);
    size_t prefix_length = sb_path_get_directory(parent_path).size;
    if (strncmp(path, parent_path, prefix_length) != 0) return sb_path_resolve_directory(path);
    SB_AUTO_FREE char *resolved_parent = sb_path_resolve_directory(parent_path);
    return sb_path_join(sb_path_get_directory(resolved_parent),
                        sb_bytes_from_string(path + prefix_length));
}

static int compare_paths(const void *left, const void *right) {
    return sb_compare_volume_paths(*(char *const *)left, *(char *const *)right);
}

static bool is_top_level_alias(const sb_volume_set *volume_set, size_t alias) {
    return alias != SB_NO_ALIAS && volume_set->aliases.data[alias].parent == SB_NO_ALIAS;
}

void sb_volume_set_list_volumes(const sb_volume_set *volume_set, sb_buffer *lines) {
    SB_AUTO_FREE SB_ARRAY(char *) paths = {};
    for (size_t i = 0; i < volume_set->volumes.count; i++) {
        const sb_volume_entry *volume = &volume_set->volumes.data[i];
        for (size_t k = 0; k < volume->alias_parents.count; k++)
            if (volume->alias_parents.data[k] == SB_NO_ALIAS ||
                is_top_level_alias(volume_set, volume->alias_parents.data[k]))
                SB_PUSH(paths, sb_path_resolve_directory(volume->name));
    }
    for (size_t i = 0; i < volume_set->aliases.count; i++)
        if (is_top_level_alias(volume_set, volume_set->aliases.data[i].parent))
            SB_PUSH(paths, resolve_nested_alias_path(volume_set, i));
    qsort(SB_RESERVE(paths, 1), paths.count, sizeof *paths.data, compare_paths);
    for (size_t i = 0; i < paths.count; i++)
        if (!i || strcmp(paths.data[i - 1], paths.data[i]) != 0)
            sb_put_format(lines, "\t%s\n", paths.data[i]);
    for (size_t i = 0; i < paths.count; i++) free(paths.data[i]);
}

char *sb_volume_entry_build_index_path(const sb_volume_entry *volume, const char *extension) {
    SB_AUTO_FREE char *lmdb_path =
        sb_path_join(sb_path_get_directory(volume->name), volume->index.lmdb_file_name);
    const size_t length = strlen(lmdb_path);
    sb_buffer path = {};
    sb_put_format(&path, "%.*s%s", (int)(length - SB_MIN(length, strlen("db"))), lmdb_path,
                  extension);
    return path.data;
}

const sb_volume_entry *sb_volume_entry_find_index_start(const sb_volume_set *volume_set,
                                                        const sb_volume_entry *volume) {
    const sb_volume_index *index = &volume->index;
    if (index->version != 5 || index->volume_number > volume - volume_set->volumes.data)
        return nullptr;
    const sb_volume_entry *first = volume - index->volume_number;
    return !first->index.volume_number &&
                   sb_bytes_equal(first->index.lmdb_file_name, index->lmdb_file_name) &&
                   sb_bytes_equal(sb_path_get_directory(first->name),
                                  sb_path_get_directory(volume->name))
               ? first
               : nullptr;
}
