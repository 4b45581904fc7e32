#include "engine/serial/writer.h"

#include "engine/serial/ber.h"
#include "engine/serial/escape.h"
#include "engine/serial/numbers.h"

#include <math.h>
#include <stdio.h>

sb_writer *sb_writer_set_tag(sb_writer *writer, int index) {
    writer->tag = (uint8_t)(SB_BER_FIELD + index);
    return writer;
}

static void put_ber_header(sb_buffer *out, int tag, size_t length) {
    uint8_t *header = sb_buffer_extend(out, 2);
    header[0] = (uint8_t)tag;
    header[1] = (uint8_t)length;
}

static void put_ber_octets(sb_buffer *out, uint64_t value, size_t octet_count) {
    while (octet_count--) sb_put_char(out, (char)(value >> 8 * octet_count));
}

static void put_indentation(const sb_writer *writer) {
    sb_put_padding(writer->out, writer->out->count, 2 * writer->depth);
}

static void put_xml_tag(const sb_writer *writer, const char *opening, const char *name) {
    sb_put_text(writer->out, opening);
    sb_put_text(writer->out, writer->prefix);
    sb_put_text(writer->out, name);
    sb_put_char(writer->out, '>');
}

static void begin_value(sb_writer *writer, const char *name) {
    sb_buffer *out = writer->out;
    if (writer->encoding == SB_ENCODING_BER) {
        if (writer->tag) put_ber_header(out, writer->tag, SB_BER_LONG_FORM);
        writer->tagged_bits = writer->tagged_bits << 1 | (writer->tag != 0);
        writer->tag = 0;
        return;
    }
    if (writer->encoding == SB_ENCODING_XML) {
        put_indentation(writer);
        put_xml_tag(writer, "<", name);
        writer->has_members = true;
        return;
    }
    if (!writer->is_after_choice) {
        sb_put_text(out, writer->has_members ? ",\n" : "\n");
        put_indentation(writer);
    }
    writer->has_members = true;
    writer->is_after_choice = false;
    if (!name) return;
    const bool is_json = writer->encoding == SB_ENCODING_JSON;
    if (is_json) sb_put_char(out, '"');
    const size_t name_start = out->count;
    sb_put_text(out, name);
    for (size_t i = name_start; is_json && writer->replaces_hyphens && i < out->count; i++)
        if (out->data[i] == '-') out->data[i] = '_';
    sb_put_text(out, is_json ? "\": " : " ");
}

static void end_value(sb_writer *writer, const char *name) {
    if (writer->encoding == SB_ENCODING_BER) {
        if (writer->tagged_bits & 1) put_ber_header(writer->out, 0, 0);
        writer->tagged_bits >>= 1;
    } else if (writer->encoding == SB_ENCODING_XML) {
        put_xml_tag(writer, "</", name);
        sb_put_char(writer->out, '\n');
    }
}

static bool is_json_array(const sb_writer *writer, sb_container_kind kind) {
    return writer->encoding == SB_ENCODING_JSON && (kind == SB_SEQUENCE_OF || kind == SB_SET_OF);
}

void sb_writer_open_container(sb_writer *writer, const char *name, sb_container_kind kind) {
    begin_value(writer, name);
    if (writer->encoding == SB_ENCODING_BER) {
        if (kind != SB_CHOICE)
            put_ber_header(writer->out, kind == SB_SET_OF ? SB_BER_SET : SB_BER_SEQUENCE,
                           SB_BER_LONG_FORM);
    } else if (writer->encoding == SB_ENCODING_ASN_TEXT && kind == SB_CHOICE) {
        writer->is_after_choice = true;
    } else {
        sb_put_char(writer->out, is_json_array(writer, kind) ? '[' : '{');
        writer->depth++;
        writer->has_members = false;
    }
}

void sb_writer_close_container(sb_writer *writer, sb_container_kind kind) {
    if (writer->encoding == SB_ENCODING_BER) {
        if (kind != SB_CHOICE) put_ber_header(writer->out, 0, 0);
        end_value(writer, nullptr);
    } else if (writer->encoding != SB_ENCODING_ASN_TEXT || kind != SB_CHOICE) {
        writer->depth--;
        writer->has_members = true;
        sb_put_char(writer->out, '\n');
        put_indentation(writer);
        sb_put_char(writer->out, is_json_array(writer, kind) ? ']' : '}');
    }
}

void sb_writer_open_element(sb_writer *writer, const char *name) {
    begin_value(writer, name);
    sb_put_char(writer->out, '\n');
    writer->depth++;
    writer->has_members = false;
}

void sb_writer_close_element(sb_writer *writer, const char *name) {
    writer->depth--;
    if (writer->has_members)
        put_indentation(writer);
    else
        writer->out->count--; /* an empty element is on one line */
    writer->has_members = true;
    end_value(writer, name);
}

static void put_ber_integer(sb_buffer *out, int tag, int64_t value) {
    size_t octet_count = 1;
    while ((value < 0 ? ~value : value) >> (8 * octet_count - 1)) octet_count++;
    put_ber_header(out, tag, octet_count);
    put_ber_octets(out, (uint64_t)value, octet_count);
}

void sb_write_integer(sb_writer *writer, const char *name, int64_t value) {
    begin_value(writer, name);
    if (writer->encoding == SB_ENCODING_BER)
        put_ber_integer(writer->out, SB_BER_INTEGER, value);
    else
        sb_put_integer(writer->out, value);
    end_value(writer, name);
}

void sb_write_boolean(sb_writer *writer, const char *name, bool value) {
    begin_value(writer, name);
    if (writer->encoding == SB_ENCODING_BER)
        put_ber_integer(writer->out, SB_BER_BOOLEAN, value);
    else if (writer->encoding == SB_ENCODING_ASN_TEXT)
        sb_put_text(writer->out, value ? "TRUE" : "FALSE");
    else
        sb_put_text(writer->out, value ? "true" : "false");
    end_value(writer, name);
}

void sb_write_enumerated(sb_writer *writer, const char *name, const char *label, int value) {
    if (writer->encoding == SB_ENCODING_BER) {
        begin_value(writer, name);
        put_ber_integer(writer->out, SB_BER_ENUMERATED, value);
        end_value(writer, name);
    } else {
        (writer->encoding == SB_ENCODING_JSON ? sb_write_string : sb_write_verbatim)(writer, name,
                                                                                     label);
    }
}

/* Appends { mantissa, 10, exponent }, with no trailing zeros in the mantissa. */
static void put_asn_real(sb_buffer *out, double value, int significant_digits) {
    char text[32];
    int decimals = significant_digits - 1;
    snprintf(text, sizeof text, "%.*e", decimals, fabs(value));
    const char *exponent = strchr(text, 'e'), *fraction = exponent - decimals;
    while (decimals && fraction[decimals - 1] == '0') decimals--;
    sb_put_format(out, "{ %s%c%.*s, 10, %ld }", value < 0 ? "-" : "", text[0], decimals, fraction,
                  strtol(exponent + 1, nullptr, 10) - decimals);
}

/* NCBI's BER has a 0 octet and then the decimal text, or no octets for 0. */
static void put_ber_real(sb_buffer *out, double value, int significant_digits) {
    const size_t start = out->count;
    put_ber_header(out, SB_BER_REAL, 0);
    if (value == 0) return;
    sb_put_char(out, 0);
    sb_put_format(out, "%.*g", significant_digits, value);
    out->data[start + 1] = (char)(out->count - start - 2);
}

void sb_write_real(sb_writer *writer, const char *name, double value, int significant_digits) {
    begin_value(writer, name);
    if (writer->encoding == SB_ENCODING_ASN_TEXT)
        put_asn_real(writer->out, value, significant_digits);
    else if (writer->encoding == SB_ENCODING_BER)
        put_ber_real(writer->out, value, significant_digits);
    else
        sb_put_format(writer->out, "%.*g", significant_digits, value);
    end_value(writer, name);
}

void sb_write_verbatim(sb_writer *writer, const char *name, const char *text) {
    begin_value(writer, name);
    sb_put_text(writer->out, text);
    end_value(writer, name);
}

size_t sb_writer_begin_string(sb_writer *writer, const char *name) {
    begin_value(writer, name);
    if (writer->encoding != SB_ENCODING_XML) sb_put_char(writer->out, '"');
    return writer->out->count;
}

void sb_writer_end_string(sb_writer *writer, const char *name, size_t start) {
    if (writer->encoding == SB_ENCODING_XML) {
        sb_escape_xml(writer->out, start);
    } else {
        (writer->encoding == SB_ENCODING_JSON ? sb_escape_json : sb_escape_asn)(writer->out, start);
        sb_put_char(writer->out, '"');
    }
    end_value(writer, name);
}

void sb_write_bytes(sb_writer *writer, const char *name, sb_bytes text) {
    if (writer->encoding != SB_ENCODING_BER) {
        const size_t start = sb_writer_begin_string(writer, name);
        sb_put_bytes(writer->out, text.data, text.size);
        sb_writer_end_string(writer, name, start);
        return;
    }
    begin_value(writer, name);
    size_t octet_count = 0;
    while (text.size >= SB_BER_LONG_FORM && text.size >> 8 * octet_count) octet_count++;
    put_ber_header(writer->out, SB_BER_STRING,
                   octet_count ? SB_BER_LONG_FORM + octet_count : text.size);
    put_ber_octets(writer->out, text.size, octet_count);
    sb_put_bytes(writer->out, text.data, text.size);
    end_value(writer, name);
}

void sb_write_string(sb_writer *writer, const char *name, const char *text) {
    sb_write_bytes(writer, name, sb_bytes_from_string(text));
}
