#include "engine/seq/line_reader.h"

#include "engine/base/memory.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

constexpr int BUFFER_SIZE = 1 << 18;

void sb_line_reader_set_error(const sb_line_reader *lines, sb_error *err, const char *format, ...) {
    char cause[sizeof err->text];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    sb_error_set(err, "%s:%" PRIu64 ": %s", lines->name, lines->line_number, cause);
}

/* Converts CRLF and CR in `text` to LF in place, and returns the new size. */
static size_t normalize_line_endings(sb_line_reader *lines, uint8_t *text, size_t size) {
    if (!lines->after_cr && !memchr(text, '\r', size)) return size;
    size_t output_size = 0;
    for (size_t i = 0; i < size; i++) {
        uint8_t byte = text[i];
        if (byte != '\n' || !lines->after_cr) text[output_size++] = byte == '\r' ? '\n' : byte;
        lines->after_cr = byte == '\r';
    }
    return output_size;
}

static sb_status refill_buffer(sb_line_reader *lines, sb_error *err) {
    lines->end -= lines->start;
    memmove(lines->buffer, lines->buffer + lines->start, lines->end);
    lines->start = 0;
    uint8_t *destination = lines->buffer + lines->end;
    size_t byte_count =
        sb_input_stream_read(lines->stream, destination, (uint32_t)(BUFFER_SIZE - lines->end));
    lines->end += normalize_line_endings(lines, destination, byte_count);
    lines->is_eof = !byte_count;
    const char *cause = lines->is_eof ? sb_input_stream_get_error(lines->stream) : nullptr;
    return cause ? sb_line_reader_fail(lines, err, "%s", cause) : SB_OK;
}

static void skip_byte_order_mark(sb_line_reader *lines) {
    if (lines->column || lines->size < 3 || memcmp(lines->text, "\xEF\xBB\xBF", 3) != 0) return;
    lines->text += 3;
    lines->size -= 3;
}

sb_status sb_line_reader_advance(sb_line_reader *lines, sb_error *err) {
    lines->column = lines->continues ? lines->column + lines->size : 0;
    lines->line_number += !lines->continues;
    const uint8_t *line_end = nullptr;
    while (!(line_end = memchr(lines->buffer + lines->start, '\n', lines->end - lines->start)) &&
           !lines->is_eof && lines->end - lines->start < BUFFER_SIZE)
        SB_TRY(refill_buffer(lines, err));
    const uint8_t *text = lines->buffer + lines->start;
    lines->size = line_end ? (size_t)(line_end - text) : lines->end - lines->start;
    lines->start += lines->size + (line_end != nullptr);
    lines->text = line_end || lines->size || lines->continues ? text : nullptr;
    lines->continues = !line_end && !lines->is_eof;
    if (lines->text)
        skip_byte_order_mark(lines);
    else if (lines->line_number > 1)
        lines->line_number--; /* an error at end of file reports the last line */
    return SB_OK;
}

sb_status sb_line_reader_open(sb_line_reader *lines, const char *path, sb_error *err) {
    bool is_stdin = strcmp(path, "-") == 0;
    const char *name = is_stdin ? "standard input" : path;
    *lines = (sb_line_reader){.name = sb_copy_string(name, strlen(name))};
    lines->stream = sb_input_stream_open(path);
    if (!lines->stream) return sb_fail(err, SB_EINPUT, "cannot open %s: %s", name, strerror(errno));
    lines->buffer = SB_NEW(uint8_t, BUFFER_SIZE);
    return sb_line_reader_advance(lines, err);
}

void sb_line_reader_close(sb_line_reader *lines) {
    sb_input_stream_close(lines->stream);
    free(lines->buffer);
    free(lines->name);
}
