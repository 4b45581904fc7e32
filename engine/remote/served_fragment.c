#include "engine/remote/served_fragment.h"

#include "engine/base/log.h"

static sb_status parse_fragment_option(const char *text, sb_served_fragment *fragment,
                                       sb_error *err) {
    char *slash, *end = nullptr;
    unsigned long index = strtoul(text, &slash, 10);
    unsigned long count = slash != text && *slash == '/' ? strtoul(slash + 1, &end, 10) : 0;
    if (!end || *end || index >= count || count > SB_PARTITION_COUNT)
        return sb_fail(err, SB_EINPUT,
                       "-fragment must be I/F, with I from 0 to F - 1 and F at most %d, got '%s'",
                       SB_PARTITION_COUNT, text);
    fragment->fragment_index = (uint32_t)index;
    fragment->fragment_count = (uint32_t)count;
    return SB_OK;
}

static sb_status open_database(sb_database **database, const sb_serve_options *options,
                               bool *protein, sb_error *err) {
    sb_database_request request = {.db = options->db, .verbose_warnings = true};
    request.protein = *protein = options->dbtype != SB_SERVE_NUCLEOTIDE;
    sb_status status = sb_database_open(&request, database, err);
    if (status == SB_OK || options->dbtype != SB_SERVE_GUESS) return status;
    sb_error ignored_error; /* if both molecule types fail, the first error is reported */
    request.protein = *protein = false;
    return sb_database_open(&request, database, &ignored_error) == SB_OK ? SB_OK : status;
}

/* Fills fragment->first_oids for `range`. Iterates backward, because an empty partition starts at
 * the same OID as the next one. */
static sb_status find_first_oids(sb_served_fragment *fragment, const sb_database *database,
                                 sb_partition_range range, sb_fragment *volumes, sb_error *err) {
    uint32_t *first_oids = fragment->first_oids;
    bool has_sequences = false;
    for (uint32_t partition = range.end; partition-- > range.first;) {
        volumes->count = 0;
        SB_TRY(sb_database_get_fragment(database, partition, partition + 1, SB_PARTITION_COUNT,
                                        volumes, err));
        if (volumes->count && !has_sequences) {
            const sb_volume *last = &volumes->data[volumes->count - 1];
            for (uint32_t later = partition + 1; later <= range.end; later++)
                first_oids[later] = last->first_oid + last->sequence_count;
            has_sequences = true;
        }
        first_oids[partition] =
            volumes->count ? volumes->data[0].first_oid : first_oids[partition + 1];
    }
    return SB_OK;
}

static sb_status copy_fragment(sb_served_fragment *fragment, const sb_database *database,
                               sb_fragment *volumes, sb_error *err) {
    int index = (int)fragment->fragment_index, count = (int)fragment->fragment_count;
    fragment->database_info = *sb_database_get_info(database);
    fragment->masks = sb_mask_catalog_copy(sb_database_get_mask_catalog(database));
    fragment->ranges =
        sb_compute_partition_ranges(fragment->database_info.stored_letter_count, index, count);
    fragment->first_oids = SB_NEW(uint32_t, SB_PARTITION_COUNT + 1);
    for (size_t i = 0; i < fragment->ranges.count; i++)
        SB_TRY(find_first_oids(fragment, database, fragment->ranges.data[i], volumes, err));
    volumes->count = 0;
    SB_TRY(sb_database_map_fragment(database, index, count, volumes, err));
    SB_TRY(sb_fragment_file_create(&fragment->serialized, nullptr, err));
    sb_fragment_serialize(volumes, sb_fragment_file_append, &fragment->serialized);
    SB_TRY(sb_database_check_unchanged(database, err));
    SB_TRY(sb_fragment_file_map(&fragment->serialized, fragment->protein, &fragment->volumes, err));
    for (size_t i = 0; i < fragment->volumes.count; i++)
        fragment->volumes.data[i].mapped = false; /* so that sending does not release the pages */
    return SB_OK;
}

sb_status sb_served_fragment_load(sb_served_fragment *fragment, const sb_serve_options *options,
                                  sb_error *err) {
    *fragment = (sb_served_fragment){.fragment_count = 1, .serialized = SB_NO_FRAGMENT_FILE};
    if (options->fragment) SB_TRY(parse_fragment_option(options->fragment, fragment, err));
    sb_database *database;
    SB_TRY(open_database(&database, options, &fragment->protein, err));
    sb_print_warnings(stderr, sb_database_get_warnings(database));
    sb_fragment volumes = {};
    sb_status status = copy_fragment(fragment, database, &volumes, err);
    free(volumes.data);
    sb_database_close(database);
    return status;
}

void sb_served_fragment_release(sb_served_fragment *fragment) {
    free(fragment->volumes.data);
    sb_spill_buffer_close(&fragment->serialized.storage);
    free(fragment->first_oids);
    sb_mask_catalog_release(&fragment->masks);
    free(fragment->ranges.data);
}

bool sb_served_fragment_select_range(const sb_served_fragment *fragment, sb_partition_range range,
                                     sb_fragment *volumes) {
    bool is_served = false;
    for (size_t i = 0; i < fragment->ranges.count; i++)
        is_served |= fragment->ranges.data[i].first <= range.first && range.first < range.end &&
                     range.end <= fragment->ranges.data[i].end;
    for (size_t i = 0; is_served && i < fragment->volumes.count; i++) {
        const sb_volume *volume = &fragment->volumes.data[i];
        uint32_t first = SB_MAX(fragment->first_oids[range.first], volume->first_oid);
        uint32_t end =
            SB_MIN(fragment->first_oids[range.end], volume->first_oid + volume->sequence_count);
        if (first < end)
            SB_PUSH(*volumes, sb_volume_get_slice(volume, first - volume->first_oid, end - first));
    }
    return is_served;
}
