#include "engine/base/spill_buffer.h"

#include "engine/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

constexpr int READ_CHUNK_SIZE = 1 << 20;

bool sb_spill_buffer_write_at_offset(sb_spill_buffer *buffer, const void *bytes, size_t size,
                                     uint64_t offset) {
    if (!sb_pwrite_all(buffer->fd, bytes, size, offset)) return false;
    buffer->file_size = SB_MAX(buffer->file_size, offset + size);
    return true;
}

sb_status sb_spill_buffer_write(sb_spill_buffer *buffer, const void *bytes, size_t size,
                                sb_error *err) {
    if (buffer->fd < 0) SB_TRY(sb_create_temporary_file(buffer->path, &buffer->fd, err));
    if (sb_spill_buffer_write_at_offset(buffer, bytes, size, buffer->file_size)) return SB_OK;
    return sb_set_write_error(buffer->path, SB_EOUTPUT, err);
}

sb_status sb_spill_buffer_flush(sb_spill_buffer *buffer, sb_error *err) {
    SB_TRY(sb_spill_buffer_write(buffer, buffer->tail.data, buffer->tail.count, err));
    buffer->tail.count = 0;
    return SB_OK;
}

sb_status sb_spill_buffer_append(sb_spill_buffer *buffer, const void *bytes, size_t size,
                                 sb_error *err) {
    if (buffer->tail.count + size > SB_SPILL_BUFFER_MEMORY)
        SB_TRY(sb_spill_buffer_flush(buffer, err));
    if (size > SB_SPILL_BUFFER_MEMORY) return sb_spill_buffer_write(buffer, bytes, size, err);
    sb_put_bytes(&buffer->tail, bytes, size);
    return SB_OK;
}

static sb_status report_read_error(const sb_spill_buffer *buffer, sb_error *err) {
    return sb_fail(err, SB_EOUTPUT, "cannot read back from %s: %s", buffer->path, strerror(errno));
}

sb_status sb_spill_buffer_read(const sb_spill_buffer *buffer, uint64_t offset, size_t size,
                               sb_buffer *out, sb_error *err) {
    if (!size) return SB_OK;
    if (offset >= buffer->file_size)
        sb_put_bytes(out, buffer->tail.data + (offset - buffer->file_size), size);
    else if (!sb_pread_all(buffer->fd, sb_buffer_extend(out, size), size, offset))
        return report_read_error(buffer, err);
    return SB_OK;
}

sb_status sb_spill_buffer_read_chunk(const sb_spill_buffer *buffer, uint64_t offset, uint64_t size,
                                     sb_buffer *chunk, sb_error *err) {
    chunk->count = 0;
    return sb_spill_buffer_read(buffer, offset, SB_MIN(size, READ_CHUNK_SIZE), chunk, err);
}

sb_status sb_spill_buffer_map(sb_spill_buffer *buffer, sb_error *err) {
    if (!buffer->file_size) return SB_OK;
    const void *mapping = mmap(nullptr, buffer->file_size, PROT_READ, MAP_SHARED, buffer->fd, 0);
    if (mapping == MAP_FAILED) return report_read_error(buffer, err);
    buffer->mapping = mapping;
    return SB_OK;
}

void sb_spill_buffer_discard_range(const sb_spill_buffer *buffer, uint64_t offset, uint64_t size) {
    if (offset < buffer->file_size)
        fallocate(buffer->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)offset,
                  (off_t)size);
}

void sb_spill_buffer_close(sb_spill_buffer *buffer) {
    if (buffer->fd >= 0) close(buffer->fd);
    if (buffer->mapping) munmap((void *)buffer->mapping, buffer->file_size);
    free(buffer->tail.data);
    *buffer = sb_spill_buffer_create(buffer->path);
}
