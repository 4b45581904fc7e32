/* Writes NCBI's ASN.1 structures as XML, JSON, ASN.1 text or BER, in BLAST+'s layout. One function
 * can therefore describe a structure for several encodings.
 *
 * `name` is a field's name, or nullptr for an element of a list. A writer is a plain value: to
 * continue a document in another buffer, initialize one with the same `depth`. */
#pragma once

#include "engine/base/bytes.h"

typedef enum : uint8_t {
    SB_ENCODING_XML, /* has elements instead of containers */
    SB_ENCODING_JSON,
    SB_ENCODING_ASN_TEXT,
    SB_ENCODING_BER, /* ignores names: a field needs sb_writer_set_tag */
} sb_encoding;

typedef enum : uint8_t { SB_SEQUENCE, SB_SEQUENCE_OF, SB_SET_OF, SB_CHOICE } sb_container_kind;

typedef struct {
    sb_buffer *out;
    sb_encoding encoding;
    size_t depth;          /* of indentation, in units of two spaces */
    const char *prefix;    /* of XML element names */
    bool has_members;      /* of the innermost container */
    bool replaces_hyphens; /* with underscores in JSON names, as NCBI maps ASN.1 to JSON */

    bool is_after_choice; /* ASN.1 text puts the alternative on the same line */
    uint8_t tag;          /* of the next field in BER, or 0 */
    uint64_t tagged_bits; /* a stack: whether each open BER value has a tag */
} sb_writer;

/* Sets the index of the next field in its SEQUENCE or CHOICE, and returns `writer`. */
sb_writer *sb_writer_set_tag(sb_writer *writer, int index);

void sb_writer_open_container(sb_writer *writer, const char *name, sb_container_kind kind);
void sb_writer_close_container(sb_writer *writer, sb_container_kind kind);

/* For XML only. */
void sb_writer_open_element(sb_writer *writer, const char *name);
void sb_writer_close_element(sb_writer *writer, const char *name);

void sb_write_integer(sb_writer *writer, const char *name, int64_t value);
void sb_write_bytes(sb_writer *writer, const char *name, sb_bytes text);
void sb_write_string(sb_writer *writer, const char *name, const char *text);
void sb_write_real(sb_writer *writer, const char *name, double value, int significant_digits);
void sb_write_boolean(sb_writer *writer, const char *name, bool value);

/* BER stores `value`, and the text encodings store `label`. */
void sb_write_enumerated(sb_writer *writer, const char *name, const char *label, int value);

/* The rest is for the text encodings only. */

/* Writes `text` unquoted and unescaped: an enumerated value, or XML text that needs no escaping. */
void sb_write_verbatim(sb_writer *writer, const char *name, const char *text);

/* The caller appends raw text to writer->out between these two calls, and passes the result of the
 * first as `start`. */
size_t sb_writer_begin_string(sb_writer *writer, const char *name);
void sb_writer_end_string(sb_writer *writer, const char *name, size_t start);
