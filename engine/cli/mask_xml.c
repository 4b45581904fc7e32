#include "engine/cli/mask_xml.h"

static void put_tag(const sb_writer *writer, const char *opening, sb_bytes name) {
    sb_buffer *out = writer->out;
    sb_put_padding(out, out->count, 2 * writer->depth);
    sb_put_text(out, opening);
    sb_put_bytes(out, name.data, name.size);
    sb_put_text(out, ">\n");
}

/* `path` is the names of nested elements, outermost first, separated by '/'. */
static void open_elements(sb_writer *writer, const char *path) {
    for (sb_bytes rest = sb_bytes_from_string(path); rest.size; writer->depth++)
        put_tag(writer, "<", sb_bytes_split(&rest, '/'));
}

static void close_elements(sb_writer *writer, const char *path) {
    const size_t length = strcspn(path, "/");
    if (path[length]) close_elements(writer, path + length + 1);
    writer->depth--;
    put_tag(writer, "</", (sb_bytes){(const uint8_t *)path, length});
}

static void write_nested_text(sb_writer *writer, const char *path, const char *name,
                              sb_bytes text) {
    open_elements(writer, path);
    sb_write_bytes(writer, name, text);
    close_elements(writer, path);
}

static void write_object_id(sb_writer *writer, const char *path, const sb_seqid *id) {
    open_elements(writer, path);
    if (id->accession.size)
        sb_write_bytes(writer, "Object-id_str", id->accession);
    else
        sb_write_integer(writer, "Object-id_id", id->number);
    close_elements(writer, path);
}

static void write_id_fields(sb_writer *writer, const sb_seqid *id, sb_seqid_layout layout) {
    switch (layout) {
    case SB_ID_LAYOUT_NUMBER: sb_write_integer(writer, "Giimport-id_id", id->number); break;
    case SB_ID_LAYOUT_GENERAL:
        sb_write_bytes(writer, "Dbtag_db", id->name);
        write_object_id(writer, "Dbtag_tag/Object-id", id);
        break;
    case SB_ID_LAYOUT_PDB:
        write_nested_text(writer, "PDB-seq-id_mol", "PDB-mol-id", id->accession);
        if (id->name.size == 1) sb_write_integer(writer, "PDB-seq-id_chain", id->name.data[0]);
        if (id->name.size) sb_write_bytes(writer, "PDB-seq-id_chain-id", id->name);
        break;
    case SB_ID_LAYOUT_PATENT:
        sb_write_integer(writer, "Patent-seq-id_seqid", id->number);
        open_elements(writer, "Patent-seq-id_cit/Id-pat");
        sb_write_bytes(writer, "Id-pat_country", id->name);
        write_nested_text(writer, "Id-pat_id",
                          id->provisional ? "Id-pat_id_app-number" : "Id-pat_id_number",
                          id->accession);
        close_elements(writer, "Patent-seq-id_cit/Id-pat");
        break;
    default:
        if (id->name.size) sb_write_bytes(writer, "Textseq-id_name", id->name);
        if (id->accession.size) sb_write_bytes(writer, "Textseq-id_accession", id->accession);
        if (id->kind == SB_SEQID_SWISSPROT && (id->provisional || id->name.size || !id->number))
            sb_write_string(writer, "Textseq-id_release",
                            id->provisional ? "unreviewed" : "reviewed");
        if (id->number) sb_write_integer(writer, "Textseq-id_version", id->number);
    }
}

static void write_id(sb_writer *writer, const sb_seqid *id) {
    static const char *const type_names[] = {
        [SB_ID_LAYOUT_LOCAL] = "Object-id",    [SB_ID_LAYOUT_GENERAL] = "Dbtag",
        [SB_ID_LAYOUT_NUMBER] = "Giimport-id", [SB_ID_LAYOUT_PATENT] = "Patent-seq-id",
        [SB_ID_LAYOUT_PDB] = "PDB-seq-id",     [SB_ID_LAYOUT_ACCESSION] = "Textseq-id"};
    const sb_seqid_layout layout = sb_seqid_get_layout(id->kind);
    const bool is_integer = layout == SB_ID_LAYOUT_NUMBER && id->kind != SB_SEQID_GIM;
    char path[64];
    snprintf(path, sizeof path, "Seq-id_%s%s%s", sb_seqid_choice_names[id->kind],
             is_integer ? "" : "/", is_integer ? "" : type_names[layout]);
    open_elements(writer, "Seq-interval_id/Seq-id");
    if (is_integer) {
        sb_write_integer(writer, path, id->number);
    } else if (layout == SB_ID_LAYOUT_LOCAL) {
        write_object_id(writer, path, id);
    } else {
        open_elements(writer, path);
        write_id_fields(writer, id, layout);
        close_elements(writer, path);
    }
    close_elements(writer, "Seq-interval_id/Seq-id");
}

static void put_prologue(sb_buffer *out, const char *type_name, const char *module) {
    sb_put_format(out,
                  "<?xml version=\"1.0\"?>\n"
                  "<!DOCTYPE %s PUBLIC \"-//NCBI//NCBI %s/EN\" \"NCBI_%s.dtd\">\n",
                  type_name, module, module);
}

void sb_mask_xml_write_location(sb_writer *writer, const sb_seqid *id, const sb_ranges *ranges) {
    const char *path =
        ranges->count == 1 ? "Seq-loc/Seq-loc_int" : "Seq-loc/Seq-loc_packed-int/Packed-seqint";
    if (!writer->depth) put_prologue(writer->out, "Seq-loc", "Seqloc");
    open_elements(writer, path);
    SB_AUTO_FREE sb_buffer id_text = {};
    sb_writer id_writer = *writer;
    id_writer.out = &id_text;
    id_writer.depth++;
    write_id(&id_writer, id);
    for (size_t i = 0; i < ranges->count; i++) {
        open_elements(writer, "Seq-interval");
        sb_write_integer(writer, "Seq-interval_from", ranges->data[i].start);
        sb_write_integer(writer, "Seq-interval_to", ranges->data[i].end - 1);
        sb_put_bytes(writer->out, id_text.data, id_text.count);
        close_elements(writer, "Seq-interval");
    }
    close_elements(writer, path);
}

void sb_mask_xml_begin_info(sb_writer *writer, int algorithm_id, sb_mask_program program,
                            const char *parameters) {
    put_prologue(writer->out, "Blast-db-mask-info", "BlastDL");
    open_elements(writer, "Blast-db-mask-info");
    sb_write_integer(writer, "Blast-db-mask-info_algo-id", algorithm_id);
    open_elements(writer, "Blast-db-mask-info_algo-program");
    sb_put_format(writer->out, "    <Blast-filter-program value=\"%s\">%d</Blast-filter-program>\n",
                  sb_mask_program_get_name(program), (int)program);
    close_elements(writer, "Blast-db-mask-info_algo-program");
    sb_write_string(writer, "Blast-db-mask-info_algo-options", parameters);
    open_elements(writer, "Blast-db-mask-info_masks/Blast-mask-list/Blast-mask-list_masks");
    writer->out->count--;
}

void sb_mask_xml_end_info(sb_writer *writer, bool has_locations) {
    writer->depth--;
    sb_put_format(writer->out,
                  "%s</Blast-mask-list_masks>\n      <Blast-mask-list_more value=\"false\"/>\n",
                  has_locations ? "      " : "");
    close_elements(writer, "Blast-db-mask-info/Blast-db-mask-info_masks/Blast-mask-list");
}
