#include "engine/cli/mask_report.h"

#include "engine/cli/fasta_defline.h"
#include "engine/cli/mask_xml.h"
#include "engine/db/write/mask_data.h"
#include "engine/format/titles.h"
#include "engine/serial/numbers.h"

constexpr int LINE_LENGTH = 60;

static bool is_mask_info(sb_mask_format format) {
    return format >= SB_MASK_FORMAT_INFO_BER && format <= SB_MASK_FORMAT_INFO_XML;
}

static sb_encoding get_encoding(sb_mask_format format) {
    switch (format) {
    case SB_MASK_FORMAT_INFO_BER:
    case SB_MASK_FORMAT_LOCATION_BER: return SB_ENCODING_BER;
    case SB_MASK_FORMAT_INFO_XML:
    case SB_MASK_FORMAT_LOCATION_XML: return SB_ENCODING_XML;
    default: return SB_ENCODING_ASN_TEXT;
    }
}

static void begin_document(sb_writer *writer, const char *type_name) {
    if (writer->encoding != SB_ENCODING_ASN_TEXT) return;
    sb_put_format(writer->out, "%s ::= ", type_name);
    writer->is_after_choice = true;
}

static void end_document(const sb_writer *writer) {
    if (writer->encoding == SB_ENCODING_ASN_TEXT) sb_put_char(writer->out, '\n');
}

static void begin_mask_info(sb_writer *writer, int algorithm_id, sb_mask_program program,
                            const char *parameters) {
    begin_document(writer, "Blast-db-mask-info");
    sb_writer_open_container(writer, nullptr, SB_SEQUENCE);
    sb_write_integer(sb_writer_set_tag(writer, 0), "algo-id", algorithm_id);
    if (writer->encoding == SB_ENCODING_BER)
        sb_write_integer(sb_writer_set_tag(writer, 1), nullptr, program);
    else
        sb_write_verbatim(writer, "algo-program", sb_mask_program_get_name(program));
    sb_write_string(sb_writer_set_tag(writer, 2), "algo-options", parameters);
    sb_writer_open_container(sb_writer_set_tag(writer, 3), "masks", SB_SEQUENCE);
    sb_writer_open_container(sb_writer_set_tag(writer, 0), "masks", SB_SEQUENCE_OF);
}

void sb_mask_report_begin(sb_mask_report *report, const sb_masker_options *options, bool protein,
                          sb_buffer *out) {
    *report = (sb_mask_report){
        options, protein,
        .writer = {.out = out, .encoding = get_encoding(options->outfmt), .prefix = ""}};
    if (!is_mask_info(options->outfmt)) return;
    SB_AUTO_FREE sb_buffer parameters = {};
    if (protein)
        sb_put_format(&parameters, "window=%d; locut=%g; hicut=%g", options->seg.window,
                      options->seg.low_cutoff, options->seg.high_cutoff);
    else
        sb_put_format(&parameters, "window=%d; level=%d; linker=%d", options->dust.window,
                      options->dust.level, options->dust.linker);
    (report->writer.encoding == SB_ENCODING_XML ? sb_mask_xml_begin_info : begin_mask_info)(
        &report->writer, protein ? 1 : 2, protein ? SB_MASK_PROGRAM_SEG : SB_MASK_PROGRAM_DUST,
        sb_buffer_get_string(&parameters));
}

void sb_mask_report_end(sb_mask_report *report) {
    sb_writer *writer = &report->writer;
    if (!is_mask_info(report->options->outfmt)) return;
    if (writer->encoding == SB_ENCODING_XML) {
        sb_mask_xml_end_info(writer, report->has_locations);
        return;
    }
    sb_writer_close_container(writer, SB_SEQUENCE_OF);
    sb_write_boolean(sb_writer_set_tag(writer, 1), "more", false);
    sb_writer_close_container(writer, SB_SEQUENCE);
    sb_writer_close_container(writer, SB_SEQUENCE);
    end_document(writer);
}

void sb_mask_report_release(sb_mask_report *report) { free(report->label.data); }

/* Returns the gi if there is one, else the ID that reports show, else a generated ID. */
static sb_seqid get_location_id(const sb_mask_report *report, const sb_defline *defline) {
    int64_t gi = 0;
    const sb_seqid id = sb_defline_get_best_id(defline, &gi);
    if (defline->parsed) return gi ? (sb_seqid){SB_SEQID_GI, .number = gi} : id;
    if (!strcmp(report->options->infmt, "fasta"))
        return (sb_seqid){SB_SEQID_LOCAL, .number = defline->ordinal};
    return (sb_seqid){SB_SEQID_GENERAL, .name = sb_bytes_from_string("BL_ORD_ID"),
                      .number = defline->ordinal};
}

static void write_interval(sb_writer *writer, const char *name, const sb_seqid *id,
                           sb_range32 range) {
    sb_writer_open_container(writer, name, SB_SEQUENCE);
    sb_write_integer(sb_writer_set_tag(writer, 0), "from", range.start);
    sb_write_integer(sb_writer_set_tag(writer, 1), "to", range.end - 1);
    sb_writer_open_container(sb_writer_set_tag(writer, 3), "id", SB_CHOICE);
    sb_seqid_write(writer, id);
    sb_writer_close_container(writer, SB_CHOICE);
    sb_writer_close_container(writer, SB_SEQUENCE);
}

static void write_location(sb_writer *writer, const sb_seqid *id, const sb_ranges *ranges) {
    sb_writer_open_container(writer, nullptr, SB_CHOICE);
    if (ranges->count == 1) {
        write_interval(sb_writer_set_tag(writer, SB_LOCATION_INTERVAL), "int", id, ranges->data[0]);
    } else {
        sb_writer_open_container(sb_writer_set_tag(writer, SB_LOCATION_PACKED), "packed-int",
                                 SB_SEQUENCE_OF);
        for (size_t i = 0; i < ranges->count; i++)
            write_interval(writer, nullptr, id, ranges->data[i]);
        sb_writer_close_container(writer, SB_SEQUENCE_OF);
    }
    sb_writer_close_container(writer, SB_CHOICE);
}

static void add_location(sb_mask_report *report, const sb_defline *defline,
                         const sb_ranges *ranges) {
    sb_writer *writer = &report->writer;
    const sb_seqid id = get_location_id(report, defline);
    const bool is_document = !is_mask_info(report->options->outfmt);
    if (writer->encoding == SB_ENCODING_XML) {
        if (!is_document && !report->has_locations) sb_put_char(writer->out, '\n');
        sb_mask_xml_write_location(writer, &id, ranges);
    } else {
        if (is_document) begin_document(writer, "Seq-loc");
        write_location(writer, &id, ranges);
        if (is_document) end_document(writer);
    }
    report->has_locations = true;
}

static sb_bytes build_label(sb_mask_report *report, const sb_defline *defline) {
    sb_buffer *label = &report->label;
    label->count = 0;
    sb_put_char(label, '>');
    if (report->options->parse_seqids) {
        sb_put_long_id(label, defline, true);
        sb_put_char(label, ' ');
    }
    const size_t title_start = label->count;
    sb_put_normalized_title(label, defline, report->protein);
    sb_decode_xml_entities(label, title_start);
    return sb_bytes_from_buffer(label);
}

static void put_fasta_lines(const sb_mask_report *report, sb_bytes letters,
                            const sb_ranges *ranges) {
    const char *alphabet = report->protein ? SB_RESIDUE_LETTERS : SB_BASE_LETTERS;
    const size_t line_count = (letters.size + LINE_LENGTH - 1) / LINE_LENGTH;
    char *text = sb_buffer_extend(report->writer.out, letters.size + line_count);
    for (char *cursor = text; letters.size; *cursor++ = '\n') {
        const sb_bytes line = sb_bytes_take_prefix(&letters, SB_MIN(letters.size, LINE_LENGTH));
        for (size_t i = 0; i < line.size; i++) *cursor++ = alphabet[line.data[i]];
    }
    for (size_t i = 0; i < ranges->count; i++)
        for (size_t k = (size_t)ranges->data[i].start; k < (size_t)ranges->data[i].end; k++) {
            char *letter = &text[k + k / LINE_LENGTH];
            *letter = (char)(report->options->hard_masking ? 'N' : *letter | 0x20);
        }
}

static void put_range(sb_buffer *out, sb_range32 range, const char *separator) {
    sb_put_integer(out, range.start);
    sb_put_text(out, separator);
    sb_put_integer(out, range.end - 1);
    sb_put_char(out, '\n');
}

void sb_mask_report_add_sequence(sb_mask_report *report, const sb_defline *defline,
                                 sb_bytes letters, const sb_ranges *ranges) {
    const sb_mask_format format = report->options->outfmt;
    if (format >= SB_MASK_FORMAT_INFO_BER && format <= SB_MASK_FORMAT_LOCATION_XML) {
        if (ranges->count) add_location(report, defline, ranges);
        return;
    }
    sb_buffer *out = report->writer.out;
    const sb_bytes label = build_label(report, defline);
    if (format == SB_MASK_FORMAT_TABLE) {
        for (size_t i = 0; i < ranges->count; i++) {
            sb_put_bytes(out, label.data, label.size);
            sb_put_char(out, '\t');
            put_range(out, ranges->data[i], "\t");
        }
        return;
    }
    sb_put_bytes(out, label.data, label.size);
    sb_put_char(out, '\n');
    if (format == SB_MASK_FORMAT_FASTA)
        put_fasta_lines(report, letters, ranges);
    else
        for (size_t i = 0; i < ranges->count; i++) put_range(out, ranges->data[i], " - ");
}
