/* Describes the ASN.1 type Seq-id to a writer. */
#include "engine/db/seqid.h"

const char *const sb_seqid_choice_names[SB_SEQID_KIND_COUNT] = {
    "local", "gibbsq",           "gibbmt", "giim", "genbank", "embl", "pir", "swissprot", "patent",
    "other", "general",          "gi",     "ddbj", "prf",     "pdb",  "tpg", "tpe",       "tpd",
    "gpipe", "named-annot-track"};

static void write_optional_string(sb_writer *writer, int tag, const char *name, sb_bytes text) {
    if (text.size) sb_write_bytes(sb_writer_set_tag(writer, tag), name, text);
}

static void write_object_id(sb_writer *writer, const char *name, const sb_seqid *id) {
    sb_writer_open_container(writer, name, SB_CHOICE);
    if (id->accession.size)
        sb_write_bytes(sb_writer_set_tag(writer, 1), "str", id->accession);
    else
        sb_write_integer(sb_writer_set_tag(writer, 0), "id", id->number);
    sb_writer_close_container(writer, SB_CHOICE);
}

static void write_patent(sb_writer *writer, const sb_seqid *id) {
    sb_write_integer(sb_writer_set_tag(writer, 0), "seqid", id->number);
    sb_writer_open_container(sb_writer_set_tag(writer, 1), "cit", SB_SEQUENCE);
    sb_write_bytes(sb_writer_set_tag(writer, 0), "country", id->name);
    sb_writer_open_container(sb_writer_set_tag(writer, 1), "id", SB_CHOICE);
    sb_write_bytes(sb_writer_set_tag(writer, id->provisional),
                   id->provisional ? "app-number" : "number", id->accession);
    sb_writer_close_container(writer, SB_CHOICE);
    sb_writer_close_container(writer, SB_SEQUENCE);
}

static void write_accession(sb_writer *writer, const sb_seqid *id) {
    write_optional_string(writer, 0, "name", id->name);
    write_optional_string(writer, 1, "accession", id->accession);
    if (id->kind == SB_SEQID_SWISSPROT && (id->has_release || id->provisional || id->name.size))
        sb_write_string(sb_writer_set_tag(writer, 2), "release",
                        id->provisional ? "unreviewed" : "reviewed");
    if (id->number) sb_write_integer(sb_writer_set_tag(writer, 3), "version", id->number);
}

static void write_fields(sb_writer *writer, const sb_seqid *id, sb_seqid_layout layout) {
    switch (layout) {
    case SB_ID_LAYOUT_NUMBER:
        sb_write_integer(sb_writer_set_tag(writer, 0), "id", id->number);
        break;
    case SB_ID_LAYOUT_GENERAL:
        sb_write_bytes(sb_writer_set_tag(writer, 0), "db", id->name);
        write_object_id(sb_writer_set_tag(writer, 1), "tag", id);
        break;
    case SB_ID_LAYOUT_PDB:
        sb_write_bytes(sb_writer_set_tag(writer, 0), "mol", id->accession);
        if (id->name.size == 1)
            sb_write_integer(sb_writer_set_tag(writer, 1), "chain", id->name.data[0]);
        write_optional_string(writer, 3, "chain-id", id->name);
        break;
    case SB_ID_LAYOUT_PATENT: write_patent(writer, id); break;
    default: write_accession(writer, id);
    }
}

void sb_seqid_write(sb_writer *writer, const sb_seqid *id) {
    const sb_seqid_layout layout = sb_seqid_get_layout(id->kind);
    const char *name = sb_seqid_choice_names[id->kind];
    sb_writer_set_tag(writer, (int)id->kind);
    if (layout == SB_ID_LAYOUT_LOCAL) {
        write_object_id(writer, name, id);
    } else if (layout == SB_ID_LAYOUT_NUMBER && id->kind != SB_SEQID_GIM) {
        sb_write_integer(writer, name, id->number);
    } else {
        sb_writer_open_container(writer, name, SB_SEQUENCE);
        write_fields(writer, id, layout);
        sb_writer_close_container(writer, SB_SEQUENCE);
    }
}

void sb_seqid_encode(sb_buffer *out, const sb_seqid *id) {
    sb_seqid_write(&(sb_writer){out, .encoding = SB_ENCODING_BER}, id);
}
