#include "engine/base/buffer.h"

#include <stdarg.h>
#include <stdio.h>

void sb_put_format(sb_buffer *buffer, const char *format, ...) {
    for (size_t length = 63;;) {
        SB_RESERVE(*buffer, buffer->count + length + 1);
        size_t available_size = buffer->capacity - buffer->count;
        va_list arguments;
        va_start(arguments, format);
        int written = vsnprintf(buffer->data + buffer->count, available_size, format, arguments);
        va_end(arguments);
        length = written < 0 ? 0 : (size_t)written;
        if (length < available_size) {
            buffer->count += length;
            return;
        }
    }
}

const char *sb_buffer_get_string(sb_buffer *buffer) {
    SB_RESERVE(*buffer, buffer->count + 1);
    buffer->data[buffer->count] = '\0';
    return buffer->data;
}
