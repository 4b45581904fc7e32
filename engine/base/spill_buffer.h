/* An append-only byte store that is read back later. Up to SB_SPILL_BUFFER_MEMORY bytes stay in
 * memory, so small runs need no disk; beyond that they spill to a temporary file. */
#pragma once

#include "engine/base/buffer.h"

#include <stdint.h>

constexpr int SB_SPILL_BUFFER_MEMORY = 4 << 20;

typedef struct {
    const char *path; /* the scratch directory, or the file itself; borrowed */
    int fd;           /* -1 until the first spill */
    uint64_t file_size;
    sb_buffer tail;         /* the bytes that follow the file's */
    const uint8_t *mapping; /* of the file, after sb_spill_buffer_map */
} sb_spill_buffer;

static inline sb_spill_buffer sb_spill_buffer_create(const char *directory) {
    return (sb_spill_buffer){.path = directory, .fd = -1};
}

static inline uint64_t sb_spill_buffer_get_size(const sb_spill_buffer *buffer) {
    return buffer->file_size + buffer->tail.count;
}

/* Every failure is SB_EOUTPUT. */
sb_status sb_spill_buffer_append(sb_spill_buffer *buffer, const void *bytes, size_t size,
                                 sb_error *err);
sb_status sb_spill_buffer_flush(sb_spill_buffer *buffer, sb_error *err);

/* Appends `size` bytes directly to the file. Requires an empty `tail`. */
sb_status sb_spill_buffer_write(sb_spill_buffer *buffer, const void *bytes, size_t size,
                                sb_error *err);

/* Writes to the open file, and extends it if necessary. Returns false with errno set on failure. */
bool sb_spill_buffer_write_at_offset(sb_spill_buffer *buffer, const void *bytes, size_t size,
                                     uint64_t offset);

/* Sets buffer->mapping, unless the file is empty. Requires an empty `tail`. Afterward only
 * sb_spill_buffer_close may be called. */
sb_status sb_spill_buffer_map(sb_spill_buffer *buffer, sb_error *err);

/* Appends `size` bytes at `offset` to `out`. They must be within the bytes of one
 * sb_spill_buffer_append call. */
sb_status sb_spill_buffer_read(const sb_spill_buffer *buffer, uint64_t offset, size_t size,
                               sb_buffer *out, sb_error *err);

/* As sb_spill_buffer_read, but replaces the contents of `chunk`, and reads at most 1 MiB. */
sb_status sb_spill_buffer_read_chunk(const sb_spill_buffer *buffer, uint64_t offset, uint64_t size,
                                     sb_buffer *chunk, sb_error *err);

/* Frees the disk space of a range that will not be read again, if the file system can punch
 * holes. */
void sb_spill_buffer_discard_range(const sb_spill_buffer *buffer, uint64_t offset, uint64_t size);

void sb_spill_buffer_close(sb_spill_buffer *buffer); /* leaves it empty and reusable */
