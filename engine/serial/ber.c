#include "engine/serial/ber.h"

constexpr int CONSTRUCTED = 0x20;
#define INDEFINITE SIZE_MAX

/* Consumes a tag and a length from `input`. On success a definite *length fits in the remaining
 * input. */
static inline bool read_tag_and_length(sb_bytes *input, uint8_t *tag, size_t *length) {
    if (input->size < 2) return false;
    const uint8_t *header = sb_bytes_take_prefix(input, 2).data;
    *tag = header[0];
    *length = header[1];
    if (*length == SB_BER_LONG_FORM) {
        *length = INDEFINITE;
        return *tag & CONSTRUCTED;
    }
    if (*length > SB_BER_LONG_FORM) {
        size_t octet_count = *length - SB_BER_LONG_FORM;
        if (octet_count > 4 || octet_count > input->size) return false;
        for (*length = 0; octet_count--;)
            *length = *length << 8 | *sb_bytes_take_prefix(input, 1).data;
    }
    return *length <= input->size;
}

bool sb_ber_read_value(sb_bytes *input, sb_ber_value *value) {
    size_t length = 0;
    if (!read_tag_and_length(input, &value->tag, &length)) return false;
    if (length != INDEFINITE) {
        value->contents = sb_bytes_take_prefix(input, length);
        return true;
    }
    sb_bytes rest = *input;
    for (size_t depth = 1; depth;) {
        uint8_t tag = 0;
        if (!read_tag_and_length(&rest, &tag, &length)) return false;
        if (length == INDEFINITE)
            depth++;
        else if (tag == 0 && length == 0)
            depth--;
        else
            sb_bytes_take_prefix(&rest, length);
    }
    value->contents = (sb_bytes){input->data, input->size - rest.size - 2};
    *input = rest;
    return true;
}

bool sb_ber_expect_tag(sb_bytes *input, uint8_t tag, sb_bytes *contents) {
    sb_ber_value value;
    if (!sb_ber_read_value(input, &value) || value.tag != tag) return false;
    *contents = value.contents;
    return true;
}

bool sb_ber_read_integer(sb_bytes *input, int64_t *value) {
    sb_bytes octets;
    if (!sb_ber_expect_tag(input, SB_BER_INTEGER, &octets) || !octets.size || octets.size > 8)
        return false;
    uint64_t bits = octets.data[0] & 0x80 ? UINT64_MAX : 0;
    for (size_t i = 0; i < octets.size; i++) bits = bits << 8 | octets.data[i];
    *value = (int64_t)bits;
    return true;
}

bool sb_ber_read_fields(sb_bytes *input, sb_bytes *fields, size_t field_count) {
    memset(fields, 0, field_count * sizeof *fields);
    sb_bytes rest;
    if (!sb_ber_expect_tag(input, SB_BER_SEQUENCE, &rest)) return false;
    for (sb_ber_value field; rest.size;) {
        if (!sb_ber_read_value(&rest, &field) || field.tag < SB_BER_FIELD) return false;
        size_t k = field.tag - (size_t)SB_BER_FIELD;
        if (k < field_count) fields[k] = field.contents;
    }
    return true;
}
