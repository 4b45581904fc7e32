/* A growable byte buffer, for text and binary records. A zero-initialized buffer is empty; release
 * it with free(buffer.data). */
#pragma once

#include "engine/base/memory.h"
#include "engine/base/status.h"

#include <string.h>

typedef SB_ARRAY(char) sb_buffer;

/* Appends `size` uninitialized bytes and returns a pointer to them. */
static inline void *sb_buffer_extend(sb_buffer *buffer, size_t size) {
    SB_RESERVE(*buffer, buffer->count + size);
    buffer->count += size;
    return buffer->data + buffer->count - size;
}

static inline void sb_put_bytes(sb_buffer *buffer, const void *bytes, size_t size) {
    if (size) memcpy(sb_buffer_extend(buffer, size), bytes, size);
}

static inline void sb_put_char(sb_buffer *buffer, char c) { SB_PUSH(*buffer, c); }

static inline void sb_put_text(sb_buffer *buffer, const char *text) {
    sb_put_bytes(buffer, text, strlen(text));
}

/* Appends spaces until the text from `start_offset` to the end is at least `width` bytes long. */
static inline void sb_put_padding(sb_buffer *buffer, size_t start_offset, size_t width) {
    size_t padding_size = start_offset + width - SB_MIN(buffer->count, start_offset + width);
    memset(sb_buffer_extend(buffer, padding_size), ' ', padding_size);
}

void sb_put_format(sb_buffer *buffer, const char *format, ...) SB_PRINTF(2);

/* Returns the contents as a NUL-terminated string, valid until `buffer` is modified. */
const char *sb_buffer_get_string(sb_buffer *buffer);
