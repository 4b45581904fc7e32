#include "engine/db/volume.h"

#include "engine/db/mapped_files.h"
#include "engine/db/packed_dna.h"

#include <stdckdint.h>

enum {
    HEADER_OFFSETS,
    SEQUENCE_OFFSETS,
    AMBIGUITY_OFFSETS,
    HEADERS,
    SEQUENCES,
    PROFILE_SCORES,
    PROFILE_FREQUENCIES,
    PROFILE_K,
    MASK_OFFSETS,
    MASK_RECORDS,
    SELECTION,
    FILTERED_OFFSETS,
    FILTERED_HEADERS
};
constexpr int FILTERED_ENTRY_SIZE = 8;

static uint32_t get_header_offset(const sb_volume *volume, uint32_t index) {
    return sb_read_uint32_be(volume->header_offsets, index) -
           sb_read_uint32_be(volume->header_offsets, 0);
}

static size_t get_mask_offset(const sb_volume *volume, uint32_t index) {
    return sb_read_uint32_be(volume->mask_offsets, index) -
           sb_read_uint32_be(volume->mask_offsets, 0);
}

/* Returns the stored size of sequence `index`: residues plus the 0 sentinel, or packed bases
 * without the ambiguity table. */
static uint32_t get_letter_byte_count(const sb_volume *volume, uint32_t index) {
    uint32_t end = volume->protein ? sb_read_uint32_be(volume->sequence_offsets, index + 1)
                                   : sb_read_uint32_be(volume->ambiguity_offsets, index);
    return end - sb_read_uint32_be(volume->sequence_offsets, index);
}

static sb_bytes get_ambiguity_runs(const sb_volume *volume, uint32_t index) {
    uint32_t start =
        sb_volume_get_sequence_offset(volume, index) + get_letter_byte_count(volume, index);
    return (sb_bytes){volume->sequences + start,
                      sb_volume_get_sequence_offset(volume, index + 1) - start};
}

uint32_t sb_volume_get_sequence_length(const sb_volume *volume, uint32_t index) {
    uint32_t last = get_letter_byte_count(volume, index) - 1;
    return volume->protein ? last
                           : last * 4 + (sb_volume_get_sequence_data(volume, index)[last] & 3U);
}

static uint32_t get_filtered_offset(const sb_volume *volume, size_t entry) {
    return sb_read_uint32_be(volume->filtered_offsets, 2 * entry + 1) -
           sb_read_uint32_be(volume->filtered_offsets, 1);
}

static size_t find_filtered_entry(const sb_volume *volume, uint32_t index) {
    return sb_find_uint32_pair(volume->filtered_offsets, volume->filtered_count,
                               volume->first_oid + index);
}

sb_bytes sb_volume_get_sequence_header(const sb_volume *volume, uint32_t index) {
    size_t entry = find_filtered_entry(volume, index);
    if (entry < volume->filtered_count &&
        sb_read_uint32_be(volume->filtered_offsets, 2 * entry) == volume->first_oid + index)
        return (sb_bytes){volume->filtered_headers + get_filtered_offset(volume, entry),
                          get_filtered_offset(volume, entry + 1) -
                              get_filtered_offset(volume, entry)};
    uint32_t start = get_header_offset(volume, index);
    return (sb_bytes){volume->headers + start, get_header_offset(volume, index + 1) - start};
}

sb_volume sb_volume_get_slice(const sb_volume *volume, uint32_t first, uint32_t count) {
    sb_volume slice = *volume;
    slice.sequence_count = count;
    slice.first_oid += first;
    slice.headers += get_header_offset(volume, first);
    slice.sequences += sb_volume_get_sequence_offset(volume, first);
    slice.header_offsets += 4 * (size_t)first;
    slice.sequence_offsets += 4 * (size_t)first;
    if (!volume->protein) slice.ambiguity_offsets += 4 * (size_t)first;
    if (volume->selection) slice.selection += (volume->first_bit + first) / 8;
    slice.first_bit = (volume->first_bit + first) % 8;
    if (volume->mask_offsets) {
        slice.mask_records += get_mask_offset(volume, first);
        slice.mask_offsets += 4 * (size_t)first;
    }
    if (volume->profile_scores) {
        slice.profile_scores = sb_volume_get_profile_rows(volume, volume->profile_scores, first);
        slice.profile_k += sizeof(double) * first;
    }
    if (volume->profile_frequencies)
        slice.profile_frequencies =
            sb_volume_get_profile_rows(volume, volume->profile_frequencies, first);
    if (volume->filtered_count) {
        size_t entry = find_filtered_entry(volume, first);
        slice.filtered_count = (uint32_t)(find_filtered_entry(volume, first + count) - entry);
        slice.filtered_offsets += FILTERED_ENTRY_SIZE * entry;
        slice.filtered_headers += get_filtered_offset(volume, entry);
    }
    return slice;
}

void sb_volume_unpack_bases(const sb_volume *volume, uint32_t index, uint32_t start, uint32_t count,
                            uint8_t *bases) {
    sb_unpack_bases(sb_volume_get_sequence_data(volume, index), get_ambiguity_runs(volume, index),
                    start, count, bases);
    sb_subject_masks_apply_hard(sb_volume_get_masks(volume, index), start, count, SB_BASE_N, bases);
}

bool sb_volume_has_ambiguities(const sb_volume *volume, uint32_t index) {
    return get_ambiguity_runs(volume, index).size > 4 || sb_volume_get_masks(volume, index).is_hard;
}

static bool has_ordered_offsets(const uint8_t *offsets, uint32_t index, uint32_t count) {
    uint32_t start = sb_read_uint32_be(offsets, index), end = sb_read_uint32_be(offsets, index + 1);
    return sb_read_uint32_be(offsets, 0) <= start && start <= end &&
           end <= sb_read_uint32_be(offsets, count);
}

static bool has_valid_offsets(const sb_volume *volume, uint32_t index) {
    uint32_t byte_count = sb_volume_get_sequence_offset(volume, index + 1) -
                          sb_volume_get_sequence_offset(volume, index);
    uint32_t letter_byte_count = get_letter_byte_count(volume, index);
    uint32_t max_byte_count = volume->protein ? 1U << 31 : 1U << 29; /* lengths fit in 31 bits */
    if (volume->mask_offsets &&
        !has_ordered_offsets(volume->mask_offsets, index, volume->sequence_count))
        return false;
    return has_ordered_offsets(volume->header_offsets, index, volume->sequence_count) &&
           has_ordered_offsets(volume->sequence_offsets, index, volume->sequence_count) &&
           letter_byte_count && letter_byte_count <= SB_MIN(byte_count, max_byte_count);
}

sb_status sb_volume_validate(const sb_volume *volume, uint32_t first, uint32_t end,
                             const char *name, sb_error *err) {
    for (uint32_t i = first; i < end; i++)
        if (!has_valid_offsets(volume, i))
            return sb_fail(err, SB_EDATABASE, "the index of %s is corrupt at sequence %u", name, i);
    return SB_OK;
}

static size_t get_offset_table_size(uint32_t count) { return 4 * ((size_t)count + 1); }
static size_t get_selection_size(uint32_t first_bit, uint32_t count) {
    return ((size_t)first_bit + count + 7) / 8;
}

static size_t get_profile_rows_size(const sb_volume *volume) {
    return sizeof(sb_stored_row) * sb_volume_get_sequence_offset(volume, volume->sequence_count);
}

sb_volume_header sb_volume_get_ranges(const sb_volume *volume,
                                      const uint8_t *ranges[SB_VOLUME_RANGE_COUNT]) {
    uint32_t count = volume->sequence_count;
    ranges[HEADER_OFFSETS] = volume->header_offsets;
    ranges[SEQUENCE_OFFSETS] = volume->sequence_offsets;
    ranges[AMBIGUITY_OFFSETS] = volume->ambiguity_offsets;
    ranges[HEADERS] = volume->headers;
    ranges[SEQUENCES] = volume->sequences;
    ranges[SELECTION] = volume->selection;
    ranges[FILTERED_OFFSETS] = volume->filtered_offsets;
    ranges[FILTERED_HEADERS] = volume->filtered_headers;
    ranges[MASK_OFFSETS] = volume->mask_offsets;
    ranges[MASK_RECORDS] = volume->mask_records;
    ranges[PROFILE_SCORES] = volume->profile_scores;
    ranges[PROFILE_FREQUENCIES] = volume->profile_frequencies;
    ranges[PROFILE_K] = volume->profile_k;
    return (sb_volume_header){
        .protein = volume->protein,
        .number = volume->number,
        .sequence_count = count,
        .first_oid = volume->first_oid,
        .first_bit = volume->first_bit,
        .mask_selection = volume->mask_selection,
        .sizes = {
            [HEADER_OFFSETS] = get_offset_table_size(count),
            [SEQUENCE_OFFSETS] = get_offset_table_size(count),
            [AMBIGUITY_OFFSETS] = volume->protein ? 0 : get_offset_table_size(count),
            [HEADERS] = get_header_offset(volume, count),
            [SEQUENCES] = sb_volume_get_sequence_offset(volume, count),
            [PROFILE_SCORES] = volume->profile_scores ? get_profile_rows_size(volume) : 0,
            [PROFILE_FREQUENCIES] = volume->profile_frequencies ? get_profile_rows_size(volume) : 0,
            [PROFILE_K] = volume->profile_k ? sizeof(double) * count : 0,
            [SELECTION] = volume->selection ? get_selection_size(volume->first_bit, count) : 0,
            [FILTERED_OFFSETS] = volume->filtered_count
                                     ? FILTERED_ENTRY_SIZE * ((size_t)volume->filtered_count + 1)
                                     : 0,
            [FILTERED_HEADERS] =
                volume->filtered_count ? get_filtered_offset(volume, volume->filtered_count) : 0,
            [MASK_OFFSETS] = volume->mask_offsets ? get_offset_table_size(count) : 0,
            [MASK_RECORDS] = volume->mask_offsets ? get_mask_offset(volume, count) : 0}};
}

static bool has_valid_filtered_offsets(const sb_volume *volume, uint64_t byte_count) {
    for (size_t i = 0; i < volume->filtered_count; i++)
        if (get_filtered_offset(volume, i) > get_filtered_offset(volume, i + 1) ||
            get_filtered_offset(volume, i + 1) > byte_count)
            return false;
    return true;
}

sb_status sb_volume_init_from_ranges(const sb_volume_header *header,
                                     const uint8_t *const ranges[SB_VOLUME_RANGE_COUNT],
                                     bool mapped, sb_volume *volume, sb_error *err) {
    const char *name = "a received chunk of the database";
    const uint64_t *sizes = header->sizes;
    size_t table_size = get_offset_table_size(header->sequence_count);
    uint32_t end_oid;
    if (header->first_bit > 7 || ckd_add(&end_oid, header->first_oid, header->sequence_count) ||
        sizes[FILTERED_OFFSETS] / FILTERED_ENTRY_SIZE > (uint64_t)header->sequence_count + 1 ||
        sizes[HEADER_OFFSETS] != table_size || sizes[SEQUENCE_OFFSETS] != table_size ||
        sizes[AMBIGUITY_OFFSETS] != (header->protein ? 0 : table_size) ||
        (sizes[MASK_OFFSETS] && sizes[MASK_OFFSETS] != table_size) ||
        (sizes[SELECTION] &&
         sizes[SELECTION] != get_selection_size(header->first_bit, header->sequence_count)))
        return sb_fail(err, SB_EDATABASE, "%s is corrupt: its sizes are inconsistent", name);
    *volume = (sb_volume){
        .protein = header->protein != 0,
        .sequence_count = header->sequence_count,
        .number = header->number,
        .first_oid = header->first_oid,
        .header_offsets = ranges[HEADER_OFFSETS],
        .sequence_offsets = ranges[SEQUENCE_OFFSETS],
        .ambiguity_offsets = header->protein ? nullptr : ranges[AMBIGUITY_OFFSETS],
        .headers = ranges[HEADERS],
        .sequences = ranges[SEQUENCES],
        .selection = sizes[SELECTION] ? ranges[SELECTION] : nullptr,
        .first_bit = header->first_bit,
        .filtered_count = (uint32_t)(SB_MAX(sizes[FILTERED_OFFSETS] / FILTERED_ENTRY_SIZE, 1) - 1),
        .filtered_offsets = ranges[FILTERED_OFFSETS],
        .filtered_headers = ranges[FILTERED_HEADERS],
        .mask_offsets = sizes[MASK_OFFSETS] ? ranges[MASK_OFFSETS] : nullptr,
        .mask_records = ranges[MASK_RECORDS],
        .mask_selection = header->mask_selection,
        .profile_scores = sizes[PROFILE_SCORES] ? ranges[PROFILE_SCORES] : nullptr,
        .profile_frequencies = sizes[PROFILE_FREQUENCIES] ? ranges[PROFILE_FREQUENCIES] : nullptr,
        .profile_k = sizes[PROFILE_SCORES] ? ranges[PROFILE_K] : nullptr};
    if (get_header_offset(volume, volume->sequence_count) > sizes[HEADERS] ||
        sb_volume_get_sequence_offset(volume, volume->sequence_count) > sizes[SEQUENCES] ||
        (volume->mask_offsets &&
         get_mask_offset(volume, volume->sequence_count) > sizes[MASK_RECORDS]) ||
        (volume->profile_scores && (get_profile_rows_size(volume) > sizes[PROFILE_SCORES] ||
                                    sizeof(double) * volume->sequence_count > sizes[PROFILE_K])) ||
        (volume->profile_frequencies &&
         get_profile_rows_size(volume) > sizes[PROFILE_FREQUENCIES]) ||
        !has_valid_filtered_offsets(volume, sizes[FILTERED_HEADERS]))
        return sb_fail(err, SB_EDATABASE, "%s is truncated", name);
    if (mapped) sb_volume_set_mapped(volume);
    return sb_volume_validate(volume, 0, volume->sequence_count, name, err);
}

void sb_volume_set_mapped(sb_volume *volume) {
    volume->mapped = true;
    volume->headers_end = volume->headers + get_header_offset(volume, volume->sequence_count);
    volume->sequences_end =
        volume->sequences + sb_volume_get_sequence_offset(volume, volume->sequence_count);
}

void sb_volume_release_pages(const sb_volume *volume) {
    if (!volume->mapped) return;
    const uint8_t *ranges[SB_VOLUME_RANGE_COUNT];
    sb_volume_header header = sb_volume_get_ranges(volume, ranges);
    /* MADV_DONTNEED would zero heap pages. Masks and selections may be on the heap, and offsets in
     * an overwritten file may point into it. */
    if (ranges[HEADERS] + header.sizes[HEADERS] > volume->headers_end ||
        ranges[SEQUENCES] + header.sizes[SEQUENCES] > volume->sequences_end)
        return;
    for (size_t i = 0; i <= PROFILE_FREQUENCIES; i++)
        sb_release_mapped_pages((sb_bytes){ranges[i], header.sizes[i]});
}
