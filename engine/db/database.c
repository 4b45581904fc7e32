#include "engine/db/database.h"

#include "engine/base/hash.h"
#include "engine/db/id_index.h"
#include "engine/db/volume_set_subset.h"

#include <sys/mman.h>

struct sb_database {
    sb_volume_set volume_set;
    sb_database_info info;
    sb_mask_mode mask_mode; /* of info.mask */
    uint64_t sequence_bytes;
    size_t mapping_size;     /* bytes allocated for this struct, file_copies and their paths */
    sb_file_set file_copies; /* copy of volume_set.files, stored after this struct */
};

static const sb_volume *get_volume(const sb_database *database, size_t volume_index) {
    return &database->volume_set.volumes.data[volume_index].index.volume;
}

static uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size) {
    return size ? sb_compute_hash(hash, bytes, size) : hash;
}

/* Like hash_bytes, but releases the volume's mapped pages after each block to bound memory use. */
static uint64_t hash_mapped_range(uint64_t hash, const sb_volume *volume, const uint8_t *bytes,
                                  size_t size) {
    const size_t block_size = 4 << 20;
    if (size <= block_size) return hash_bytes(hash, bytes, size);
    sb_hasher *hasher = sb_hasher_create(hash);
    for (size_t offset = 0; offset < size; offset += block_size) {
        sb_hasher_update(hasher, bytes + offset, SB_MIN(block_size, size - offset));
        sb_volume_release_pages(volume);
    }
    return sb_hasher_finalize(hasher);
}

/* Adds one volume to `info`. The fingerprint of a database volume covers its date, its sizes and
 * only the first and last sample_size bytes of large ranges, because reading everything would cost
 * as much as a small search. */
static void accumulate_volume_info(sb_database_info *info, const sb_volume_entry *entry) {
    const sb_volume_index *index = &entry->index;
    const size_t sample_size = 1 << 15, max_fully_hashed_size = 1 << 20;
    const uint8_t *ranges[SB_VOLUME_RANGE_COUNT];
    sb_volume_header header = sb_volume_get_ranges(&index->volume, ranges);
    uint64_t hash = hash_bytes(hash_bytes(info->fingerprint, &header, sizeof header),
                               index->date.data, index->date.size);
    for (size_t i = 0; i < SB_VOLUME_RANGE_COUNT; i++) {
        size_t size = header.sizes[i];
        if (!entry->builder && ranges[i] != index->volume.selection && size > max_fully_hashed_size)
            hash = hash_bytes(hash_bytes(hash, ranges[i], sample_size),
                              ranges[i] + size - sample_size, sample_size);
        else
            hash = hash_mapped_range(hash, &index->volume, ranges[i], size);
        info->byte_count += size;
    }
    info->fingerprint = hash;
    info->stored_sequence_count += index->volume.sequence_count;
    info->stored_letter_count += index->letter_count;
    info->max_length = SB_MAX(info->max_length, index->max_length);
}

static void copy_to_field(char *field, size_t size, sb_bytes text) {
    if (text.size) memcpy(field, text.data, SB_MIN(text.size, size - 1));
}

static sb_bytes find_latest_date(const sb_volume_set *volume_set) {
    sb_bytes latest = volume_set->volumes.data[0].index.date;
    for (size_t i = 1; i < volume_set->volumes.count; i++) {
        sb_bytes date = volume_set->volumes.data[i].index.date;
        if (sb_parse_database_date(date) > sb_parse_database_date(latest)) latest = date;
    }
    return latest;
}

static void compute_info(sb_database *database) {
    const sb_volume_set *volume_set = &database->volume_set;
    sb_database_info *info = &database->info;
    info->sequence_count = volume_set->reported_sequence_count;
    info->letter_count = volume_set->reported_letter_count;
    info->stats_sequence_count = volume_set->totals.stats_sequence_count;
    info->stats_letter_count = volume_set->totals.stats_letter_count;
    info->has_fixed_sequence_count = volume_set->totals.has_fixed_sequence_count;
    info->has_fixed_letter_count = volume_set->totals.has_fixed_letter_count;
    info->min_length = volume_set->min_length;
    info->profiles = volume_set->profile_parameters;
    info->version = volume_set->volumes.data[0].index.version;
    copy_to_field(info->date, sizeof info->date, find_latest_date(volume_set));
    copy_to_field(info->title, sizeof info->title, sb_bytes_from_buffer(&volume_set->title));
    info->fingerprint = info->stats_letter_count * 31 + info->stats_sequence_count;
    info->fingerprint = hash_bytes(info->fingerprint, &info->profiles, sizeof info->profiles);
    for (size_t i = 0; i < volume_set->volumes.count; i++) {
        accumulate_volume_info(info, &volume_set->volumes.data[i]);
        /* Linux may map megabytes around each hashed sample, which adds up over hundreds of
         * volumes. */
        if (i) sb_volume_release_pages(get_volume(database, i));
        database->sequence_bytes += sb_volume_get_sequence_offset(
            get_volume(database, i), get_volume(database, i)->sequence_count);
    }
}

static void select_masks(sb_database *database, sb_mask_request request) {
    if (!request.algorithm) return;
    const sb_mask_algorithm *algorithm =
        sb_mask_catalog_find(&database->volume_set.masks, sb_bytes_from_string(request.algorithm));
    if (!algorithm) return;
    database->info.mask = *algorithm;
    database->mask_mode = request.mode;
}

/* If a mapped index file is overwritten during a search, invalid offsets can corrupt the heap
 * before the process faults. The data that sb_database_check_unchanged needs to diagnose the fault
 * is therefore copied to read-only pages. */
static sb_database *create_read_only_database(const sb_volume_set *volume_set,
                                              sb_mask_request masks) {
    const sb_file_set *files = &volume_set->files;
    size_t size = sizeof(sb_database) + files->count * sizeof(sb_mapped_file);
    for (size_t i = 0; i < files->count; i++) size += strlen(files->data[i].path) + 1;
    sb_database *database = sb_pages_alloc(size);
    sb_mapped_file *copies = (sb_mapped_file *)(database + 1);
    *database =
        (sb_database){*volume_set, .mapping_size = size, .file_copies = {copies, files->count, 0}};
    char *paths = (char *)(copies + files->count);
    for (size_t i = 0; i < files->count; i++) {
        copies[i] = files->data[i];
        copies[i].path = paths;
        paths = stpcpy(paths, files->data[i].path) + 1;
    }
    compute_info(database);
    select_masks(database, masks);
    mprotect(database, size, PROT_READ);
    return database;
}

sb_status sb_database_open(const sb_database_request *request, sb_database **out, sb_error *err) {
    sb_volume_set volume_set = {};
    sb_status status = sb_volume_set_init(&volume_set, request, err);
    if (status == SB_OK) status = sb_volume_set_select_subset(&volume_set, &request->subset, err);
    sb_buffer_get_string(&volume_set.warnings);
    if (status != SB_OK) sb_volume_set_release(&volume_set);
    *out = status == SB_OK ? create_read_only_database(&volume_set, request->masks) : nullptr;
    return status;
}

void sb_database_close(sb_database *database) {
    if (!database) return;
    sb_volume_set volume_set = database->volume_set;
    sb_pages_free(database, database->mapping_size);
    sb_volume_set_release(&volume_set);
}

const sb_database_info *sb_database_get_info(const sb_database *database) {
    return &database->info;
}

const sb_volume_set *sb_database_get_volume_set(const sb_database *database) {
    return &database->volume_set;
}

const sb_mask_catalog *sb_database_get_mask_catalog(const sb_database *database) {
    return &database->volume_set.masks;
}

const char *sb_database_get_warnings(const sb_database *database) {
    return database->volume_set.warnings.data;
}

uint8_t *sb_database_find_candidate_oids(const sb_database *database, const sb_key_set *keys) {
    return sb_id_index_find_candidate_oids(&database->volume_set, keys);
}

void sb_database_list_volumes(const sb_database *database, sb_buffer *lines) {
    sb_volume_set_list_volumes(&database->volume_set, lines);
}

sb_database_size sb_database_get_size(const sb_database *database) {
    const sb_database_totals *totals = &database->volume_set.totals;
    return (sb_database_size){totals->sequence_count, totals->letter_count,
                              totals->needs_counting ? totals->max_length
                                                     : database->info.max_length};
}

bool sb_database_has_file(const sb_database *database, const char *path) {
    return sb_file_set_contains(&database->volume_set.files, path);
}

sb_status sb_database_check_unchanged(const sb_database *database, sb_error *err) {
    return sb_file_set_check_unchanged(&database->file_copies, err);
}

/* Returns the index of the first sequence whose midpoint is at or after byte_offset. Both
 * byte_offset and volume_offset, the volume's start, are relative to the whole database. The result
 * is monotonic in byte_offset even if offsets are corrupt, so partitions never overlap or leave
 * gaps. */
static uint32_t find_partition_boundary(const sb_volume *volume, uint64_t volume_offset,
                                        uint64_t byte_offset) {
    if (byte_offset <= volume_offset) return 0;
    if (byte_offset - volume_offset >=
        sb_volume_get_sequence_offset(volume, volume->sequence_count))
        return volume->sequence_count;
    uint32_t low = 0;
    for (uint32_t high = volume->sequence_count; low < high;) {
        uint32_t i = low + (high - low) / 2;
        uint64_t middle = ((uint64_t)sb_volume_get_sequence_offset(volume, i) +
                           sb_volume_get_sequence_offset(volume, i + 1)) /
                          2;
        if (volume_offset + middle < byte_offset)
            low = i + 1;
        else
            high = i;
    }
    return low;
}

static uint64_t get_partition_offset(const sb_database *database, size_t partition,
                                     size_t partition_count) {
    if (partition >= partition_count) return UINT64_MAX;
    return database->sequence_bytes / partition_count * partition +
           database->sequence_bytes % partition_count * partition / partition_count;
}

sb_status sb_database_get_fragment(const sb_database *database, size_t first, size_t end,
                                   size_t partition_count, sb_fragment *fragment, sb_error *err) {
    uint64_t start_offset = get_partition_offset(database, first, partition_count),
             end_offset = get_partition_offset(database, end, partition_count);
    uint64_t volume_offset = 0;
    for (size_t i = 0; i < database->volume_set.volumes.count; i++) {
        const sb_volume *volume = get_volume(database, i);
        uint32_t low = find_partition_boundary(volume, volume_offset, start_offset);
        uint32_t high = find_partition_boundary(volume, volume_offset, end_offset);
        volume_offset += sb_volume_get_sequence_offset(volume, volume->sequence_count);
        if (low >= high) continue;
        SB_TRY(
            sb_volume_validate(volume, low, high, database->volume_set.volumes.data[i].name, err));
        sb_volume view = sb_volume_get_slice(volume, low, high - low);
        if (database->mask_mode)
            sb_mask_catalog_select(&database->volume_set.masks, &database->info.mask,
                                   database->mask_mode, &view);
        SB_PUSH(*fragment, view);
    }
    return SB_OK;
}
