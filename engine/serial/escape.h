/* Escapes user-supplied text for each output format. The caller appends the raw text to `out`, then
 * calls one of these functions, which rewrites the bytes from offset `start` to the end. */
#pragma once

#include "engine/base/buffer.h"

/* Replaces control characters with spaces, so that the text cannot break a line or a column. */
void sb_escape_line(sb_buffer *out, size_t start);

/* Prepends an apostrophe to text that a spreadsheet would evaluate. Call it after sb_escape_line,
 * which removes the tabs and carriage returns that could also start a formula. */
void sb_escape_formula(sb_buffer *out, size_t start);

/* Quotes a field according to RFC 4180 if it contains `delimiter` or a double quote. */
void sb_escape_csv(sb_buffer *out, size_t start, const char *delimiter);

/* Both replace control characters with spaces, and decode invalid UTF-8 bytes as Latin-1. */
void sb_escape_xml(sb_buffer *out, size_t start);
void sb_escape_json(sb_buffer *out, size_t start);

/* Like sb_escape_xml, but keeps newlines. */
void sb_escape_html(sb_buffer *out, size_t start);

/* Percent-encodes all but letters, digits and "-._:", so the text is also a safe unquoted HTML
 * attribute. */
void sb_escape_url(sb_buffer *out, size_t start);

/* For a VisibleString: doubles quotes, and replaces bytes other than printable ASCII with #. */
void sb_escape_asn(sb_buffer *out, size_t start);
