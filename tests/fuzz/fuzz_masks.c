/* Fuzzes the parsers of masks: the files of -mask_data, a volume's mask column, and WindowMasker's
 * unit counts. */
#include "engine/db/mask_catalog.h"
#include "engine/db/write/mask_data.h"
#include "engine/seq/window_masker.h"
#include "tests/fuzz/fuzz.h"

constexpr uint32_t SEQUENCE_COUNT = 3; /* as in the seed */
constexpr uint32_t SEQUENCE_LENGTH = 200;

static void fuzz_mask_data(sb_bytes input) {
    SB_AUTO_FREE sb_buffer contents = {};
    sb_put_bytes(&contents, input.data, input.size);
    sb_mask_data data = {};
    sb_error err;
    const sb_status status = sb_mask_data_parse(&data, &contents, "input", &err);
    assert(status == SB_OK || status == SB_EINPUT);
    for (size_t i = 0; i < data.intervals.count; i++)
        assert(data.intervals.data[i].start < data.intervals.data[i].end);
    sb_mask_data_release(&data);
}

static void apply_masks(const sb_mask_catalog *catalog, sb_volume volume) {
    for (uint32_t i = 0; i < SEQUENCE_COUNT; i++) /* what sb_volume_validate checks */
        if (sb_read_uint32_be(volume.mask_offsets, i) >
            sb_read_uint32_be(volume.mask_offsets, i + 1))
            return;
    uint8_t letters[SEQUENCE_LENGTH] = {};
    for (size_t i = 0; i < catalog->algorithms.count; i++) {
        sb_mask_catalog_select(catalog, &catalog->algorithms.data[i], SB_MASKS_HARD, &volume);
        for (uint32_t index = 0; index < SEQUENCE_COUNT; index++)
            sb_subject_masks_apply_hard(sb_volume_get_masks(&volume, index), 0, SEQUENCE_LENGTH, 1,
                                        letters);
    }
}

/* The first half of `input` is the index, and the second half the records. */
static void fuzz_column(sb_bytes input) {
    const sb_bytes index = sb_bytes_take_prefix(&input, input.size / 2);
    sb_mask_catalog catalog = {};
    sb_volume volume = {.sequence_count = SEQUENCE_COUNT};
    sb_error err;
    if (sb_mask_catalog_add_column(&catalog, index, input, "input", &volume, &err) == SB_OK &&
        volume.mask_offsets)
        apply_masks(&catalog, volume);
    sb_mask_catalog_release(&catalog);
}

static void fuzz_unit_counts(sb_bytes input) {
    sb_unit_counts counts;
    sb_error err;
    if (sb_unit_counts_parse(input, "input", &counts, &err) != SB_OK) return;
    uint8_t bases[SEQUENCE_LENGTH], masked[SEQUENCE_LENGTH] = {};
    for (size_t i = 0; i < SEQUENCE_LENGTH; i++) bases[i] = (uint8_t)(1 << i * i / 7 % 4);
    sb_window_masker_mask_repeats(&counts, bases, SEQUENCE_LENGTH, masked);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const sb_bytes input = {data, size};
    fuzz_mask_data(input);
    fuzz_column(input);
    fuzz_unit_counts(input);
    return 0;
}
