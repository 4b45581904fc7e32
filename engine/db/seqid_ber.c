#include "engine/db/seqid.h"
#include "engine/serial/ber.h"

sb_seqid_layout sb_seqid_get_layout(sb_seqid_kind kind) {
    switch (kind) {
    case SB_SEQID_LOCAL: return SB_ID_LAYOUT_LOCAL;
    case SB_SEQID_GENERAL: return SB_ID_LAYOUT_GENERAL;
    case SB_SEQID_PATENT: return SB_ID_LAYOUT_PATENT;
    case SB_SEQID_PDB: return SB_ID_LAYOUT_PDB;
    case SB_SEQID_BBS:
    case SB_SEQID_BBM:
    case SB_SEQID_GIM:
    case SB_SEQID_GI: return SB_ID_LAYOUT_NUMBER;
    default: return SB_ID_LAYOUT_ACCESSION;
    }
}

/* read_string and read_integer succeed without writing the output if `field` is absent. */
static bool read_string(sb_bytes field, sb_bytes *text) {
    return !field.size || sb_ber_expect_tag(&field, SB_BER_STRING, text);
}

static bool read_integer(sb_bytes field, int64_t *value) {
    return !field.size || sb_ber_read_integer(&field, value);
}

/* Object-id alternatives: 0 integer, 1 string. */
static bool decode_tag(sb_bytes input, sb_seqid *id) {
    sb_ber_value choice;
    if (!sb_ber_read_value(&input, &choice)) return false;
    return choice.tag == SB_BER_FIELD ? read_integer(choice.contents, &id->number)
                                      : read_string(choice.contents, &id->accession);
}

/* Patent-seq-id fields: 0 sequence number, 1 citation {0 country, 1 choice of (0 patent number, 1
 * application number)}. */
static bool decode_patent(const sb_bytes *fields, sb_seqid *id) {
    sb_bytes citation = fields[1], citation_fields[2];
    sb_ber_value choice;
    if (!read_integer(fields[0], &id->number) ||
        !sb_ber_read_fields(&citation, citation_fields, 2) ||
        !read_string(citation_fields[0], &id->name) ||
        !sb_ber_read_value(&citation_fields[1], &choice))
        return false;
    id->provisional = choice.tag != SB_BER_FIELD;
    return read_string(choice.contents, &id->accession);
}

/* PDB-seq-id fields: 0 molecule, 1 chain as a character code, 3 chain as a string. */
static bool decode_pdb(const sb_bytes *fields, sb_seqid *id) {
    sb_bytes field = fields[1], code = {};
    if (field.size && !sb_ber_expect_tag(&field, SB_BER_INTEGER, &code)) return false;
    if (code.size == 1 && code.data[0] > ' ') id->name = code;
    return read_string(fields[0], &id->accession) && read_string(fields[3], &id->name);
}

/* Textseq-id fields: 0 locus name, 1 accession, 2 release, 3 version. */
static bool decode_accession(const sb_bytes *fields, sb_seqid *id) {
    sb_bytes release = {};
    bool is_valid = read_string(fields[0], &id->name) && read_string(fields[1], &id->accession) &&
                    read_string(fields[2], &release) && read_integer(fields[3], &id->number);
    id->provisional =
        id->kind == SB_SEQID_SWISSPROT && sb_bytes_equal_string(release, "unreviewed");
    return is_valid;
}

bool sb_seqid_decode(sb_bytes *input, sb_seqid *id) {
    sb_ber_value choice;
    if (!sb_ber_read_value(input, &choice) || choice.tag < SB_BER_FIELD ||
        choice.tag >= SB_BER_FIELD + SB_SEQID_KIND_COUNT)
        return false;
    *id = (sb_seqid){.kind = (sb_seqid_kind)(choice.tag - SB_BER_FIELD)};
    sb_seqid_layout layout = sb_seqid_get_layout(id->kind);
    if (layout == SB_ID_LAYOUT_LOCAL) return decode_tag(choice.contents, id);
    if (layout == SB_ID_LAYOUT_NUMBER && id->kind != SB_SEQID_GIM)
        return sb_ber_read_integer(&choice.contents, &id->number);
    sb_bytes fields[4];
    if (!sb_ber_read_fields(&choice.contents, fields, countof(fields))) return false;
    switch (layout) {
    case SB_ID_LAYOUT_GENERAL:
        return read_string(fields[0], &id->name) && decode_tag(fields[1], id);
    case SB_ID_LAYOUT_NUMBER: return read_integer(fields[0], &id->number);
    case SB_ID_LAYOUT_PATENT: return decode_patent(fields, id);
    case SB_ID_LAYOUT_PDB: return decode_pdb(fields, id);
    default: return decode_accession(fields, id);
    }
}
