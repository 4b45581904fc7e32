#include "engine/db/taxid_expansion.h"

#include "engine/base/path.h"
#include "engine/db/search_path.h"

#include <sqlite3.h>

static const char file_name[] = "taxonomy4blast.sqlite3";

/* UNION discards repeated rows, so the query ends even if the parents form a cycle. */
static const char descendant_query[] =
    "WITH RECURSIVE subtree(node) AS (SELECT value FROM json_each(?1) WHERE value > 0 UNION "
    "SELECT taxid FROM TaxidInfo JOIN subtree ON parent = node WHERE taxid > 0) "
    "SELECT node FROM subtree";

static int add_descendants(sqlite3 *connection, sb_id_list_filter *list) {
    SB_AUTO_FREE sb_buffer roots = {};
    sb_put_text(&roots, "[0");
    for (size_t i = 0; i < list->keys.end_offsets.count; i++)
        sb_put_format(&roots, ",%u", sb_taxid_set_get(&list->keys, i));
    sb_put_char(&roots, ']');
    /* A view in the untrusted file could generate rows without end. */
    sqlite3_db_config(connection, SQLITE_DBCONFIG_ENABLE_VIEW, 0, nullptr);
    sqlite3_stmt *statement = nullptr;
    int result = sqlite3_exec(connection, "PRAGMA temp_store = MEMORY", nullptr, nullptr, nullptr);
    if (result == SQLITE_OK)
        result = sqlite3_prepare_v2(connection, descendant_query, -1, &statement, nullptr);
    if (result == SQLITE_OK)
        result = sqlite3_bind_text(statement, 1, sb_buffer_get_string(&roots), -1, SQLITE_STATIC);
    if (result != SQLITE_OK) {
        sqlite3_finalize(statement);
        return result;
    }
    while (sqlite3_step(statement) == SQLITE_ROW)
        sb_taxid_set_add(&list->keys, (uint32_t)sqlite3_column_int(statement, 0));
    return sqlite3_finalize(statement);
}

void sb_expand_taxids(sb_id_list_filter *list, sb_file_set *files, sb_buffer *warnings) {
    SB_AUTO_FREE char *found_path = sb_find_in_search_path(file_name);
    if (!sb_is_file(found_path)) {
        sb_put_format(warnings,
                      "%s is not in the database search path, so the specified taxa do not include "
                      "their descendants. It is part of NCBI's taxdb.tar.gz; -no_taxid_expansion "
                      "disables this warning.\n",
                      file_name);
        return;
    }
    SB_AUTO_FREE char *path = sb_path_make_absolute(found_path); /* never parsed as a URI */
    sb_file_set_add_path(files, path);
    sqlite3 *connection = nullptr;
    /* The unix-none file system layer takes no locks. */
    if (sqlite3_open_v2(path, &connection, SQLITE_OPEN_READONLY, "unix-none") != SQLITE_OK ||
        add_descendants(connection, list) != SQLITE_OK)
        sb_put_format(warnings, "cannot read the descendants of the specified taxa from %s: %s\n",
                      path, sqlite3_errmsg(connection));
    sqlite3_close(connection);
}
