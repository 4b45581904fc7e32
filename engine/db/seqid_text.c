#include "engine/db/accession.h"
#include "engine/db/seqid.h"

#include <ctype.h>
#include <inttypes.h>
#include <strings.h>

static const char *const prefixes[SB_SEQID_KIND_COUNT][2] = {
    {"lcl"},      {"bbs"},        {"bbm"}, {"gim"}, {"gb"},  {"emb"}, {"pir"},
    {"sp", "tr"}, {"pat", "pgp"}, {"ref"}, {"gnl"}, {"gi"},  {"dbj"}, {"prf"},
    {"pdb"},      {"tpg"},        {"tpe"}, {"tpd"}, {"gpp"}, {"nat"},
};

constexpr size_t MAX_PREFIX_LENGTH = 3;

static bool read_prefix(sb_bytes token, sb_seqid *id) {
    if (token.size > MAX_PREFIX_LENGTH) return false;
    for (size_t kind = 0; kind < SB_SEQID_KIND_COUNT; kind++)
        for (size_t provisional = 0; provisional < 2; provisional++) {
            const char *prefix = prefixes[kind][provisional];
            if (!prefix || token.size != strlen(prefix) ||
                strncasecmp((const char *)token.data, prefix, token.size) != 0)
                continue;
            *id = (sb_seqid){.kind = (sb_seqid_kind)kind, .provisional = provisional};
            return true;
        }
    return false;
}

/* Returns the positive int32 in `token`, or 0 unless formatting it would reproduce `token` exactly
 * (no leading zeros). */
static int64_t parse_canonical_number(sb_bytes token) {
    int64_t number = sb_bytes_parse_decimal(token);
    return number > 0 && number <= INT32_MAX && token.data[0] != '0' ? number : 0;
}

static bool read_tag(sb_bytes token, sb_seqid *id) {
    id->number = parse_canonical_number(token);
    if (!id->number) id->accession = token;
    return token.size;
}

static void read_accession(sb_bytes token, sb_seqid *id) {
    sb_bytes version = token, accession = sb_bytes_split(&version, '.');
    id->number = accession.size ? parse_canonical_number(version) : 0;
    id->accession = id->number ? accession : token;
}

static bool read_fields(sb_bytes *rest, sb_seqid *id) {
    sb_bytes first = sb_bytes_split(rest, '|');
    switch (sb_seqid_get_layout(id->kind)) {
    case SB_ID_LAYOUT_LOCAL: return read_tag(first, id);
    case SB_ID_LAYOUT_NUMBER: return (id->number = sb_bytes_parse_decimal(first)) >= 0;
    case SB_ID_LAYOUT_GENERAL:
        id->name = first;
        return first.size && read_tag(sb_bytes_split(rest, '|'), id);
    case SB_ID_LAYOUT_PATENT:
        id->name = first;
        id->accession = sb_bytes_split(rest, '|');
        return (id->number = parse_canonical_number(sb_bytes_split(rest, '|'))) > 0;
    case SB_ID_LAYOUT_PDB:
        id->accession = first;
        id->name = sb_bytes_split(rest, '|');
        return first.size;
    default: break;
    }
    read_accession(first, id);
    /* The locus may be omitted if another id follows. */
    sb_bytes after_locus = *rest, locus = sb_bytes_split(&after_locus, '|');
    sb_seqid next_id;
    if (!after_locus.size || !read_prefix(locus, &next_id)) {
        id->name = locus;
        *rest = after_locus;
    }
    return first.size || id->name.size;
}

/* Parses a PDB id with an optional chain: 1ABC, 1ABC_A, 1ABC-A, 1ABC|A, or RCSB's 1ABC_1|Chain. */
static bool read_unprefixed_pdb(sb_bytes token, sb_seqid *id) {
    if (token.size < 4 || !isdigit(token.data[0]) || sb_bytes_parse_decimal(token) >= 0)
        return false;
    for (size_t i = 0; i < 4; i++)
        if (!isalnum(token.data[i])) return false;
    if (token.size > 4 && token.data[4] != '|' && (token.size == 5 || !strchr("_-", token.data[4])))
        return false;
    *id = (sb_seqid){.kind = SB_SEQID_PDB, .accession = sb_bytes_take_prefix(&token, 4)};
    sb_bytes_take_prefix(&token, token.size > 0);
    id->name = token;
    return true;
}

/* Parses abc|def as gnl|abc|def if abc has 2 or 3 characters and is not a known id prefix. */
static bool read_implicit_general(sb_bytes token, sb_seqid *id) {
    sb_bytes database = sb_bytes_split(&token, '|');
    if (database.size < 2 || database.size > 3 || !token.size ||
        memchr(token.data, '|', token.size) || read_prefix(database, id))
        return false;
    *id = (sb_seqid){.kind = SB_SEQID_GENERAL, .name = database};
    return read_tag(token, id);
}

static void read_unprefixed_id(sb_bytes token, bool protein, sb_seqid *id) {
    if (read_implicit_general(token, id) || read_unprefixed_pdb(token, id)) return;
    *id = (sb_seqid){};
    read_accession(token, id);
    id->kind = sb_classify_accession(id->accession, protein);
    if (id->kind != SB_SEQID_LOCAL) return;
    *id = (sb_seqid){.kind = SB_SEQID_LOCAL};
    read_tag(token, id);
}

size_t sb_seqid_parse(sb_bytes token, bool protein, sb_seqid ids[SB_MAX_SEQIDS]) {
    sb_bytes rest = token;
    for (size_t id_count = 0; id_count < SB_MAX_SEQIDS; id_count++) {
        if (!read_prefix(sb_bytes_split(&rest, '|'), &ids[id_count]) ||
            !read_fields(&rest, &ids[id_count]))
            break;
        if (!rest.size) return id_count + 1;
    }
    read_unprefixed_id(token, protein, ids);
    return 1;
}

static void put_field(sb_buffer *out, const char *separator, sb_bytes text) {
    sb_put_text(out, separator);
    sb_put_bytes(out, text.data, text.size);
}

static void put_number_field(sb_buffer *out, const char *separator, int64_t number) {
    sb_put_format(out, "%s%" PRId64, separator, number);
}

void sb_seqid_put_tag(sb_buffer *out, const sb_seqid *id) {
    if (id->accession.size)
        put_field(out, "", id->accession);
    else
        put_number_field(out, "", id->number);
}

void sb_seqid_put_fasta(sb_buffer *out, const sb_seqid *id) {
    sb_put_text(out, prefixes[id->kind][id->provisional]);
    sb_seqid_layout layout = sb_seqid_get_layout(id->kind);
    if (layout == SB_ID_LAYOUT_GENERAL || layout == SB_ID_LAYOUT_PATENT)
        put_field(out, "|", id->name);
    switch (layout) {
    case SB_ID_LAYOUT_PATENT:
        put_field(out, "|", id->accession);
        put_number_field(out, "|", id->number);
        break;
    case SB_ID_LAYOUT_PDB:
        put_field(out, "|", id->accession);
        put_field(out, id->name.size ? "|" : "| ", id->name);
        break;
    case SB_ID_LAYOUT_ACCESSION:
        put_field(out, "|", id->accession);
        if (id->number) put_number_field(out, ".", id->number);
        put_field(out, "|", id->name);
        break;
    default: sb_put_char(out, '|'); sb_seqid_put_tag(out, id);
    }
}

static void put_upper_case(sb_buffer *out, sb_bytes text) {
    for (size_t i = 0; i < text.size; i++) sb_put_char(out, (char)toupper(text.data[i]));
}

void sb_seqid_put_accession(sb_buffer *out, const sb_seqid *id, bool with_version) {
    switch (sb_seqid_get_layout(id->kind)) {
    case SB_ID_LAYOUT_PATENT:
        put_field(out, "", id->name);
        put_field(out, "", id->accession);
        put_number_field(out, "_", id->number);
        break;
    case SB_ID_LAYOUT_PDB:
        put_field(out, "", id->accession);
        if (id->name.size) put_field(out, "_", id->name);
        break;
    case SB_ID_LAYOUT_ACCESSION:
        put_upper_case(out, id->accession);
        if (!id->accession.size) put_field(out, "", id->name);
        if (with_version && id->number) put_number_field(out, ".", id->number);
        break;
    case SB_ID_LAYOUT_GENERAL:
        put_field(out, "", id->name);
        sb_put_char(out, ':');
        sb_seqid_put_tag(out, id);
        break;
    default: sb_seqid_put_tag(out, id);
    }
}
