#include "engine/serial/asn_text.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

void sb_asn_set_error(sb_asn_reader *reader, const char *format, ...) {
    if (reader->has_failed) return;
    sb_error cause;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause.text, sizeof cause.text, format, arguments);
    va_end(arguments);
    sb_error_set(reader->err, "%s:%" PRIu64 ": %s", reader->file_name, reader->line_number,
                 cause.text);
    reader->has_failed = true;
    reader->cursor = "";
}

static void set_expected_error(sb_asn_reader *reader, const char *expected) {
    sb_asn_set_error(
        reader, *reader->cursor ? "expected %s" : "unexpected end of file: expected %s", expected);
}

static char consume_char(sb_asn_reader *reader) {
    char next = *reader->cursor;
    reader->cursor += next != 0;
    reader->line_number += next == '\n' && *reader->cursor;
    return next;
}

/* Skips whitespace and comments, and returns the next character without consuming it. A comment
 * starts at "--" and ends at the next "--" or newline. */
static char peek_char(sb_asn_reader *reader) {
    for (bool in_comment = false; *reader->cursor; consume_char(reader)) {
        if (reader->cursor[0] == '-' && reader->cursor[1] == '-') {
            in_comment = !in_comment;
            consume_char(reader);
        } else if (*reader->cursor == '\n') {
            in_comment = false;
        } else if (!in_comment && *reader->cursor != ' ' && *reader->cursor != '\t') {
            break;
        }
    }
    return *reader->cursor;
}

bool sb_asn_accept_token(sb_asn_reader *reader, const char *token) {
    bool found = peek_char(reader) == *token && !strncmp(reader->cursor, token, strlen(token));
    if (found) reader->cursor += strlen(token);
    return found;
}

bool sb_asn_next_item(sb_asn_reader *reader, size_t index) {
    if (index == 0 && !sb_asn_accept_token(reader, "{")) set_expected_error(reader, "'{'");
    if (sb_asn_accept_token(reader, "}")) return false;
    if (index > 0 && !sb_asn_accept_token(reader, ",")) set_expected_error(reader, "',' or '}'");
    return !reader->has_failed;
}

sb_bytes sb_asn_read_identifier(sb_asn_reader *reader) {
    constexpr int MAX_IDENTIFIER_LENGTH = 64;
    if (!isalpha((unsigned char)peek_char(reader))) set_expected_error(reader, "a name");
    sb_bytes identifier = {(const uint8_t *)reader->cursor, 0};
    for (; identifier.size < MAX_IDENTIFIER_LENGTH &&
           (isalnum((unsigned char)*reader->cursor) || *reader->cursor == '-');
         reader->cursor++)
        identifier.size++;
    return identifier;
}

bool sb_asn_is_one_of(sb_bytes identifier, const char *names) {
    for (sb_bytes name; sb_read_token(&names, &name);)
        if (sb_bytes_equal(name, identifier)) return true;
    return false;
}

int64_t sb_asn_read_integer(sb_asn_reader *reader, int64_t min_value, int64_t max_value) {
    size_t sign_length = peek_char(reader) == '-';
    if (!isdigit((unsigned char)reader->cursor[sign_length]))
        set_expected_error(reader, "a number");
    char *end;
    errno = 0;
    int64_t value = strtoll(reader->cursor, &end, 10);
    reader->cursor = end;
    if (errno || value < min_value || value > max_value)
        sb_asn_set_error(reader, "expected a number from %" PRId64 " to %" PRId64, min_value,
                         max_value);
    return reader->has_failed ? 0 : value;
}

double sb_asn_read_real(sb_asn_reader *reader) {
    constexpr int MAX_EXPONENT = 400;
    if (peek_char(reader) != '{') return (double)sb_asn_read_integer(reader, 0, 0);
    const int64_t min_values[] = {INT64_MIN, 10, -MAX_EXPONENT},
                  max_values[] = {INT64_MAX, 10, MAX_EXPONENT};
    int64_t components[countof(min_values)] = {};
    size_t count = 0;
    for (; sb_asn_next_item(reader, count) && count < countof(components); count++)
        components[count] = sb_asn_read_integer(reader, min_values[count], max_values[count]);
    if (count < countof(components) || (!reader->has_failed && reader->cursor[-1] != '}'))
        sb_asn_set_error(reader, "expected a real number as { mantissa, 10, exponent }");
    char text[48];
    snprintf(text, sizeof text, "%" PRId64 "e%" PRId64, components[0], components[2]);
    double value = strtod(text, nullptr);
    if (!isfinite(value)) sb_asn_set_error(reader, "%s is too large", text);
    return reader->has_failed ? 0 : value;
}

/* Newlines within the string are discarded. `out` may be nullptr. */
void sb_asn_read_string(sb_asn_reader *reader, sb_buffer *out) {
    if (!sb_asn_accept_token(reader, "\"")) set_expected_error(reader, "a string");
    for (char next; (next = consume_char(reader));) {
        if (next == '"' && *reader->cursor != '"') return;
        if (next == '"') consume_char(reader);
        if (next != '\n' && out) sb_put_char(out, next);
    }
    set_expected_error(reader, "a closing quote");
}

void sb_asn_read_octets(sb_asn_reader *reader, sb_buffer *out) {
    if (!sb_asn_accept_token(reader, "'"))
        set_expected_error(reader, "hexadecimal digits in quotes");
    while (!reader->has_failed && !sb_asn_accept_token(reader, "'H")) {
        char digits[3] = {};
        for (size_t i = 0; i < 2; i++) {
            if (!isxdigit((unsigned char)peek_char(reader)))
                set_expected_error(reader, "a hexadecimal digit");
            digits[i] = consume_char(reader);
        }
        sb_put_char(out, (char)strtol(digits, nullptr, 16));
    }
}

void sb_asn_skip_item(sb_asn_reader *reader) {
    size_t depth = 0;
    for (char next; (next = peek_char(reader));) {
        if (!depth && (next == ',' || next == '}')) return;
        depth += next == '{';
        depth -= next == '}';
        if (next == '"')
            sb_asn_read_string(reader, nullptr);
        else
            consume_char(reader);
    }
    set_expected_error(reader, "'}'");
}

void sb_asn_expect_end(sb_asn_reader *reader) {
    if (peek_char(reader)) sb_asn_set_error(reader, "unexpected text after the closing brace");
}
