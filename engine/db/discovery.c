#include "engine/db/discovery.h"

#include "engine/base/path.h"
#include "engine/db/alias.h"
#include "engine/db/id_keys.h"
#include "engine/db/mapped_files.h"
#include "engine/db/search_path.h"

#include <fnmatch.h>
#include <fts.h>

static void add_if_database(const sb_discovery_request *request, const char *path,
                            sb_found_databases *found) {
    const char *extension = strrchr(path, '.');
    if (!extension || sb_find_token_index(".pin .pal .nin .nal", extension) < 0) return;
    const bool protein = extension[1] == 'p';
    if (!strcmp(request->dbtype, protein ? "nucl" : "prot")) return;
    char *base_path = sb_copy_string(path, (size_t)(extension - path));
    if (extension[2] == 'i' && sb_database_file_exists(base_path, protein, "al"))
        free(base_path); /* the alias takes precedence */
    else
        SB_PUSH(*found, (sb_found_database){base_path, protein});
}

static void walk_directory(const sb_discovery_request *request, sb_found_databases *found) {
    char *roots[] = {(char *)request->directory, nullptr};
    FTS *tree = fts_open(roots, FTS_LOGICAL, nullptr);
    if (!tree) return;
    for (FTSENT *entry; (entry = fts_read(tree));)
        if (entry->fts_info == FTS_F)
            add_if_database(request, entry->fts_path, found);
        else if (entry->fts_info == FTS_D && entry->fts_level > FTS_ROOTLEVEL &&
                 (!request->recursive || !fnmatch("*.[pn]staging-??????", entry->fts_name, 0)))
            fts_set(tree, entry, FTS_SKIP);
    fts_close(tree);
}

/* Sets `key` to a value that is equal for all paths of one database. */
static sb_bytes build_identity(const char *base_path, bool protein, sb_buffer *key) {
    SB_AUTO_FREE char *path = sb_path_resolve_directory(base_path);
    key->count = 0;
    sb_put_format(key, "%d%s", protein, path);
    return sb_bytes_from_buffer(key);
}

static void add_listed_databases(const sb_found_database *database, sb_key_set *listed) {
    SB_AUTO_FREE char *path = sb_build_database_path(database->path, database->protein, "al");
    SB_AUTO_FREE sb_buffer key = {}, own_key = {};
    const sb_bytes own_identity = build_identity(database->path, database->protein, &own_key);
    sb_file_set files = {};
    sb_bytes text;
    sb_alias alias;
    sb_error ignored_error; /* a volume has no alias file, and an invalid one lists nothing */
    if (sb_file_set_map_file(&files, path, &text, &ignored_error) == SB_OK &&
        sb_alias_parse(text, path, &alias, &ignored_error) == SB_OK)
        for (sb_bytes name; (name = sb_bytes_take_token(&alias.values[SB_ALIAS_DBLIST])).size;) {
            SB_AUTO_FREE char *member = sb_path_join(sb_path_get_directory(path), name);
            const sb_bytes identity = build_identity(member, database->protein, &key);
            if (!sb_bytes_equal(identity, own_identity)) sb_key_set_add(listed, identity);
        }
    sb_file_set_release(&files);
}

static void remove_listed_databases(sb_found_databases *found) {
    sb_key_set listed = {};
    for (size_t i = 0; i < found->count; i++) add_listed_databases(&found->data[i], &listed);
    SB_AUTO_FREE sb_buffer key = {};
    size_t kept_count = 0;
    for (size_t i = 0; i < found->count; i++) {
        const sb_found_database database = found->data[i];
        if (sb_key_set_find(&listed, build_identity(database.path, database.protein, &key)) ==
            SB_NO_KEY)
            found->data[kept_count++] = database;
        else
            free(database.path);
    }
    found->count = kept_count;
    sb_key_set_release(&listed);
}

static int compare_databases(const void *left, const void *right) {
    const sb_found_database *a = left, *b = right;
    const int order = strcmp(a->path, b->path);
    return order ? order : SB_COMPARE(b->protein, a->protein);
}

void sb_find_databases(const sb_discovery_request *request, sb_found_databases *found) {
    *found = (sb_found_databases){};
    walk_directory(request, found);
    if (request->remove_redundant) remove_listed_databases(found);
    if (found->count) qsort(found->data, found->count, sizeof *found->data, compare_databases);
}

void sb_found_databases_release(sb_found_databases *found) {
    for (size_t i = 0; i < found->count; i++) free(found->data[i].path);
    free(found->data);
}

sb_database_request sb_build_tool_request(const char *names, const char *dbtype) {
    sb_database_request request = {.db = names, .protein = true, .reject_fasta = true};
    request.protein =
        strcmp(dbtype, "guess") == 0 ? sb_database_exists(&request) : strcmp(dbtype, "prot") == 0;
    return request;
}
