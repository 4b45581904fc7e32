/* Fuzzes the database reader. The input is the contents of `file_names`, in order. */
#include "engine/db/database.h"
#include "engine/db/defline.h"
#include "engine/db/taxonomy.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/temporary_files.h"

static const char *const file_names[] = {"d.pal", "e.pal", "d.pin",     "d.phr",
                                         "d.psq", "d.nin", "d.nhr",     "d.nsq",
                                         "list",  "mask",  "taxdb.bti", "taxdb.btd"};

static bool write_files(sb_bytes rest) {
    for (size_t i = 0; i < countof(file_names); i++) {
        const sb_bytes file = sb_fuzz_take_file(&rest);
        /* An alias file must not refer to paths outside the test directory. */
        if (strstr(file_names[i], ".pal") && memchr(file.data, '/', file.size)) return false;
        sb_test_write_file(file_names[i], file.data, file.size);
    }
    return true;
}

static void read_all_sequences(const sb_volume *volume) {
    sb_defline_list deflines = {};
    for (uint32_t i = 0; i < volume->sequence_count; i++) {
        uint32_t length = sb_volume_get_sequence_length(volume, i);
        uint8_t *codes = SB_NEW(uint8_t, length);
        if (volume->protein)
            memcpy(codes, sb_volume_get_sequence_data(volume, i), length);
        else
            sb_volume_unpack_bases(volume, i, length / 3, length - length / 3, codes + length / 3);
        free(codes);
        sb_error err;
        if (sb_volume_is_selected(volume, i) &&
            sb_header_parse(sb_volume_get_sequence_header(volume, i), &deflines, &err) == SB_OK)
            assert(deflines.count);
    }
    free(deflines.data);
}

/* Reads `volume` through exact-size copies of its ranges, as a receiving rank does. */
static void copy_and_read_volume(const sb_volume *volume) {
    const uint8_t *ranges[SB_VOLUME_RANGE_COUNT];
    sb_volume_header header = sb_volume_get_ranges(volume, ranges);
    for (size_t i = 0; i < SB_VOLUME_RANGE_COUNT; i++)
        ranges[i] = (const uint8_t *)sb_bytes_copy_string((sb_bytes){ranges[i], header.sizes[i]});
    sb_volume received;
    sb_error err;
    assert(sb_volume_init_from_ranges(&header, ranges, false, &received, &err) == SB_OK);
    read_all_sequences(&received);
    for (size_t i = 0; i < SB_VOLUME_RANGE_COUNT; i++) free((void *)ranges[i]);
}

static void exercise_database(bool protein) {
    constexpr int FRAGMENT_COUNT = 3;
    sb_database_request request = {.db = "d", .directory = ".", .protein = protein};
    sb_database *database = nullptr;
    sb_error err;
    if (sb_database_open(&request, &database, &err) != SB_OK) return;
    sb_fragment volumes = {};
    for (size_t i = 0; i < FRAGMENT_COUNT; i++)
        if (sb_database_get_fragment(database, i, i + 1, FRAGMENT_COUNT, &volumes, &err) != SB_OK)
            break;
    for (size_t i = 0; i < volumes.count; i++) copy_and_read_volume(&volumes.data[i]);
    free(volumes.data);
    sb_database_close(database);
}

static void exercise_taxonomy(void) {
    sb_taxonomy taxonomy;
    sb_error err;
    if (sb_taxonomy_open(&taxonomy, &err) == SB_OK)
        for (uint32_t taxid = 9; taxid < 13; taxid++)
            free(sb_bytes_copy_string(sb_taxonomy_get_name(&taxonomy, taxid, SB_TAXON_KINGDOM)));
    sb_taxonomy_close(&taxonomy);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!size || !write_files((sb_bytes){data, size})) return 0;
    exercise_database(true);
    exercise_database(false);
    exercise_taxonomy();
    return 0;
}
