#include "engine/db/subject_masks.h"

#include "engine/seq/sequence.h"

constexpr size_t RANGE_BYTES = 8;

sb_subject_masks sb_subject_masks_find_in_record(sb_bytes record, sb_mask_selection selection) {
    sb_cursor cursor = {.remaining = record};
    for (uint32_t algorithm_count = sb_cursor_read_uint32_be(&cursor); algorithm_count--;) {
        const uint32_t algorithm_id = sb_cursor_read_uint32_be(&cursor);
        const uint32_t range_count = sb_cursor_read_uint32_be(&cursor);
        const sb_bytes ranges = sb_cursor_read_bytes(&cursor, RANGE_BYTES * range_count);
        if (cursor.is_truncated) break;
        if (algorithm_id == selection.algorithm_id && range_count)
            return (sb_subject_masks){ranges.data, range_count, selection.mode == SB_MASKS_HARD};
    }
    return (sb_subject_masks){};
}

void sb_subject_masks_encode_lower_case(sb_buffer *records, const uint8_t *letters,
                                        uint32_t length) {
    const size_t record_offset = records->count;
    sb_put_big_endian(records, 1);
    sb_put_big_endian(records, 0);
    sb_put_big_endian(records, 0);
    const size_t ranges_offset = records->count;
    bool in_mask = false;
    for (uint32_t i = 0; i < length; i++) {
        if (in_mask == ((letters[i] & SB_LOWER_CASE) != 0)) continue;
        sb_put_big_endian(records, i);
        in_mask = !in_mask;
    }
    if (in_mask) sb_put_big_endian(records, length);
    const uint32_t range_count = (uint32_t)((records->count - ranges_offset) / RANGE_BYTES);
    sb_write_uint32_be(records->data + ranges_offset - sizeof range_count, range_count);
    if (!range_count) records->count = record_offset;
}

/* Returns the index of the first mask that ends after `position`, or masks.count. */
static size_t find_mask(sb_subject_masks masks, int64_t position) {
    size_t low = 0;
    for (size_t high = masks.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (sb_subject_masks_get_range(masks, middle).end <= position)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

sb_range64 sb_subject_masks_find_seed_range(sb_subject_masks masks, int64_t position) {
    size_t next = find_mask(masks, position + 1);
    return (sb_range64){next ? sb_subject_masks_get_range(masks, next - 1).end - 1 : 0,
                        next < masks.count ? sb_subject_masks_get_range(masks, next).start
                                           : INT64_MAX};
}

/* BLAST+ divides the ends of a seed range by 3, and uses the result for all frames of a strand. */
bool sb_frame_masks_allow_word(const sb_frame_masks *view, int32_t position, int32_t word_size) {
    if (!position) return true; /* BLAST+ always scans the first word of a frame */
    const int64_t width = view->frame ? 3 : 1;
    const int64_t start =
        view->frame < 0 ? (int64_t)(view->subject_length / 3) - position - word_size : position;
    const sb_range64 range =
        sb_subject_masks_find_seed_range(view->masks, width * start + width - 1);
    return start + word_size <= range.end / width;
}

void sb_frame_masks_apply(const sb_frame_masks *view, int32_t start, int32_t end, uint8_t kept_bits,
                          uint8_t set_bits, uint8_t *letters) {
    const int64_t width = view->frame ? 3 : 1, shift = view->frame ? abs(view->frame) - 1 : 0;
    const int64_t length = view->subject_length;
    const bool reversed = view->frame < 0;
    /* The same interval, in the subject's own coordinates. */
    const int64_t low = reversed ? length - shift - width * end : shift + width * start;
    const int64_t high = low + width * (end - start);
    for (size_t index = find_mask(view->masks, low); index < view->masks.count; index++) {
        const sb_range64 mask = sb_subject_masks_get_range(view->masks, index);
        if (mask.start >= high) break;
        for (int64_t position = SB_MAX(mask.start, low); position < SB_MIN(mask.end, high);
             position++) {
            uint8_t *letter = &letters[(reversed ? high - 1 - position : position - low) / width];
            *letter = (*letter & kept_bits) | set_bits;
        }
    }
}

void sb_subject_masks_apply_hard(sb_subject_masks masks, uint32_t start, uint32_t count,
                                 uint8_t unknown, uint8_t *letters) {
    if (masks.is_hard)
        sb_frame_masks_apply(&(sb_frame_masks){.masks = masks}, (int32_t)start,
                             (int32_t)(start + count), 0, unknown, letters);
}
