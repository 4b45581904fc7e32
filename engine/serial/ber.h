/* Reads the subset of the ASN.1 Basic Encoding Rules (BER) that database headers use. */
#pragma once

#include "engine/base/bytes.h"

/* Field k of a SEQUENCE, or alternative k of a CHOICE, has the tag SB_BER_FIELD + k. */
constexpr int SB_BER_BOOLEAN = 0x01;
constexpr int SB_BER_INTEGER = 0x02;
constexpr int SB_BER_REAL = 0x09;
constexpr int SB_BER_ENUMERATED = 0x0A;
constexpr int SB_BER_STRING = 0x1A;
constexpr int SB_BER_SEQUENCE = 0x30;
constexpr int SB_BER_SET = 0x31;
constexpr int SB_BER_FIELD = 0xA0;

/* A length octet with this bit counts the octets that follow; alone it is an indefinite length. */
constexpr int SB_BER_LONG_FORM = 0x80;

typedef struct {
    uint8_t tag;
    sb_bytes contents;
} sb_ber_value;

/* Each read function consumes the next value of the untrusted `input`, and returns false if it is
 * corrupt, missing or of an unexpected type. */
bool sb_ber_read_value(sb_bytes *input, sb_ber_value *value);
bool sb_ber_expect_tag(sb_bytes *input, uint8_t tag, sb_bytes *contents);
bool sb_ber_read_integer(sb_bytes *input, int64_t *value);

/* Sets fields[k] to the contents of field k of the next SEQUENCE, or to empty if it is absent.
 * Fields with k >= field_count are skipped. */
bool sb_ber_read_fields(sb_bytes *input, sb_bytes *fields, size_t field_count);
