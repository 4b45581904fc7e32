/* Reads ASN.1 value notation, as NCBI's tools write it. Errors are sticky: after the first one,
 * calls do nothing and return zeros, so the caller checks has_failed only at the end. */
#pragma once

#include "engine/base/buffer.h"
#include "engine/base/bytes.h"

#include <stdint.h>

typedef struct {
    const char *file_name; /* for error messages */
    const char *cursor;    /* into NUL-terminated text */
    uint64_t line_number;
    sb_error *err;
    bool has_failed;
} sb_asn_reader;

/* Sets reader->err, prefixed with the file name and line number, unless it is already set. */
void sb_asn_set_error(sb_asn_reader *reader, const char *format, ...) SB_PRINTF(2);

/* Consumes `token` and returns true if it is next in the input. */
bool sb_asn_accept_token(sb_asn_reader *reader, const char *token);

/* Iterates over a comma-separated list in braces:
 * for (size_t i = 0; sb_asn_next_item(reader, i); i++). */
bool sb_asn_next_item(sb_asn_reader *reader, size_t index);

sb_bytes sb_asn_read_identifier(sb_asn_reader *reader);
bool sb_asn_is_one_of(sb_bytes identifier, const char *names); /* `names` is space-separated */
int64_t sb_asn_read_integer(sb_asn_reader *reader, int64_t min_value, int64_t max_value);
double sb_asn_read_real(sb_asn_reader *reader); /* the result is finite */
void sb_asn_read_string(sb_asn_reader *reader, sb_buffer *out);
void sb_asn_read_octets(sb_asn_reader *reader, sb_buffer *out);

/* Skips to the ',' or '}' that ends the current item. */
void sb_asn_skip_item(sb_asn_reader *reader);

/* Sets an error unless only whitespace and comments remain. */
void sb_asn_expect_end(sb_asn_reader *reader);
