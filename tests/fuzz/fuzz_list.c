/* Fuzzes the list parsers: text and binary lists of IDs, GI numbers and taxonomy IDs, -entry_batch,
 * -taxid_map and .ncbirc. */
#include "engine/cli/entry_list.h"
#include "engine/db/id_list_filter.h"
#include "engine/db/search_path.h"
#include "engine/db/write/db_writer.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/temporary_files.h"

static void assert_ok_or_input_error(sb_status status) {
    assert(status == SB_OK || status == SB_EINPUT);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *path = sb_test_write_file(".ncbirc", data, size);
    sb_error err;
    sb_file_set files = {};
    for (int kind = SB_LIST_SEQIDS; kind <= SB_LIST_TAXIDS; kind++) {
        sb_id_list_filter filter = {.kind = (sb_id_list_kind)kind};
        assert_ok_or_input_error(sb_id_list_filter_read_file(&filter, path, &files, &err));
        sb_key_set_release(&filter.keys);
    }
    sb_file_set_release(&files);

    sb_entry_list entries = {};
    assert_ok_or_input_error(sb_entry_list_read_file(&entries, path, &err));
    sb_entry_list_release(&entries);

    sb_db_writer writer = {};
    assert_ok_or_input_error(sb_db_writer_read_taxid_map(&writer, path, &err));
    sb_db_writer_release(&writer);

    free(sb_build_search_path(nullptr));
    return 0;
}
