/* Reads the ASN.1 type Seq-id in text notation. */
#include "engine/db/seqid.h"

/* The fields of an sb_seqid, with owned strings. */
typedef struct {
    sb_buffer accession, name;
    int64_t number;
    bool provisional;
} seqid_fields;

static void replace_string(sb_asn_reader *reader, sb_buffer *text) {
    text->count = 0;
    sb_asn_read_string(reader, text);
}

/* Reads an Object-id, the CHOICE in a patent citation, or a bare integer. */
static void read_scalar_id(sb_asn_reader *reader, seqid_fields *fields) {
    const bool is_application = sb_asn_accept_token(reader, "app-number");
    fields->provisional |= is_application;
    if (is_application || sb_asn_accept_token(reader, "number") ||
        sb_asn_accept_token(reader, "str")) {
        replace_string(reader, &fields->accession);
    } else {
        sb_asn_accept_token(reader, "id");
        fields->number = sb_asn_read_integer(reader, 0, INT64_MAX);
    }
}

/* Field names are unambiguous across the alternatives of Seq-id, so one reader serves them all. */
static void read_seqid_fields(sb_asn_reader *reader, bool is_nested, seqid_fields *fields) {
    for (size_t i = 0; sb_asn_next_item(reader, i); i++) {
        const sb_bytes name = sb_asn_read_identifier(reader);
        if (sb_asn_is_one_of(name, "accession mol")) {
            replace_string(reader, &fields->accession);
        } else if (sb_asn_is_one_of(name, "name db country chain-id")) {
            replace_string(reader, &fields->name);
        } else if (sb_asn_is_one_of(name, "id tag seqid version")) {
            read_scalar_id(reader, fields);
        } else if (sb_bytes_equal_string(name, "chain")) {
            const int64_t chain = sb_asn_read_integer(reader, 0, UINT8_MAX);
            if (chain > ' ') sb_put_char(&fields->name, (char)chain);
        } else if (sb_bytes_equal_string(name, "cit") && !is_nested) {
            read_seqid_fields(reader, true, fields);
        } else if (sb_bytes_equal_string(name, "release") &&
                   sb_asn_accept_token(reader, "\"unreviewed\"")) {
            fields->provisional = true;
        } else {
            sb_asn_skip_item(reader);
        }
    }
}

void sb_seqid_read(sb_asn_reader *reader, sb_buffer *encoded) {
    const sb_bytes choice = sb_asn_read_identifier(reader);
    sb_seqid_kind kind = 0;
    while (kind < SB_SEQID_KIND_COUNT &&
           !sb_bytes_equal_string(choice, sb_seqid_choice_names[kind]))
        kind++;
    if (kind == SB_SEQID_KIND_COUNT) {
        sb_asn_skip_item(reader);
        return;
    }
    seqid_fields fields = {};
    if (sb_asn_is_one_of(choice, "local gibbsq gibbmt gi"))
        read_scalar_id(reader, &fields);
    else
        read_seqid_fields(reader, false, &fields);
    sb_seqid_encode(encoded, &(sb_seqid){.kind = kind,
                                         .accession = sb_bytes_from_buffer(&fields.accession),
                                         .name = sb_bytes_from_buffer(&fields.name),
                                         .number = fields.number,
                                         .provisional = fields.provisional});
    free(fields.accession.data);
    free(fields.name.data);
}
