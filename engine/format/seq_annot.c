/* Writes -outfmt 8, 9 and 12: one Seq-annot per query with hits, as ASN.1 text, BER or JSON. */
#include "engine/format/seq_align.h"

/* Opens an annotation of `type` with one field, whose value the caller writes. */
static void open_user_object(sb_writer *writer, const char *type, const char *label) {
    sb_writer_open_container(writer, nullptr, SB_CHOICE);
    sb_writer_open_container(sb_writer_set_tag(writer, 4), "user", SB_SEQUENCE);
    sb_write_object_id(sb_writer_set_tag(writer, 1), "type", type);
    sb_writer_open_container(sb_writer_set_tag(writer, 2), "data", SB_SEQUENCE_OF);
    sb_writer_open_container(writer, nullptr, SB_SEQUENCE);
    sb_write_object_id(sb_writer_set_tag(writer, 0), "label", label);
    sb_writer_open_container(sb_writer_set_tag(writer, 2), "data", SB_CHOICE);
}

static void close_user_object(sb_writer *writer) {
    const sb_container_kind kinds[] = {SB_CHOICE, SB_SEQUENCE, SB_SEQUENCE_OF, SB_SEQUENCE,
                                       SB_CHOICE};
    for (size_t i = 0; i < countof(kinds); i++) sb_writer_close_container(writer, kinds[i]);
}

static void write_flag(sb_writer *writer, const char *type, const char *label, bool value) {
    open_user_object(writer, type, label);
    sb_write_boolean(sb_writer_set_tag(writer, 3), "bool", value);
    close_user_object(writer);
}

/* Returns the value of `program` in NCBI's enumeration. */
static int get_program_number(const sb_program *program) {
    return 1 + sb_find_token_index("blastn blastp blastx tblastn tblastx rpsblast rpstblastn - - "
                                   "psiblast - - - deltablast",
                                   program->name);
}

static void write_description(sb_writer *writer, const sb_report *report) {
    const sb_program *program = report->search->scoring.program;
    const bool has_database = report->search->database.db;
    sb_writer_open_container(sb_writer_set_tag(writer, 3), "desc", SB_SET_OF);
    write_flag(writer, "Hist Seqalign", "Hist Seqalign", true);
    open_user_object(writer, "Blast Type", program->name);
    sb_write_integer(sb_writer_set_tag(writer, 1), "int", get_program_number(program));
    close_user_object(writer);
    write_flag(writer, "Blast Database Title", has_database ? report->database.title : "n/a",
               has_database && program->subject != SB_SEQUENCE_PROTEIN);
    sb_writer_close_container(writer, SB_SET_OF);
}

static sb_status put_query(sb_query_report *query_report, sb_buffer *out, sb_error *err) {
    if (!query_report->hits->count) return SB_OK;
    const sb_format_kind kind = query_report->search->formatting.format.kind;
    const bool is_json = kind == SB_FORMAT_SEQ_ALIGN_JSON,
               is_text = kind == SB_FORMAT_SEQ_ALIGN_TEXT;
    sb_writer writer = {out,
                        is_json   ? SB_ENCODING_JSON
                        : is_text ? SB_ENCODING_ASN_TEXT
                                  : SB_ENCODING_BER,
                        .replaces_hyphens = true, .is_after_choice = true};
    if (is_text) sb_put_text(out, "Seq-annot ::= ");
    if (is_json) sb_writer_open_container(&writer, nullptr, SB_SEQUENCE);
    sb_writer_open_container(&writer, is_json ? "Seq-annot" : nullptr, SB_SEQUENCE);
    write_description(&writer, query_report->report);
    sb_writer_open_container(sb_writer_set_tag(&writer, 4), "data", SB_CHOICE);
    sb_writer_open_container(sb_writer_set_tag(&writer, 1), "align", SB_SET_OF);
    for (size_t i = 0; i < query_report->hits->count; i++) {
        SB_TRY(
            sb_query_report_set_hit(query_report, sb_hit_list_get_hit(query_report->hits, i), err));
        sb_write_seq_aligns(&writer, query_report);
    }
    sb_writer_close_container(&writer, SB_SET_OF);
    sb_writer_close_container(&writer, SB_CHOICE);
    sb_writer_close_container(&writer, SB_SEQUENCE);
    if (is_json) sb_writer_close_container(&writer, SB_SEQUENCE);
    if (is_json || is_text) sb_put_char(out, '\n');
    return SB_OK;
}

const sb_formatter sb_seq_annot_formatter = {.put_query = put_query};
