#include "engine/db/taxonomy.h"

#include "engine/base/path.h"
#include "engine/db/search_path.h"

/* taxdb.bti has a magic number, an entry count and four reserved uint32 values, followed by (taxid,
 * offset) pairs sorted by taxid. Each offset locates the tab-separated names in taxdb.btd. */
constexpr int MAGIC = 0x8739;
constexpr int HEADER_SIZE = 24;
constexpr int ENTRY_SIZE = 8;

static sb_status map_taxdb_files(sb_taxonomy *taxonomy, char *path, sb_error *err) {
    sb_bytes index;
    SB_TRY(sb_file_set_map_file(&taxonomy->files, path, &index, err));
    if (index.size < HEADER_SIZE || sb_read_uint32_be(index.data, 0) != MAGIC ||
        sb_read_uint32_be(index.data, 1) > (index.size - HEADER_SIZE) / ENTRY_SIZE)
        return sb_fail(err, SB_EDATABASE, "%s is corrupt or truncated", path);
    path[strlen(path) - 1] = 'd';
    SB_TRY(sb_file_set_map_file(&taxonomy->files, path, &taxonomy->names, err));
    taxonomy->entries =
        (sb_bytes){index.data + HEADER_SIZE, (size_t)sb_read_uint32_be(index.data, 1) * ENTRY_SIZE};
    return SB_OK;
}

sb_status sb_taxonomy_open(sb_taxonomy *taxonomy, sb_error *err) {
    *taxonomy = (sb_taxonomy){};
    SB_AUTO_FREE char *path = sb_find_in_search_path("taxdb.bti");
    return sb_is_file(path) ? map_taxdb_files(taxonomy, path, err) : SB_OK;
}

void sb_taxonomy_close(sb_taxonomy *taxonomy) { sb_file_set_release(&taxonomy->files); }

sb_bytes sb_taxonomy_get_name(const sb_taxonomy *taxonomy, uint32_t taxid, sb_taxon_name name) {
    const uint8_t *entries = taxonomy->entries.data;
    size_t entry_count = taxonomy->entries.size / ENTRY_SIZE,
           i = sb_find_uint32_pair(entries, entry_count, taxid);
    sb_bytes empty = sb_bytes_from_string("");
    if (i == entry_count || sb_read_uint32_be(entries, 2 * i) != taxid) return empty;
    size_t start = sb_read_uint32_be(entries, 2 * i + 1);
    size_t end = i + 1 < entry_count ? sb_read_uint32_be(entries, 2 * i + 3) : taxonomy->names.size;
    if (start > end || end > taxonomy->names.size) return empty;
    sb_bytes names = {taxonomy->names.data + start, end - start};
    for (unsigned skipped = 0; skipped < name; skipped++) sb_bytes_split(&names, '\t');
    return sb_bytes_split(&names, '\t');
}
