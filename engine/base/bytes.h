/* Non-owning byte views, with helpers that parse text and the integers of database files. */
#pragma once

#include "engine/base/buffer.h"

#include <stdint.h>

typedef struct {
    const uint8_t *data;
    size_t size;
} sb_bytes;

static inline uint32_t sb_read_uint32_be(const uint8_t *array, size_t index) {
    const uint8_t *bytes = array + 4 * index;
    return (uint32_t)bytes[0] << 24 | (uint32_t)bytes[1] << 16 | (uint32_t)bytes[2] << 8 | bytes[3];
}

static inline void sb_write_uint32_be(void *target, uint32_t value) {
    for (int i = 0; i < 4; i++) ((uint8_t *)target)[i] = (uint8_t)(value >> (24 - 8 * i));
}

static inline void sb_put_big_endian(sb_buffer *buffer, uint32_t value) {
    sb_write_uint32_be(sb_buffer_extend(buffer, 4), value);
}

static inline void sb_put_little_endian(sb_buffer *buffer, uint64_t value, size_t size) {
    uint8_t *bytes = sb_buffer_extend(buffer, size);
    for (size_t i = 0; i < size; i++) bytes[i] = (uint8_t)(value >> 8 * i);
}

/* Binary search in `pairs`, an array of pairs of big-endian uint32 sorted by their first element.
 * Returns the index of the first pair whose first element is >= `key`, or `pair_count`. */
size_t sb_find_uint32_pair(const uint8_t *pairs, size_t pair_count, uint32_t key);

/* Bit 0 is the most significant bit of the first byte. */
static inline bool sb_is_bit_set(const uint8_t *bits, size_t index) {
    return bits[index / 8] << index % 8 & 0x80;
}

static inline void sb_set_bit(uint8_t *bits, size_t index) {
    bits[index / 8] |= (uint8_t)(0x80 >> index % 8);
}

static inline sb_bytes sb_bytes_from_string(const char *text) {
    return (sb_bytes){(const uint8_t *)text, strlen(text)};
}

static inline sb_bytes sb_bytes_from_buffer(const sb_buffer *buffer) {
    return (sb_bytes){(const uint8_t *)buffer->data, buffer->count};
}

static inline bool sb_bytes_equal(sb_bytes a, sb_bytes b) {
    return a.size == b.size && (!a.size || memcmp(a.data, b.data, a.size) == 0);
}

/* Lexicographic order, as memcmp; a proper prefix sorts first. */
static inline int sb_bytes_compare(sb_bytes a, sb_bytes b) {
    int order = a.size && b.size ? memcmp(a.data, b.data, SB_MIN(a.size, b.size)) : 0;
    return order ? order : SB_COMPARE(a.size, b.size);
}

static inline bool sb_bytes_equal_string(sb_bytes bytes, const char *text) {
    return sb_bytes_equal(bytes, sb_bytes_from_string(text));
}

/* Removes and returns the first `size` bytes of *bytes. Requires size <= bytes->size. */
static inline sb_bytes sb_bytes_take_prefix(sb_bytes *bytes, size_t size) {
    sb_bytes prefix = {bytes->data, size};
    if (size) *bytes = (sb_bytes){bytes->data + size, bytes->size - size};
    return prefix;
}

/* Removes and returns the bytes before the first `separator` (all of them if there is none), and
 * skips the separator. */
sb_bytes sb_bytes_split(sb_bytes *bytes, char separator);

/* Removes and returns the next whitespace-delimited or double-quoted token. The result is empty at
 * the end of input. */
sb_bytes sb_bytes_take_token(sb_bytes *bytes);

/* Reads the first whitespace-delimited token of the string *list, and advances *list past it.
 * Returns false if no token remains or *list is nullptr. */
bool sb_read_token(const char **list, sb_bytes *token);

/* Returns the 0-based index of the token `text` in `list`, or -1 if it is absent. */
int sb_find_token_index(const char *list, const char *text);

sb_bytes sb_bytes_trim(sb_bytes bytes); /* strips leading and trailing whitespace */

/* Returns the value of 1 to 18 decimal digits, or -1 for any other input. */
int64_t sb_bytes_parse_decimal(sb_bytes digits);

char *sb_bytes_copy_string(sb_bytes bytes); /* NUL-terminated; release with free() */

/* A bounds-checked reader for untrusted data. A read past the end sets `is_truncated`; that read
 * and all later ones return an empty view or 0. */
typedef struct {
    sb_bytes remaining;
    bool is_truncated;
} sb_cursor;

sb_bytes sb_cursor_read_bytes(sb_cursor *cursor, size_t size);
uint32_t sb_cursor_read_uint32_be(sb_cursor *cursor);
uint64_t sb_cursor_read_uint_le(sb_cursor *cursor, size_t size);
