#include "engine/db/serialized_fragment.h"

#include "engine/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

/* A serialized fragment is a series of chunks, each a volume header followed by its byte ranges. A
 * chunk ends with the first sequence that reaches CHUNK_SIZE bytes, so that its pages can be
 * released early. */
constexpr int CHUNK_SIZE = 8 << 20;

static uint64_t get_byte_offset(const sb_volume *view, uint32_t index) {
    const uint64_t bytes_per_letter =
        1 + sizeof(sb_stored_row) * ((view->profile_scores != nullptr) +
                                     (size_t)(view->profile_frequencies != nullptr));
    return bytes_per_letter * sb_read_uint32_be(view->sequence_offsets, index) +
           sb_read_uint32_be(view->header_offsets, index);
}

static sb_volume get_chunk(const sb_volume *view, uint32_t first) {
    uint32_t low = first + 1, high = view->sequence_count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (get_byte_offset(view, middle) - get_byte_offset(view, first) < CHUNK_SIZE)
            low = middle + 1;
        else
            high = middle;
    }
    return sb_volume_get_slice(view, first, low - first);
}

static void write_chunks(const sb_fragment *fragment, bool release_pages,
                         sb_write_callback *write_bytes, void *state) {
    for (const sb_volume *view = fragment->data; view != fragment->data + fragment->count; view++) {
        for (uint32_t first = 0; first < view->sequence_count;) {
            sb_volume chunk = get_chunk(view, first);
            const uint8_t *ranges[SB_VOLUME_RANGE_COUNT];
            sb_volume_header header = sb_volume_get_ranges(&chunk, ranges);
            write_bytes(state, &header, sizeof header);
            for (int i = 0; i < SB_VOLUME_RANGE_COUNT; i++)
                if (header.sizes[i]) write_bytes(state, ranges[i], header.sizes[i]);
            if (release_pages) sb_volume_release_pages(&chunk);
            first += chunk.sequence_count;
        }
    }
}

void sb_fragment_serialize(const sb_fragment *fragment, sb_write_callback *write_bytes,
                           void *state) {
    write_chunks(fragment, true, write_bytes, state);
}

static void count_bytes(void *total_size, const void *bytes, size_t size) {
    (void)bytes;
    *(uint64_t *)total_size += size;
}

uint64_t sb_fragment_get_serialized_size(const sb_fragment *fragment) {
    uint64_t total_size = 0;
    write_chunks(fragment, false, count_bytes, &total_size);
    return total_size;
}

static bool read_chunk(sb_cursor *cursor, sb_volume_header *header,
                       const uint8_t *ranges[SB_VOLUME_RANGE_COUNT]) {
    sb_bytes header_bytes = sb_cursor_read_bytes(cursor, sizeof *header);
    if (cursor->is_truncated) return false;
    memcpy(header, header_bytes.data, sizeof *header);
    for (int i = 0; i < SB_VOLUME_RANGE_COUNT; i++)
        ranges[i] = sb_cursor_read_bytes(cursor, header->sizes[i]).data;
    return !cursor->is_truncated;
}

/* Validates the untrusted bytes at `cursor`, and appends views that point into them to
 * `fragment`. */
static sb_status deserialize_fragment(sb_cursor cursor, bool protein, sb_fragment *fragment,
                                      sb_error *err) {
    for (uint64_t next_oid = 0; cursor.remaining.size;) {
        sb_volume_header header;
        const uint8_t *ranges[SB_VOLUME_RANGE_COUNT];
        if (!read_chunk(&cursor, &header, ranges) || header.protein != protein ||
            header.first_oid < next_oid)
            return sb_fail(err, SB_EDATABASE, "a received fragment of the database is corrupt");
        sb_volume view;
        SB_TRY(sb_volume_init_from_ranges(&header, ranges, true, &view, err));
        sb_volume_release_pages(&view);
        SB_PUSH(*fragment, view);
        next_oid = (uint64_t)header.first_oid + header.sequence_count;
    }
    return SB_OK;
}

static sb_status report_storage_error(const sb_fragment_file *file, int error_number,
                                      sb_error *err) {
    return sb_fail(err, error_number == ENOMEM ? SB_EMEMORY : SB_EOUTPUT,
                   "cannot store a fragment of the database in %s: %s", file->storage.path,
                   strerror(error_number));
}

sb_status sb_fragment_file_create(sb_fragment_file *file, const char *scratch_directory,
                                  sb_error *err) {
    *file = (sb_fragment_file){
        .storage = sb_spill_buffer_create(scratch_directory ? scratch_directory : "memory")};
    if (scratch_directory)
        return sb_create_temporary_file(scratch_directory, &file->storage.fd, err);
    file->storage.fd =
        memfd_create("scatterblast-fragment", MFD_CLOEXEC); /* /dev/shm is often too small */
    return file->storage.fd < 0 ? report_storage_error(file, errno, err) : SB_OK;
}

void sb_fragment_file_write(sb_fragment_file *file, const void *bytes, size_t size,
                            uint64_t offset) {
    if (size && !file->write_errno &&
        !sb_spill_buffer_write_at_offset(&file->storage, bytes, size, offset))
        file->write_errno = errno;
}

void sb_fragment_file_append(void *state, const void *bytes, size_t size) {
    sb_fragment_file *file = state;
    sb_fragment_file_write(file, bytes, size, file->storage.file_size);
}

sb_status sb_fragment_file_open_shared(sb_fragment_file *file, pid_t owner_pid, int fd,
                                       uint64_t size, sb_error *err) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", (int)owner_pid, fd);
    *file = (sb_fragment_file){
        .storage = {.path = "memory", .fd = open(path, O_RDONLY | O_CLOEXEC), .file_size = size}};
    if (file->storage.fd >= 0) return SB_OK;
    return sb_fail(err, SB_EENGINE, "cannot share a fragment between ranks through %s: %s", path,
                   strerror(errno));
}

sb_status sb_fragment_file_map(sb_fragment_file *file, bool protein, sb_fragment *fragment,
                               sb_error *err) {
    if (file->write_errno) return report_storage_error(file, file->write_errno, err);
    if (sb_spill_buffer_map(&file->storage, err) != SB_OK)
        return report_storage_error(file, errno, err);
    const sb_cursor cursor = {.remaining = {file->storage.mapping, file->storage.file_size}};
    return deserialize_fragment(cursor, protein, fragment, err);
}
