#include "engine/seq/input_stream.h"

#include "engine/base/memory.h"
#include "engine/seq/decompressor.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

constexpr int INPUT_CAPACITY = 1 << 16;
constexpr int GZIP_WINDOW_BITS = 16 + MAX_WBITS;
static const uint8_t gzip_magic[] = {0x1F, 0x8B};

struct sb_input_stream {
    int fd;
    z_stream inflater; /* next_in and avail_in track `input` for plain files too */
    bool is_eof, is_gzip, in_member;
    sb_decompressor *decompressor; /* for the other compression formats */
    char error[sizeof(sb_error)];
    uint8_t input[INPUT_CAPACITY];
};

/* Keeps the first error: later ones are its consequences. */
static void set_error(sb_input_stream *stream, const char *cause, const char *detail) {
    if (!*stream->error) snprintf(stream->error, sizeof stream->error, "%s%s", cause, detail);
}

/* Unlike fread, returns what a pipe has so far: its writer may be waiting for a result. */
static size_t read_file(sb_input_stream *stream, uint8_t *buffer, size_t capacity) {
    if (stream->is_eof) return 0;
    const ssize_t byte_count = TEMP_FAILURE_RETRY(read(stream->fd, buffer, capacity));
    if (byte_count < 0) set_error(stream, "cannot read: ", strerror(errno));
    stream->is_eof = byte_count <= 0;
    return stream->is_eof ? 0 : (size_t)byte_count;
}

/* Returns whether at least `byte_count` bytes of input are buffered. */
static bool buffer_input(sb_input_stream *stream, size_t byte_count) {
    z_stream *inflater = &stream->inflater;
    if (inflater->avail_in >= byte_count) return true;
    inflater->next_in = memmove(stream->input, inflater->next_in, inflater->avail_in);
    while (inflater->avail_in < byte_count && !stream->is_eof)
        inflater->avail_in += (uInt)read_file(stream, stream->input + inflater->avail_in,
                                              INPUT_CAPACITY - inflater->avail_in);
    return inflater->avail_in >= byte_count;
}

static bool is_at_gzip_magic(sb_input_stream *stream) {
    return buffer_input(stream, sizeof gzip_magic) &&
           !memcmp(stream->inflater.next_in, gzip_magic, sizeof gzip_magic);
}

/* Starts the next gzip member, skipping zero padding and whitespace. Returns false if no member
 * follows. */
static bool start_member(sb_input_stream *stream) {
    z_stream *inflater = &stream->inflater;
    for (; buffer_input(stream, 1); inflater->next_in++, inflater->avail_in--) {
        if (!*inflater->next_in || isspace(*inflater->next_in)) continue;
        if (is_at_gzip_magic(stream)) return stream->in_member = inflateReset(inflater) == Z_OK;
        set_error(stream, "the gzip data is followed by data that is not gzip",
                  "; compress all parts of a concatenated file, or none");
        break;
    }
    return false;
}

static size_t read_gzip(sb_input_stream *stream, uint8_t *buffer, uint32_t capacity) {
    z_stream *inflater = &stream->inflater;
    inflater->next_out = buffer;
    inflater->avail_out = capacity;
    while (inflater->avail_out && !*stream->error && (stream->in_member || start_member(stream))) {
        buffer_input(stream, 1);
        int result = inflate(inflater, Z_NO_FLUSH);
        if (result == Z_STREAM_END)
            stream->in_member = false;
        else if (result != Z_OK)
            set_error(stream, "the gzip data is ",
                      result == Z_BUF_ERROR ? "truncated" : "corrupt, on this line or later");
    }
    return capacity - inflater->avail_out;
}

static size_t read_plain(sb_input_stream *stream, uint8_t *buffer, uint32_t capacity) {
    z_stream *inflater = &stream->inflater;
    uint32_t buffered_count = SB_MIN(inflater->avail_in, capacity);
    memcpy(buffer, inflater->next_in, buffered_count);
    inflater->next_in += buffered_count;
    inflater->avail_in -= buffered_count;
    return buffered_count ? buffered_count : read_file(stream, buffer, capacity);
}

static sb_bytes take_buffered_input(void *state) {
    sb_input_stream *stream = state;
    buffer_input(stream, 1);
    sb_bytes input = {stream->inflater.next_in, stream->inflater.avail_in};
    stream->inflater.avail_in = 0;
    return input;
}

static size_t read_decompressor(sb_input_stream *stream, uint8_t *buffer, uint32_t capacity) {
    size_t byte_count = 0;
    sb_error err;
    if (sb_decompressor_read(stream->decompressor, buffer, capacity, &byte_count, &err) != SB_OK)
        set_error(stream, err.text, "");
    return byte_count;
}

/* With this allocator, zlib never returns Z_MEM_ERROR. */
static void *allocate_for_zlib(void *opaque, uInt item_count, uInt item_size) {
    (void)opaque;
    return SB_NEW(char, (size_t)item_count *item_size);
}

sb_input_stream *sb_input_stream_open(const char *path) {
    const int fd = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                          : open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) return nullptr;
    sb_input_stream *stream = SB_NEW(sb_input_stream, 1);
    stream->fd = fd;
    stream->inflater = (z_stream){.next_in = stream->input, .zalloc = allocate_for_zlib};
    stream->is_gzip = is_at_gzip_magic(stream);
    if (stream->is_gzip && inflateInit2(&stream->inflater, GZIP_WINDOW_BITS) != Z_OK)
        set_error(stream, "cannot initialize zlib ", zlibVersion());
    buffer_input(stream, SB_COMPRESSION_MAGIC_SIZE);
    const char *format_name =
        sb_detect_compression((sb_bytes){stream->inflater.next_in, stream->inflater.avail_in});
    if (format_name)
        stream->decompressor = sb_decompressor_create(format_name, take_buffered_input, stream);
    return stream;
}

void sb_input_stream_close(sb_input_stream *stream) {
    if (!stream) return;
    sb_decompressor_destroy(stream->decompressor);
    if (stream->is_gzip) inflateEnd(&stream->inflater);
    close(stream->fd);
    free(stream);
}

size_t sb_input_stream_read(sb_input_stream *stream, uint8_t *buffer, uint32_t capacity) {
    if (*stream->error) return 0;
    if (stream->decompressor) return read_decompressor(stream, buffer, capacity);
    return (stream->is_gzip ? read_gzip : read_plain)(stream, buffer, capacity);
}

const char *sb_input_stream_get_error(const sb_input_stream *stream) {
    return *stream->error ? stream->error : nullptr;
}
