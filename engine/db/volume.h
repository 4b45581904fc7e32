/* A read-only view of consecutive sequences in NCBI's volume layout. The bytes may be a mapped
 * file, a FASTA file converted in memory, or a fragment received from another rank. The offsets are
 * validated when a view is created, so the accessors cannot fail. */
#pragma once

#include "engine/base/bytes.h"
#include "engine/base/memory.h"
#include "engine/base/status.h"
#include "engine/db/subject_masks.h"
#include "engine/seq/alphabet.h"

#include <stdint.h>

/* One column of a PSSM in a profile database, indexed by residue code. */
typedef struct {
    int32_t values[SB_RESIDUE_CODE_COUNT];
} sb_stored_row;

typedef struct {
    bool protein;
    bool mapped;     /* file-backed, so its pages can be released and faulted in again */
    uint16_t number; /* of its volume in a profile database; otherwise 0 */
    uint32_t sequence_count;
    uint32_t first_oid; /* OID of sequence 0 in the whole database */
    /* Tables of sequence_count + 1 big-endian uint32 values, as in the index file. Only nucleotide
     * volumes have ambiguity_offsets. */
    const uint8_t *header_offsets, *sequence_offsets, *ambiguity_offsets;
    /* The data of this view's first header and first sequence. */
    const uint8_t *headers, *sequences;
    const uint8_t *headers_end, *sequences_end; /* ends of the mapped data, if `mapped` */
    /* A bitmap with one bit per sequence, starting at first_bit, or nullptr if all sequences are
     * selected. See sb_volume_is_selected. */
    const uint8_t *selection;
    uint32_t first_bit; /* the index of sequence 0 in its volume, modulo 8 */
    /* Replacement headers for sequences of which the subset hides some deflines. filtered_offsets
     * has filtered_count + 1 big-endian uint32 pairs (OID, offset); filtered_headers points to the
     * data at the first offset. */
    uint32_t filtered_count;
    const uint8_t *filtered_offsets, *filtered_headers;
    /* nullptr if no sequence has masks. Else sequence_count + 1 big-endian offsets of mask records
     * (subject_masks.h), and the records from the first offset on. */
    const uint8_t *mask_offsets, *mask_records;
    sb_mask_selection mask_selection;
    /* nullptr unless a search needs them; see profile_files.h. The first two have an sb_stored_row
     * for each byte of `sequences`, and the last a double for each sequence. */
    const uint8_t *profile_scores, *profile_frequencies, *profile_k;
} sb_volume;

/* The part of a database that one rank searches, as views in OID order. It may be empty. */
typedef SB_ARRAY(sb_volume) sb_fragment;

/* Returns the offset of sequence `index` in volume->sequences. `index` may equal sequence_count. */
static inline uint32_t sb_volume_get_sequence_offset(const sb_volume *volume, uint32_t index) {
    return sb_read_uint32_be(volume->sequence_offsets, index) -
           sb_read_uint32_be(volume->sequence_offsets, 0);
}

/* Returns residue codes followed by a 0 sentinel, or packed bases. A corrupt file may contain any
 * byte values. */
static inline const uint8_t *sb_volume_get_sequence_data(const sb_volume *volume, uint32_t index) {
    return volume->sequences + sb_volume_get_sequence_offset(volume, index);
}

/* Returns whether sequence `index` is in the subset that id lists, taxid lists and alias files
 * select. A search skips all other sequences. */
static inline bool sb_volume_is_selected(const sb_volume *volume, uint32_t index) {
    return !volume->selection ||
           sb_is_bit_set(volume->selection, (size_t)volume->first_bit + index);
}

static inline sb_subject_masks sb_volume_get_masks(const sb_volume *volume, uint32_t index) {
    if (!volume->mask_offsets || !volume->mask_selection.mode) return (sb_subject_masks){};
    const uint32_t start = sb_read_uint32_be(volume->mask_offsets, index);
    const sb_bytes record = {volume->mask_records +
                                 (start - sb_read_uint32_be(volume->mask_offsets, 0)),
                             sb_read_uint32_be(volume->mask_offsets, index + 1) - start};
    return sb_subject_masks_find_in_record(record, volume->mask_selection);
}

/* Returns the rows of sequence `index` in `rows`, one of the volume's profile fields. */
static inline const uint8_t *sb_volume_get_profile_rows(const sb_volume *volume,
                                                        const uint8_t *rows, uint32_t index) {
    return rows + sizeof(sb_stored_row) * sb_volume_get_sequence_offset(volume, index);
}

/* `rows` need not be aligned. */
static inline sb_stored_row sb_read_stored_row(const uint8_t *rows, size_t index) {
    sb_stored_row row;
    memcpy(&row, rows + index * sizeof row, sizeof row);
    return row;
}

static inline double sb_volume_get_profile_k(const sb_volume *volume, uint32_t index) {
    double k;
    memcpy(&k, volume->profile_k + index * sizeof k, sizeof k);
    return k;
}

uint32_t sb_volume_get_sequence_length(const sb_volume *volume, uint32_t index);
sb_bytes sb_volume_get_sequence_header(const sb_volume *volume, uint32_t index); /* see defline.h */
sb_volume sb_volume_get_slice(const sb_volume *volume, uint32_t first, uint32_t count);

/* Writes the codes (alphabet.h) of bases [start, start + count) of sequence `index` to `bases`,
 * including ambiguity codes and N for hard masks. The range must be within the sequence. */
void sb_volume_unpack_bases(const sb_volume *volume, uint32_t index, uint32_t start, uint32_t count,
                            uint8_t *bases);

/* Returns whether sequence `index` has ambiguity codes or hard masks, which its packed bases do not
 * represent. */
bool sb_volume_has_ambiguities(const sb_volume *volume, uint32_t index);

/* Returns SB_EDATABASE unless the offsets of sequences [first, end) are in ascending order and
 * within the volume's first and last offsets, which the caller must have validated. `name` is used
 * only in error messages. */
sb_status sb_volume_validate(const sb_volume *volume, uint32_t first, uint32_t end,
                             const char *name, sb_error *err);

/* Marks the view's ranges as backed by shared or read-only file mappings. */
void sb_volume_set_mapped(sb_volume *volume);

/* Releases the view's resident pages if it is file-backed. The view stays valid. */
void sb_volume_release_pages(const sb_volume *volume);

/* A view is serialized as a trivially copyable volume header and SB_VOLUME_RANGE_COUNT byte ranges.
 * Ranges may be empty and need no alignment. */
constexpr int SB_VOLUME_RANGE_COUNT = 13;

typedef struct {
    uint16_t protein, number;
    uint32_t sequence_count, first_oid, first_bit;
    sb_mask_selection mask_selection;
    uint64_t sizes[SB_VOLUME_RANGE_COUNT];
} sb_volume_header;

sb_volume_header sb_volume_get_ranges(const sb_volume *volume,
                                      const uint8_t *ranges[SB_VOLUME_RANGE_COUNT]);

/* Validates the untrusted `header` and `ranges`, and sets *volume to a view that points into the
 * ranges. Returns SB_EDATABASE if they are corrupt. `mapped` may be true only if all ranges are in
 * shared or read-only file mappings. */
sb_status sb_volume_init_from_ranges(const sb_volume_header *header,
                                     const uint8_t *const ranges[SB_VOLUME_RANGE_COUNT],
                                     bool mapped, sb_volume *volume, sb_error *err);
