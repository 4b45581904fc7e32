#include "engine/db/partition.h"

constexpr int MAX_RANGES_PER_FRAGMENT = 64;
constexpr int MIN_RANGE_LETTERS = 1 << 21; /* so that readahead wastes little I/O */
constexpr int MIN_RANGE_PARTITIONS = 16;

static uint32_t compute_range_size(uint32_t fragment_size, uint32_t round, uint32_t round_count) {
    return fragment_size * (round + 1) / round_count - fragment_size * round / round_count;
}

sb_partition_ranges sb_compute_partition_ranges(uint64_t database_letters, int fragment_index,
                                                int fragment_count) {
    uint64_t max_range_count =
        SB_MIN(database_letters / MIN_RANGE_LETTERS, SB_PARTITION_COUNT / MIN_RANGE_PARTITIONS);
    uint64_t ranges_per_fragment =
        fragment_count == 1
            ? 1
            : SB_MIN(max_range_count / (uint64_t)fragment_count, MAX_RANGES_PER_FRAGMENT);
    /* The first large_count fragments have one partition more than the others. Each fragment's
     * partitions are divided evenly among the rounds, so that rounding errors do not add up. */
    const uint32_t round_count = (uint32_t)SB_MAX(ranges_per_fragment, 1),
                   count = (uint32_t)fragment_count, index = (uint32_t)fragment_index,
                   small_size = SB_PARTITION_COUNT / count,
                   large_count = SB_PARTITION_COUNT % count,
                   earlier_large_count = SB_MIN(index, large_count);
    sb_partition_ranges ranges = {};
    for (uint32_t round = 0, round_start = 0; round < round_count; round++) {
        const uint32_t small_range = compute_range_size(small_size, round, round_count),
                       large_range = compute_range_size(small_size + 1, round, round_count),
                       first = round_start + earlier_large_count * large_range +
                               (index - earlier_large_count) * small_range;
        SB_PUSH(ranges, (sb_partition_range){
                            first, first + (index < large_count ? large_range : small_range)});
        round_start += large_count * large_range + (count - large_count) * small_range;
    }
    return ranges;
}

sb_status sb_database_map_fragment(const sb_database *database, int fragment_index,
                                   int fragment_count, sb_fragment *fragment, sb_error *err) {
    sb_partition_ranges ranges = sb_compute_partition_ranges(
        sb_database_get_info(database)->stored_letter_count, fragment_index, fragment_count);
    sb_status status = SB_OK;
    for (size_t i = 0; i < ranges.count && status == SB_OK; i++)
        status = sb_database_get_fragment(database, ranges.data[i].first, ranges.data[i].end,
                                          SB_PARTITION_COUNT, fragment, err);
    free(ranges.data);
    return status;
}

uint64_t sb_fragment_count_bytes(const sb_fragment *fragment) {
    uint64_t byte_count = 0;
    for (size_t i = 0; i < fragment->count; i++) {
        const uint8_t *ranges[SB_VOLUME_RANGE_COUNT];
        sb_volume_header header = sb_volume_get_ranges(&fragment->data[i], ranges);
        for (int range = 0; range < SB_VOLUME_RANGE_COUNT; range++)
            byte_count += header.sizes[range];
    }
    return byte_count;
}

sb_status sb_compare_database_copies(const sb_database_info *first, const sb_database_info *other,
                                     const char *name, const char *location, sb_error *err) {
    return first->fingerprint == other->fingerprint
               ? SB_OK
               : sb_set_copy_mismatch_error(name, location, err);
}

sb_status sb_set_copy_mismatch_error(const char *name, const char *location, sb_error *err) {
    return sb_fail(err, SB_EDATABASE,
                   "mismatch between copies of database %s: the copy at %s differs", name,
                   location);
}
