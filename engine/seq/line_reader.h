/* Reads the lines of a plain or compressed text file in bounded memory. LF, CRLF and CR each
 * end a line, and a byte-order mark at the start of a line is skipped. */
#pragma once

#include "engine/base/status.h"
#include "engine/seq/input_stream.h"

#include <stddef.h>
#include <stdint.h>

typedef struct {
    char *name; /* for error messages */
    /* The current chunk: a whole line without its terminator, or the next part of a line that
     * exceeds the buffer. */
    const uint8_t *text; /* nullptr at end of file */
    size_t size;
    uint64_t line_number, column; /* of text[0]; 1-based and 0-based respectively */
    bool continues;               /* whether the next chunk belongs to the same line */

    sb_input_stream *stream;
    uint8_t *buffer;
    size_t start, end;
    bool is_eof, after_cr;
} sb_line_reader;

/* Opens `path` ("-" is standard input) and reads the first chunk. Close `lines` even if this
 * fails. */
sb_status sb_line_reader_open(sb_line_reader *lines, const char *path, sb_error *err);
sb_status sb_line_reader_advance(sb_line_reader *lines, sb_error *err);
void sb_line_reader_close(sb_line_reader *lines);

void sb_line_reader_set_error(const sb_line_reader *lines, sb_error *err, const char *format, ...);

/* Like sb_fail with SB_EINPUT, but prefixes the message with the file name and line number. */
#define sb_line_reader_fail(lines, err, ...)                                                       \
    (sb_line_reader_set_error(lines, err, __VA_ARGS__), SB_EINPUT)
