/* Decompresses bzip2, xz and zstd streams with libarchive. Its gzip filter is not used, because it
 * does not verify the checksum. */
#pragma once

#include "engine/base/bytes.h"

/* Returns the next compressed bytes, valid until the next call; empty at the end of the input. */
typedef sb_bytes sb_input_callback(void *state);

typedef struct sb_decompressor sb_decompressor;

constexpr int SB_COMPRESSION_MAGIC_SIZE = 4;

/* Returns "bzip2", "xz" or "zstd" if `prefix` starts with that format's magic number, else
 * nullptr. */
const char *sb_detect_compression(sb_bytes prefix);

sb_decompressor *sb_decompressor_create(const char *format_name, sb_input_callback *read_input,
                                        void *state);
void sb_decompressor_destroy(sb_decompressor *decompressor); /* accepts nullptr */

/* Sets *byte_count to the number of bytes written to `buffer`, which is 0 at the end. Returns
 * SB_EINPUT for corrupt or truncated data, and for other data after the last stream. */
sb_status sb_decompressor_read(sb_decompressor *decompressor, uint8_t *buffer, size_t capacity,
                               size_t *byte_count, sb_error *err);
