#include "engine/cli/entry_masks.h"

#include "engine/serial/numbers.h"

sb_status sb_entry_masks_check_algorithm(const sb_mask_catalog *catalog, sb_bytes algorithm,
                                         const char *option_name, sb_error *err) {
    if (sb_mask_catalog_find(catalog, algorithm)) return SB_OK;
    return sb_fail(err, SB_EINPUT,
                   "Invalid filtering algorithm ID '%.*s' for %s; -info lists the database's IDs",
                   (int)algorithm.size, algorithm.data, option_name);
}

sb_subject_masks sb_entry_masks_get(const sb_mask_catalog *catalog, sb_bytes algorithm,
                                    const sb_volume *volume, uint32_t index) {
    sb_volume view = *volume;
    sb_mask_catalog_select(catalog, sb_mask_catalog_find(catalog, algorithm), SB_MASKS_SOFT, &view);
    return sb_volume_get_masks(&view, index);
}

void sb_entry_masks_apply(sb_subject_masks masks, uint32_t start, uint32_t length, bool is_reversed,
                          char *letters) {
    for (size_t i = 0; i < masks.count; i++) {
        const sb_range64 mask = sb_subject_masks_get_range(masks, i);
        const int64_t end = SB_MIN(mask.end - start, length);
        for (int64_t offset = SB_MAX(mask.start - start, 0); offset < end; offset++)
            letters[is_reversed ? length - 1 - offset : offset] |= 0x20; /* '*' and '-' stay */
    }
}

void sb_entry_masks_put_ranges(sb_buffer *out, sb_subject_masks masks) {
    if (!masks.count) sb_put_text(out, "none");
    for (size_t i = 0; i < masks.count; i++) {
        const sb_range64 mask = sb_subject_masks_get_range(masks, i);
        sb_put_integer(out, mask.start);
        sb_put_char(out, '-');
        sb_put_integer(out, mask.end);
        sb_put_char(out, ';');
    }
}
