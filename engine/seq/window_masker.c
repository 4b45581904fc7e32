#include "engine/seq/window_masker.h"

constexpr int UNITS_PER_WINDOW = 5;
constexpr int MAX_UNIT_LENGTH = 16;
constexpr int THRESHOLDS_SIZE = 16;
constexpr int PAIR_SIZE = 8;

/* The first 32-bit word of a file, or the first after its metadata. */
enum { FORMAT_BINARY, FORMAT_OPTIMIZED, FORMAT_OPTIMIZED_WITH_BITMAP, FORMAT_METADATA };

static uint32_t read_uint32(sb_cursor *cursor) {
    return (uint32_t)sb_cursor_read_uint_le(cursor, 4);
}

static uint32_t load_uint32(sb_bytes array, size_t index) {
    uint32_t value;
    memcpy(&value, array.data + sizeof value * index, sizeof value);
    return value;
}

static void read_thresholds(sb_cursor *cursor, sb_unit_counts *counts) {
    counts->min_count = read_uint32(cursor);
    counts->extension_threshold = read_uint32(cursor);
    counts->trigger_threshold = read_uint32(cursor);
    counts->max_count = read_uint32(cursor);
}

/* Returns false if the hash parameters are invalid. */
static bool read_optimized_tables(sb_cursor *cursor, bool may_have_bitmap, sb_unit_counts *counts) {
    const size_t entry_count = read_uint32(cursor);
    const uint32_t key_bit_count = counts->key_bit_count = read_uint32(cursor);
    counts->key_shift = read_uint32(cursor);
    counts->collision_bit_count = read_uint32(cursor);
    read_thresholds(cursor, counts);
    if (!key_bit_count || key_bit_count >= 2 * counts->unit_length ||
        counts->key_shift > 32 - key_bit_count || !counts->collision_bit_count ||
        counts->collision_bit_count > 32 - key_bit_count)
        return false;
    /* The bitmap marks frequent units, and does not affect the result. */
    if (may_have_bitmap && read_uint32(cursor))
        sb_cursor_read_bytes(cursor, ((size_t)1 << 2 * counts->unit_length) / 32 * 4);
    counts->hash_table = sb_cursor_read_bytes(cursor, sizeof(uint32_t) << key_bit_count);
    counts->entries = sb_cursor_read_bytes(cursor, sizeof(uint16_t) * entry_count);
    return true;
}

sb_status sb_unit_counts_parse(sb_bytes contents, const char *path, sb_unit_counts *counts,
                               sb_error *err) {
    sb_cursor cursor = {.remaining = contents};
    uint32_t format = read_uint32(&cursor);
    if (format == FORMAT_METADATA) {
        sb_cursor_read_bytes(&cursor, read_uint32(&cursor));
        format = read_uint32(&cursor);
    }
    if (format >= FORMAT_METADATA)
        return sb_fail(err, SB_EINPUT,
                       "%s is not a binary file of unit counts; write it with windowmasker "
                       "-sformat obinary",
                       path);
    *counts = (sb_unit_counts){.unit_length = read_uint32(&cursor)};
    bool is_valid = counts->unit_length >= 1 && counts->unit_length <= MAX_UNIT_LENGTH;
    if (format == FORMAT_BINARY) {
        const size_t size = SB_MAX(cursor.remaining.size, THRESHOLDS_SIZE) - THRESHOLDS_SIZE;
        counts->entries = sb_cursor_read_bytes(&cursor, size);
        read_thresholds(&cursor, counts);
        cursor.is_truncated |= size % PAIR_SIZE || counts->min_count > counts->max_count ||
                               counts->extension_threshold > counts->trigger_threshold;
    } else if (is_valid) {
        is_valid = read_optimized_tables(&cursor, format == FORMAT_OPTIMIZED_WITH_BITMAP, counts);
    }
    if (cursor.is_truncated)
        return sb_fail(err, SB_EINPUT, "the unit counts in %s are truncated", path);
    if (is_valid) return SB_OK;
    return sb_fail(err, SB_EINPUT, "%s has an invalid unit length or hash parameter", path);
}

char *sb_unit_counts_build_taxid_path(int taxid) {
    const char *directory = getenv("WINDOW_MASKER_PATH");
    sb_buffer path = {};
    sb_put_format(&path, "%s/%d/wmasker.obinary", directory && *directory ? directory : ".", taxid);
    sb_buffer_get_string(&path);
    return path.data;
}

static uint32_t find_in_sorted_pairs(sb_bytes pairs, uint32_t unit) {
    for (size_t low = 0, high = pairs.size / PAIR_SIZE; low < high;) {
        const size_t middle = low + (high - low) / 2;
        const uint32_t middle_unit = load_uint32(pairs, 2 * middle);
        if (middle_unit == unit) return load_uint32(pairs, 2 * middle + 1);
        if (middle_unit < unit)
            low = middle + 1;
        else
            high = middle;
    }
    return 0;
}

/* The low bits of a slot count its units. One unit is stored in the slot: a 12-bit count, and in
 * the top byte the bits outside the key. Several are 16-bit entries: those bits and a 9-bit count.
 */
static uint32_t find_in_hash_table(const sb_unit_counts *counts, uint64_t unit) {
    const uint32_t shift = counts->key_shift, key_bit_count = counts->key_bit_count;
    const uint8_t other_bits =
        (uint8_t)(unit >> (shift + key_bit_count) << shift | (unit & ((1U << shift) - 1)));
    const uint32_t slot =
        load_uint32(counts->hash_table, unit >> shift & ((1U << key_bit_count) - 1));
    const size_t unit_count = slot & ((1U << counts->collision_bit_count) - 1),
                 value = slot >> counts->collision_bit_count;
    if (unit_count == 1) return slot >> 24 == other_bits ? value & 0xFFF : 0;
    for (size_t i = value; i < SB_MIN(value + unit_count, counts->entries.size / 2); i++) {
        uint16_t entry;
        memcpy(&entry, counts->entries.data + sizeof entry * i, sizeof entry);
        if (entry >> 9 == other_bits) return entry & 0x1FF;
    }
    return 0;
}

static uint32_t compute_unit_score(const sb_unit_counts *counts, uint32_t unit) {
    const uint32_t count = counts->hash_table.size ? find_in_hash_table(counts, unit)
                                                   : find_in_sorted_pairs(counts->entries, unit);
    return !count || count < counts->min_count ? (counts->min_count + 1) / 2
                                               : SB_MIN(count, counts->max_count);
}

/* A window's score is the mean of its units' scores. Windows at the trigger threshold are masked,
 * as is the gap between two of them if windows at the extension threshold cover it. */
void sb_window_masker_mask_repeats(const sb_unit_counts *counts, const uint8_t *bases,
                                   uint32_t length, uint8_t *masked) {
    const uint32_t unit_length = counts->unit_length,
                   window_length = unit_length + UNITS_PER_WINDOW - 1,
                   unit_mask = UINT32_MAX >> (32 - 2 * unit_length);
    uint32_t forward = 0, reverse = 0, unambiguous_length = 0, scores[UNITS_PER_WINDOW] = {};
    uint32_t masked_end = 0, covered_end = 0; /* both are 0 before the first mask */
    uint64_t score_sum = 0;
    for (uint32_t end = 1; end <= length; end++) {
        if (__builtin_popcount(bases[end - 1]) != 1) {
            unambiguous_length = 0;
            continue;
        }
        const uint32_t base = (uint32_t)__builtin_ctz(bases[end - 1]);
        forward = (forward << 2 | base) & unit_mask;
        reverse = reverse >> 2 | (3 - base) << 2 * (unit_length - 1);
        uint32_t *score = &scores[end % UNITS_PER_WINDOW];
        score_sum -= *score;
        score_sum += *score = compute_unit_score(counts, SB_MIN(forward, reverse));
        const uint64_t mean_score = score_sum / UNITS_PER_WINDOW;
        if (++unambiguous_length < window_length || mean_score < counts->extension_threshold)
            continue;
        const bool is_connected = covered_end && end - window_length <= covered_end;
        if (mean_score >= counts->trigger_threshold) {
            const uint32_t start = is_connected ? masked_end : end - window_length;
            memset(masked + start, 1, end - start);
            masked_end = covered_end = end;
        } else if (is_connected) {
            covered_end = end;
        }
    }
}
