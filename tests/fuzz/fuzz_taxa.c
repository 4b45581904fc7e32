/* Fuzzes the readers of the taxon index and of taxonomy4blast.sqlite3. The input replaces each of
 * their files in turn. */
#include "engine/cli/makeblastdb.h"
#include "engine/db/taxid_expansion.h"
#include "engine/db/taxon_index.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/temporary_files.h"

#include <stdio.h>

constexpr uint32_t TAXID = 562;

static sb_database *database;

/* LeakSanitizer does not scan the mapping that holds an open database's pointers. */
static void close_database(void) { sb_database_close(database); }

static const sb_volume_set *open_volume_set(void) {
    if (!database) {
        const sb_makeblastdb_options options = {
            .in = sb_test_write_text_file("d", ">a\nMKV\n>b\nMKW\n"),
            .input_type = "fasta",
            .dbtype = "prot",
            .logfile = "log",
            .blastdb_version = 5,
            .taxid = TAXID};
        SB_AUTO_FREE sb_buffer warnings = {};
        sb_error err;
        assert(sb_run_makeblastdb(&options, &warnings, &err) == SB_OK);
        assert(sb_database_open(&(sb_database_request){.db = "d", .protein = true}, &database,
                                &err) == SB_OK);
        assert(atexit(close_database) == 0);
    }
    return sb_database_get_volume_set(database);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const sb_volume_set *volume_set = open_volume_set();
    sb_id_list_filter list = {.kind = SB_LIST_TAXIDS};
    sb_taxid_set_add(&list.keys, TAXID);
    static const char *const names[] = {"d.ptf", "d.pto"};
    for (size_t i = 0; i < countof(names); i++) {
        assert(rename(names[i], "original") == 0);
        sb_test_write_file(names[i], data, size);
        SB_AUTO_FREE sb_taxon_counts counts = {};
        sb_error err;
        assert(sb_count_taxa(volume_set, &counts, &err) == SB_OK && counts.count);
        free(sb_taxon_index_find_candidate_oids(volume_set, &list.keys));
        assert(rename("original", names[i]) == 0);
    }

    sb_test_write_file("taxonomy4blast.sqlite3", data, size);
    sb_file_set files = {};
    SB_AUTO_FREE sb_buffer warnings = {};
    sb_expand_taxids(&list, &files, &warnings);
    assert(sb_taxid_set_find(&list.keys, TAXID) == 0);
    sb_file_set_release(&files);
    sb_key_set_release(&list.keys);
    return 0;
}
