/* The masked ranges of one subject. No seed may overlap one. An extension scores the original
 * letters of a soft mask, and N or X for a hard mask.
 *
 * A sequence's record in a mask column is empty, or big-endian uint32 values: the number of
 * algorithms, and for each its ID, its number of ranges, and the ranges. */
#pragma once

#include "engine/base/bytes.h"
#include "engine/base/range.h"

typedef enum : uint32_t { SB_MASKS_OFF, SB_MASKS_SOFT, SB_MASKS_HARD } sb_mask_mode;

/* Which masks of a record apply, and how. */
typedef struct {
    uint32_t algorithm_id;
    sb_mask_mode mode;
} sb_mask_selection;

/* Borrows half-open ranges whose starts and ends ascend: two big-endian uint32 each. In corrupt
 * data a range may be out of bounds, so callers clamp it. */
typedef struct {
    const uint8_t *ranges;
    uint32_t count;
    bool is_hard; /* false if count is 0 */
} sb_subject_masks;

static inline sb_range64 sb_subject_masks_get_range(sb_subject_masks masks, size_t index) {
    return (sb_range64){sb_read_uint32_be(masks.ranges, 2 * index),
                        sb_read_uint32_be(masks.ranges, 2 * index + 1)};
}

/* Returns the selected masks of the untrusted `record`; none if it is truncated. */
sb_subject_masks sb_subject_masks_find_in_record(sb_bytes record, sb_mask_selection selection);

/* Appends a record in which algorithm 0 masks the letters that have SB_LOWER_CASE. */
void sb_subject_masks_encode_lower_case(sb_buffer *records, const uint8_t *letters,
                                        uint32_t length);

/* Returns the range, between two masks, to which a seed that starts at `position` is confined. It
 * ends at or before `position` if no seed may start there. As in BLAST+, it includes the last
 * letter of the mask before it. */
sb_range64 sb_subject_masks_find_seed_range(sb_subject_masks masks, int64_t position);

/* If the masks are hard, overwrites the masked letters with `unknown`. `letters` holds positions
 * [start, start + count) of the subject. */
void sb_subject_masks_apply_hard(sb_subject_masks masks, uint32_t start, uint32_t count,
                                 uint8_t unknown, uint8_t *letters);

/* A subject's masks, as seen from one translation frame. Frame 0 is untranslated. */
typedef struct {
    sb_subject_masks masks;
    uint32_t subject_length;
    int frame;
} sb_frame_masks;

/* Whether a word at `position` in the frame may be a seed. */
bool sb_frame_masks_allow_word(const sb_frame_masks *view, int32_t position, int32_t word_size);

/* `letters` holds positions `start` to `end` of the frame. Replaces each masked letter, or codon
 * with a masked base, by (letter & kept_bits) | set_bits. */
void sb_frame_masks_apply(const sb_frame_masks *view, int32_t start, int32_t end, uint8_t kept_bits,
                          uint8_t set_bits, uint8_t *letters);
