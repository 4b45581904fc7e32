#include "engine/format/format.h"

#include "engine/base/bytes.h"

const sb_formatter *sb_get_formatter(sb_format_kind kind) {
    switch (kind) {
    case SB_FORMAT_PAIRWISE:
    case SB_FORMAT_ANCHORED_IDENTITIES:
    case SB_FORMAT_ANCHORED:
    case SB_FORMAT_FLAT_IDENTITIES:
    case SB_FORMAT_FLAT: return &sb_pairwise_formatter;
    case SB_FORMAT_XML: return &sb_xml_formatter;
    case SB_FORMAT_SEQ_ALIGN_TEXT:
    case SB_FORMAT_SEQ_ALIGN_BINARY:
    case SB_FORMAT_SEQ_ALIGN_JSON: return &sb_seq_annot_formatter;
    case SB_FORMAT_ARCHIVE: return &sb_archive_formatter;
    case SB_FORMAT_JSON_FILES:
    case SB_FORMAT_XML2_FILES:
    case SB_FORMAT_JSON:
    case SB_FORMAT_XML2: return &sb_blast_output2_formatter;
    case SB_FORMAT_SAM: return &sb_sam_formatter;
    case SB_FORMAT_ORGANISMS: return &sb_organism_formatter;
    case SB_FORMAT_TABULAR:
    case SB_FORMAT_COMMENTED_TABULAR:
    case SB_FORMAT_CSV:
    case SB_FORMAT_CSV_WITH_HEADER: return &sb_tabular_formatter;
    default: return nullptr;
    }
}

bool sb_format_is_tabular(const sb_format *format) {
    return sb_get_formatter(format->kind) == &sb_tabular_formatter;
}

static void add_column(sb_format *format, size_t column) {
    if (!memchr(format->columns, (int)column, format->column_count))
        format->columns[format->column_count++] = (uint8_t)column;
}

static void add_standard_columns(sb_format *format) {
    for (size_t i = 0; i < SB_STANDARD_COLUMN_COUNT; i++) add_column(format, i);
}

static void remove_column(sb_format *format, size_t column) {
    uint8_t kept_count = 0;
    for (size_t i = 0; i < format->column_count; i++)
        if (format->columns[i] != column) format->columns[kept_count++] = format->columns[i];
    format->column_count = kept_count;
}

/* As in BLAST+, duplicate and unknown column names are ignored, and "-name" removes a column. */
static void parse_column(sb_format *format, sb_bytes token) {
    if (sb_bytes_equal_string(token, "std")) add_standard_columns(format);
    sb_bytes excluded_name = {token.data + 1, token.size - 1};
    for (size_t i = 0; i < sb_column_count; i++) {
        if (sb_bytes_equal_string(token, sb_columns[i].name)) add_column(format, i);
        if (token.data[0] == '-' && sb_bytes_equal_string(excluded_name, sb_columns[i].name))
            remove_column(format, i);
    }
}

static sb_status parse_tabular_format(const char *text, sb_format *format, sb_error *err) {
    static const char key[] = "delim=";
    const size_t key_length = sizeof key - 1;
    format->delimiter[0] = sb_format_is_csv(format) ? ',' : '\t';
    sb_bytes token;
    for (bool is_first = true; sb_read_token(&text, &token); is_first = false) {
        if (is_first && token.size > key_length &&
            !strncmp((const char *)token.data, key, key_length)) {
            size_t length = token.size - key_length;
            if (length >= sizeof format->delimiter)
                return sb_fail(err, SB_EINPUT, "-outfmt: delim= must be at most %zu bytes",
                               sizeof format->delimiter - 1);
            memcpy(format->delimiter, token.data + key_length, length);
        }
        parse_column(format, token);
    }
    if (!format->column_count) add_standard_columns(format);
    return SB_OK;
}

static sb_status parse_sam_format(const char *text, const sb_program *program, sb_format *format,
                                  sb_error *err) {
    if (program->query != SB_SEQUENCE_NUCLEOTIDE)
        return sb_fail(err, SB_EINPUT, "-outfmt 17 (SAM) is for blastn only");
    format->subject_is_reference = sb_find_token_index(text, "SR") >= 0;
    format->with_sequences = sb_find_token_index(text, "SQ") >= 0;
    return SB_OK;
}

sb_status sb_format_parse(const char *text, const sb_program *program, sb_format *format,
                          sb_error *err) {
    char *rest;
    long number = strtol(text, &rest, 10);
    if (rest == text || (*rest && *rest != ' ' && *rest != '\t'))
        return sb_fail(err, SB_EINPUT, "-outfmt '%s' does not start with a format number", text);
    if (number < 0 || number > SB_FORMAT_CSV_WITH_HEADER ||
        !sb_get_formatter((sb_format_kind)number))
        return sb_fail(err, SB_EINPUT, "-outfmt %ld is not supported: use 0 to 18, or 20", number);
    *format = (sb_format){.kind = (sb_format_kind)number};
    if (format->kind == SB_FORMAT_SAM) return parse_sam_format(rest, program, format, err);
    return sb_format_is_tabular(format) ? parse_tabular_format(rest, format, err) : SB_OK;
}

bool sb_format_has_column(const sb_format *format, sb_column_kind kind) {
    for (size_t i = 0; i < format->column_count; i++)
        if (sb_columns[format->columns[i]].kind == kind) return true;
    return false;
}

bool sb_format_needs_subject_letters(const sb_format *format) {
    const sb_formatter *formatter = sb_get_formatter(format->kind);
    if (sb_format_is_tabular(format)) return sb_format_has_column(format, SB_COLUMN_SEQUENCE);
    return formatter != &sb_seq_annot_formatter && formatter != &sb_archive_formatter &&
           formatter != &sb_organism_formatter;
}
