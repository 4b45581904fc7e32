/* Reads the bytes of a file or pipe, decompressing them if they start with the magic number of
 * gzip, bzip2, xz or zstd. zlib's gzread is not used, because it silently ignores data after the
 * last member. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct sb_input_stream sb_input_stream;

/* "-" is standard input. Returns nullptr and sets errno on failure. */
sb_input_stream *sb_input_stream_open(const char *path);
void sb_input_stream_close(sb_input_stream *stream); /* accepts nullptr */

/* Returns the number of bytes written to `buffer`: 0 at the end of the input or after an error. For
 * uncompressed input it blocks only while no byte is available, which piped queries rely on. */
size_t sb_input_stream_read(sb_input_stream *stream, uint8_t *buffer, uint32_t capacity);

/* Returns the cause of the error that ended the stream, or nullptr if there was none. */
const char *sb_input_stream_get_error(const sb_input_stream *stream);
