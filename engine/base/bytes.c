#include "engine/base/bytes.h"

#include <ctype.h>

sb_bytes sb_bytes_split(sb_bytes *bytes, char separator) {
    const uint8_t *found = bytes->size ? memchr(bytes->data, separator, bytes->size) : nullptr;
    sb_bytes prefix =
        sb_bytes_take_prefix(bytes, found ? (size_t)(found - bytes->data) : bytes->size);
    sb_bytes_take_prefix(bytes, found != nullptr);
    return prefix;
}

sb_bytes sb_bytes_take_token(sb_bytes *bytes) {
    *bytes = sb_bytes_trim(*bytes);
    if (bytes->size && bytes->data[0] == '"') {
        sb_bytes_take_prefix(bytes, 1);
        sb_bytes quoted = sb_bytes_split(bytes, '"');
        if (quoted.size) return quoted;
        return (sb_bytes){(const uint8_t *)"\"\"", 2}; /* an empty token means end of input */
    }
    size_t length = 0;
    while (length < bytes->size && !isspace(bytes->data[length])) length++;
    return sb_bytes_take_prefix(bytes, length);
}

sb_bytes sb_bytes_trim(sb_bytes bytes) {
    while (bytes.size && isspace(bytes.data[0])) sb_bytes_take_prefix(&bytes, 1);
    while (bytes.size && isspace(bytes.data[bytes.size - 1])) bytes.size--;
    return bytes;
}

int64_t sb_bytes_parse_decimal(sb_bytes digits) {
    if (!digits.size || digits.size > 18) return -1;
    int64_t value = 0;
    for (size_t i = 0; i < digits.size; i++) {
        if (!isdigit(digits.data[i])) return -1;
        value = value * 10 + (digits.data[i] - '0');
    }
    return value;
}

char *sb_bytes_copy_string(sb_bytes bytes) {
    return sb_copy_string(bytes.size ? (const char *)bytes.data : "", bytes.size);
}

size_t sb_find_uint32_pair(const uint8_t *pairs, size_t pair_count, uint32_t key) {
    size_t low = 0;
    for (size_t high = pair_count; low < high;) {
        size_t middle = (low + high) / 2;
        if (sb_read_uint32_be(pairs, 2 * middle) < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

sb_bytes sb_cursor_read_bytes(sb_cursor *cursor, size_t size) {
    cursor->is_truncated |= size > cursor->remaining.size;
    return sb_bytes_take_prefix(&cursor->remaining, cursor->is_truncated ? 0 : size);
}

uint32_t sb_cursor_read_uint32_be(sb_cursor *cursor) {
    sb_bytes bytes = sb_cursor_read_bytes(cursor, 4);
    return bytes.size ? sb_read_uint32_be(bytes.data, 0) : 0;
}

uint64_t sb_cursor_read_uint_le(sb_cursor *cursor, size_t size) {
    sb_bytes bytes = sb_cursor_read_bytes(cursor, size);
    uint64_t value = 0;
    for (size_t i = 0; i < bytes.size; i++) value |= (uint64_t)bytes.data[i] << 8 * i;
    return value;
}

bool sb_read_token(const char **list, sb_bytes *token) {
    static const char whitespace[] = " \t\r\n";
    if (!*list) return false;
    *list += strspn(*list, whitespace);
    *token = (sb_bytes){(const uint8_t *)*list, strcspn(*list, whitespace)};
    *list += token->size;
    return token->size > 0;
}

int sb_find_token_index(const char *list, const char *text) {
    sb_bytes token;
    for (int index = 0; sb_read_token(&list, &token); index++)
        if (sb_bytes_equal_string(token, text)) return index;
    return -1;
}
