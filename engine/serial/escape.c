#include "engine/serial/escape.h"

#include <ctype.h>
#include <stdint.h>

typedef const char *const replacement_table[128];

static bool is_control(char byte) { return (uint8_t)byte < ' ' || byte == 0x7F; }

void sb_escape_line(sb_buffer *out, size_t start) {
    for (size_t i = start; i < out->count; i++)
        if (is_control(out->data[i])) out->data[i] = ' ';
}

/* Removes the bytes from offset `start` to the end of `out`, and returns them as a string that the
 * caller frees. */
static char *extract_suffix(sb_buffer *out, size_t start) {
    char *text = sb_copy_string(out->data + start, out->count - start);
    out->count = start;
    return text;
}

void sb_escape_formula(sb_buffer *out, size_t start) {
    const char *field = sb_buffer_get_string(out) + start;
    char first = field[strspn(field, " ")]; /* a spreadsheet may trim leading spaces */
    if (!first || !strchr("=+-@", first)) return;
    sb_put_char(out, '\0');
    memmove(out->data + start + 1, out->data + start, out->count - start - 1);
    out->data[start] = '\'';
}

void sb_escape_csv(sb_buffer *out, size_t start, const char *delimiter) {
    const char *field = sb_buffer_get_string(out) + start;
    if (!strstr(field, delimiter) && !strchr(field, '"')) return;
    char *text = extract_suffix(out, start);
    sb_put_char(out, '"');
    for (const char *cursor = text; *cursor; cursor++) {
        if (*cursor == '"') sb_put_char(out, '"');
        sb_put_char(out, *cursor);
    }
    sb_put_char(out, '"');
    free(text);
}

/* Returns the length of the UTF-8 sequence at `bytes`, or 0 if it is malformed or encodes a code
 * point that XML forbids. */
static size_t get_utf8_length(const uint8_t *bytes) {
    static const uint32_t min_code_points[] = {0, 0, 0x80, 0x800, 0x10000};
    if (*bytes < 0x80) return 1;
    if (*bytes < 0xC0 || *bytes > 0xF4) return 0;
    size_t length = *bytes < 0xE0 ? 2 : *bytes < 0xF0 ? 3 : 4;
    uint32_t code_point = *bytes & 0x7FU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xC0) != 0x80) return 0;
        code_point = code_point << 6 | (bytes[i] & 0x3F);
    }
    bool is_forbidden = (code_point >= 0xD800 && code_point <= 0xDFFF) || code_point == 0xFFFE ||
                        code_point == 0xFFFF;
    return code_point >= min_code_points[length] && code_point <= 0x10FFFF && !is_forbidden ? length
                                                                                            : 0;
}

static void escape_markup(sb_buffer *out, size_t start, replacement_table table) {
    for (size_t i = start; i < out->count; i++)
        if (is_control(out->data[i]) && !table[(uint8_t)out->data[i]]) out->data[i] = ' ';
    while (start < out->count && (uint8_t)out->data[start] < 0x80 &&
           !table[(uint8_t)out->data[start]])
        start++;
    if (start == out->count) return;
    char *text = extract_suffix(out, start);
    for (const uint8_t *cursor = (uint8_t *)text; *cursor;) {
        size_t length = get_utf8_length(cursor);
        if (length == 0)
            sb_put_bytes(out, (uint8_t[]){0xC0 | *cursor >> 6, 0x80 | (*cursor & 0x3F)}, 2);
        else if (length == 1 && table[*cursor])
            sb_put_text(out, table[*cursor]);
        else
            sb_put_bytes(out, cursor, length);
        cursor += SB_MAX(length, 1);
    }
    free(text);
}

void sb_escape_xml(sb_buffer *out, size_t start) {
    static replacement_table table = {
        ['<'] = "&lt;", ['>'] = "&gt;", ['&'] = "&amp;", ['"'] = "&quot;", ['\''] = "&apos;"};
    escape_markup(out, start, table);
}

void sb_escape_html(sb_buffer *out, size_t start) {
    static replacement_table table = {['<'] = "&lt;",   ['>'] = "&gt;",   ['&'] = "&amp;",
                                      ['"'] = "&quot;", ['\''] = "&#39;", ['\n'] = "\n"};
    escape_markup(out, start, table);
}

void sb_escape_url(sb_buffer *out, size_t start) {
    SB_AUTO_FREE char *text = extract_suffix(out, start);
    for (const char *cursor = text; *cursor; cursor++) {
        if (isalnum((uint8_t)*cursor) || strchr("-._:", *cursor))
            sb_put_char(out, *cursor);
        else
            sb_put_format(out, "%%%02X", (uint8_t)*cursor);
    }
}

void sb_escape_json(sb_buffer *out, size_t start) {
    static replacement_table table = {['"'] = "\\\"", ['\\'] = "\\\\"};
    escape_markup(out, start, table);
}

void sb_escape_asn(sb_buffer *out, size_t start) {
    static replacement_table table = {['"'] = "\"\""};
    for (size_t i = start; i < out->count; i++)
        if (out->data[i] < ' ' || out->data[i] > '~') out->data[i] = '#';
    escape_markup(out, start, table);
}
