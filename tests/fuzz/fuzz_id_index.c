/* Fuzzes the ID index reader, for versions 4 and 5. For any input, the candidate OIDs are either
 * nullptr or include the requested sequences. */
#include "engine/db/id_index.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/temporary_files.h"

#include <stdio.h>

constexpr int SEQUENCE_COUNT = 64;

/* Sequence i has the ID "Si". */
static sb_volume_index build_volume_index(void) {
    static sb_volume_builder builder;
    if (!builder.sequence_count) sb_volume_builder_init(&builder, true);
    while (builder.sequence_count < SEQUENCE_COUNT) {
        char title[16];
        snprintf(title, sizeof title, "S%u", builder.sequence_count);
        sb_buffer header = {};
        sb_header_encode(&header, title, SB_IDS_PROTEIN, builder.sequence_count, 0);
        sb_sequence residue = {.letters = &(uint8_t){1}, .length = 1};
        assert(sb_volume_builder_add_sequence(&builder, sb_bytes_from_buffer(&header), &residue,
                                              UINT32_MAX));
        free(header.data);
    }
    return sb_volume_builder_get_index(&builder);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    sb_volume_entry volume = {.index = build_volume_index(), .name = "d"};
    volume.index.lmdb_file_name = sb_bytes_from_string(sb_test_write_file("d.psd", data, size));
    sb_key_set keys = {};
    sb_key_set_add_id(&keys, sb_bytes_from_string("s7"));
    sb_key_set_add_id(&keys, sb_bytes_from_string("s40"));
    for (volume.index.version = 4; volume.index.version <= 5; volume.index.version++) {
        uint8_t *candidate_oids =
            sb_id_index_find_candidate_oids(&(sb_volume_set){.volumes = {&volume, 1, 1}}, &keys);
        assert(!candidate_oids ||
               (sb_is_bit_set(candidate_oids, 7) && sb_is_bit_set(candidate_oids, 40)));
        free(candidate_oids);
    }
    sb_key_set_release(&keys);
    return 0;
}
