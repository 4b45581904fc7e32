/* Fuzzes the reader of profile databases. The input is the contents of `file_names`, in order, then
 * the start of d.loo, whose other cells are empty. */
#include "engine/db/volume_set.h"
#include "engine/domain/profile_scores.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/temporary_files.h"

static const char *const file_names[] = {"d.pin",  "d.phr",     "d.psq",  "d.rps",
                                         "d.freq", "d.wcounts", "d.obsr", "d.aux"};

static void write_files(sb_bytes rest) {
    for (size_t i = 0; i < countof(file_names); i++) {
        const sb_bytes file = sb_fuzz_take_file(&rest);
        sb_test_write_file(file_names[i], file.data, file.size);
    }
    const size_t size = sizeof(sb_lookup_header) + sizeof(sb_lookup_cell[SB_LOOKUP_CELL_COUNT]);
    SB_AUTO_FREE uint8_t *table = SB_NEW(uint8_t, size);
    memcpy(table, rest.data, SB_MIN(rest.size, size));
    sb_test_write_file("d.loo", table, size);
}

static void read_profile(const sb_volume_entry *entry, uint32_t index) {
    const sb_volume *volume = &entry->index.volume;
    const uint32_t length = sb_volume_get_sequence_length(volume, index);
    const int32_t scale = entry->profiles.parameters.scale;
    SB_AUTO_FREE sb_score_row *rows = SB_NEW(sb_score_row, length);
    sb_read_profile_scores((sb_subject_ref){volume, index}, scale, rows);
    SB_AUTO_FREE double *observations = SB_NEW(double, length);
    sb_profile_files_read_observations(&entry->profiles, index, observations);
    const uint8_t *const tables[] = {volume->profile_frequencies,
                                     entry->profiles.observed_frequencies};
    for (size_t i = 0; i < countof(tables); i++)
        free(sb_bytes_copy_string((sb_bytes){sb_volume_get_profile_rows(volume, tables[i], index),
                                             length * sizeof(sb_stored_row)}));
    for (uint32_t i = 0; i < length; i++)
        assert(observations[i] >= 0 && rows[i].values[1] <= sb_get_max_profile_score(scale));
    assert(sb_volume_get_profile_k(volume, index) > 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!size) return 0;
    write_files((sb_bytes){data, size});
    const sb_database_request request = {
        .db = "d", .directory = ".", .profiles = SB_PROFILES_OBSERVATIONS, .protein = true};
    sb_database *database;
    sb_error err;
    const sb_status status = sb_database_open(&request, &database, &err);
    assert(status == SB_OK || status == SB_EDATABASE);
    if (status != SB_OK) return 0;
    const sb_volume_entry *entry = sb_database_get_volume_set(database)->volumes.data;
    for (uint32_t i = 0; i < entry->index.volume.sequence_count; i++) read_profile(entry, i);
    sb_database_close(database);
    return 0;
}
