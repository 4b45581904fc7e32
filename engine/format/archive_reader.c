#include "engine/format/archive_parser.h"

#include "engine/format/request.h"
#include "engine/format/seq_align.h"

#include <inttypes.h>

static bool is_program(sb_archive *archive, const char *names) {
    return sb_find_token_index(names, sb_buffer_get_string(&archive->program)) >= 0;
}

/* A request names it tblastn, although its sides are those of blastx. */
static bool is_rpstblastn(sb_archive *archive) {
    return !strcmp(sb_request_get_command_name(sb_buffer_get_string(&archive->program),
                                               sb_bytes_from_buffer(&archive->service)),
                   "rpstblastn");
}

bool sb_archive_is_protein(sb_archive *archive, bool is_subject) {
    if (is_rpstblastn(archive)) return is_subject;
    return is_program(archive, is_subject ? "blastp blastx" : "blastp tblastn");
}

bool sb_archive_is_translated(sb_archive *archive, bool is_subject) {
    if (is_rpstblastn(archive)) return !is_subject;
    return is_program(archive, is_subject ? "tblastx tblastn" : "tblastx blastx");
}

static void put_integer_value(sb_asn_reader *reader, sb_buffer *value) {
    sb_put_format(value, "%" PRId64, sb_asn_read_integer(reader, INT64_MIN, INT64_MAX));
}

static void read_value(sb_archive_parser *parser, bool is_strategy, sb_buffer *value) {
    sb_asn_reader *reader = &parser->reader;
    sb_bytes type = sb_asn_read_identifier(reader);
    if (sb_bytes_equal_string(type, "cutoff")) type = sb_asn_read_identifier(reader);
    if (sb_asn_is_one_of(type, "integer big-integer raw-score")) {
        put_integer_value(reader, value);
    } else if (sb_asn_is_one_of(type, "real e-value")) {
        sb_put_format(value, "%.*g", SB_ASN_REAL_DIGITS, sb_asn_read_real(reader));
    } else if (sb_bytes_equal_string(type, "boolean")) {
        sb_put_text(value, sb_bytes_equal_string(sb_asn_read_identifier(reader), "TRUE") ? "true"
                                                                                         : "false");
    } else if (sb_bytes_equal_string(type, "string")) {
        sb_asn_read_string(reader, value);
    } else if (sb_bytes_equal_string(type, "strand-type")) {
        const sb_bytes strand = sb_asn_read_identifier(reader);
        sb_put_text(value, sb_bytes_equal_string(strand, "forward-strand")   ? "plus"
                           : sb_bytes_equal_string(strand, "reverse-strand") ? "minus"
                                                                             : "both");
    } else if (sb_asn_is_one_of(type, "integer-list big-integer-list")) {
        for (size_t i = 0; sb_asn_next_item(reader, i); i++) {
            if (i) sb_put_char(value, ',');
            put_integer_value(reader, value);
        }
    } else if (sb_bytes_equal_string(type, "query-mask") && is_strategy) {
        sb_archive_read_masks(parser, false);
    } else {
        sb_put_bytes(value, type.data, type.size);
        sb_asn_skip_item(reader);
    }
}

static void read_parameters(sb_archive_parser *parser, bool is_strategy) {
    for (size_t i = 0; sb_asn_next_item(&parser->reader, i); i++) {
        sb_buffer name = {}, value = {};
        sb_bytes field;
        for (size_t k = 0; sb_archive_next_field(parser, k, &field); k++) {
            if (sb_bytes_equal_string(field, "name"))
                sb_asn_read_string(&parser->reader, &name);
            else
                read_value(parser, is_strategy, &value);
        }
        SB_PUSH(parser->archive->parameters,
                (sb_archive_parameter){(char *)sb_buffer_get_string(&name),
                                       (char *)sb_buffer_get_string(&value)});
    }
}

static void read_program(sb_archive_parser *parser) {
    sb_buffer *program = &parser->archive->program;
    sb_asn_read_string(&parser->reader, program);
    if (!is_program(parser->archive, "blastn blastp blastx tblastn tblastx"))
        sb_asn_set_error(&parser->reader, "program '%s' is not supported",
                         sb_buffer_get_string(program));
}

static void read_subject(sb_archive_parser *parser) {
    if (sb_asn_accept_token(&parser->reader, "database"))
        sb_asn_read_string(&parser->reader, &parser->archive->database);
    else if (sb_asn_accept_token(&parser->reader, "sequences"))
        sb_archive_read_subjects(parser);
    else
        sb_asn_set_error(&parser->reader,
                         "subject must be a database or sequences; ids alone need NCBI's servers");
}

static void read_search(sb_archive_parser *parser, bool is_strategy) {
    sb_archive *archive = parser->archive;
    sb_bytes name;
    for (size_t i = 0; sb_archive_next_field(parser, i, &name); i++) {
        if (sb_bytes_equal_string(name, "program") != !archive->program.count)
            sb_asn_set_error(&parser->reader,
                             "expected one program, as the first field of the request");
        else if (sb_bytes_equal_string(name, "program"))
            read_program(parser);
        else if (sb_bytes_equal_string(name, "service"))
            sb_asn_read_string(&parser->reader, &archive->service);
        else if (sb_bytes_equal_string(name, "queries"))
            sb_archive_read_queries(parser);
        else if (sb_bytes_equal_string(name, "subject"))
            read_subject(parser);
        else if (sb_asn_is_one_of(name, "algorithm-options program-options format-options"))
            read_parameters(parser, is_strategy);
        else
            sb_asn_skip_item(&parser->reader);
    }
}

static void read_request(sb_archive_parser *parser, bool is_strategy) {
    sb_bytes name;
    for (size_t i = 0; sb_archive_next_field(parser, i, &name); i++) {
        if (sb_bytes_equal_string(name, "body") &&
            sb_asn_accept_token(&parser->reader, "queue-search"))
            read_search(parser, is_strategy);
        else
            sb_asn_skip_item(&parser->reader);
    }
}

static void read_karlin_blocks(sb_archive_parser *parser) {
    for (size_t i = 0; sb_asn_next_item(&parser->reader, i); i++) {
        sb_karlin karlin = {};
        sb_bytes name;
        for (size_t k = 0; sb_archive_next_field(parser, k, &name); k++) {
            if (sb_bytes_equal_string(name, "lambda"))
                karlin.lambda = sb_asn_read_real(&parser->reader);
            else if (sb_bytes_equal_string(name, "k"))
                karlin.k = sb_asn_read_real(&parser->reader);
            else if (sb_bytes_equal_string(name, "h"))
                karlin.h = sb_asn_read_real(&parser->reader);
            else if (sb_asn_accept_token(&parser->reader, "FALSE"))
                parser->archive->ungapped = karlin;
            else if (sb_asn_accept_token(&parser->reader, "TRUE"))
                parser->archive->gapped = karlin;
            else
                sb_asn_skip_item(&parser->reader);
        }
    }
}

static void read_results(sb_archive_parser *parser) {
    sb_bytes name;
    for (size_t i = 0; sb_archive_next_field(parser, i, &name); i++) {
        if (sb_bytes_equal_string(name, "alignments"))
            sb_archive_read_alignments(parser);
        else if (sb_bytes_equal_string(name, "masks"))
            sb_archive_read_masks(parser, true);
        else if (sb_bytes_equal_string(name, "ka-blocks"))
            read_karlin_blocks(parser);
        else
            sb_asn_skip_item(&parser->reader);
    }
}

static void read_archive(sb_archive_parser *parser) {
    sb_bytes name;
    for (size_t i = 0; sb_archive_next_field(parser, i, &name); i++) {
        if (sb_bytes_equal_string(name, "request"))
            read_request(parser, false);
        else if (sb_bytes_equal_string(name, "results"))
            read_results(parser);
        else
            sb_asn_skip_item(&parser->reader);
    }
}

static bool starts_value(const sb_line_reader *lines, const char *type) {
    const size_t length = strlen(type);
    return !lines->column && lines->size >= length && !memcmp(lines->text, type, length);
}

/* Appends the lines up to the start of the next value of `type`. A string may be wrapped so that a
 * line of it looks like one. */
static sb_status read_value_text(sb_line_reader *lines, const char *type, sb_buffer *text,
                                 sb_error *err) {
    for (bool is_in_string = false;
         lines->text && (!text->count || is_in_string || !starts_value(lines, type));) {
        if (text->count + lines->size > SB_MAX_ARCHIVE_BYTES)
            return sb_line_reader_fail(lines, err, "one %s exceeds the limit of %zu bytes", type,
                                       SB_MAX_ARCHIVE_BYTES);
        for (size_t i = 0; i < lines->size; i++) is_in_string ^= lines->text[i] == '"';
        sb_put_bytes(text, lines->text, lines->size);
        if (!lines->continues) sb_put_char(text, '\n');
        SB_TRY(sb_line_reader_advance(lines, err));
    }
    return SB_OK;
}

sb_status sb_archive_read(sb_line_reader *lines, bool is_strategy, sb_archive *archive,
                          sb_error *err) {
    const char *type = is_strategy ? SB_STRATEGY_TYPE : SB_ARCHIVE_TYPE;
    while (lines->text && !lines->size) SB_TRY(sb_line_reader_advance(lines, err));
    if (!lines->text) return SB_OK;
    if (!starts_value(lines, type))
        return sb_line_reader_fail(lines, err, "expected '%s ::=', as written by %s", type,
                                   is_strategy ? "-export_search_strategy" : "-outfmt 11");
    sb_archive_parser parser = {{lines->name, .line_number = lines->line_number, .err = err},
                                .archive = archive};
    SB_AUTO_FREE sb_buffer text = {};
    SB_TRY(read_value_text(lines, type, &text, err));
    parser.reader.cursor = sb_buffer_get_string(&text) + strlen(type);
    if (!sb_asn_accept_token(&parser.reader, "::="))
        sb_asn_set_error(&parser.reader, "expected '::='");
    if (is_strategy)
        read_request(&parser, true);
    else
        read_archive(&parser);
    sb_asn_expect_end(&parser.reader);
    if (!archive->program.count) sb_asn_set_error(&parser.reader, "the request has no search");
    free(parser.id.data);
    free(parser.text.data);
    return parser.reader.has_failed ? SB_EINPUT : SB_OK;
}

static void release_sequences(sb_archive_sequences *sequences) {
    for (size_t i = 0; i < sequences->list.count; i++) {
        free(sequences->list.data[i].ids.data);
        free(sequences->list.data[i].title.data);
        free(sequences->list.data[i].letters.data);
    }
    free(sequences->list.data);
    sb_key_set_release(&sequences->ids);
    free(sequences->indexes.data);
}

void sb_archive_release(sb_archive *archive) {
    free(archive->program.data);
    free(archive->service.data);
    free(archive->database.data);
    for (size_t i = 0; i < archive->parameters.count; i++) {
        free(archive->parameters.data[i].name);
        free(archive->parameters.data[i].value);
    }
    free(archive->parameters.data);
    release_sequences(&archive->queries);
    release_sequences(&archive->subjects);
    free(archive->hsps.data);
    free(archive->edit_scripts.data);
    sb_key_set_release(&archive->subject_ids);
    *archive = (sb_archive){};
}

const char *sb_archive_find_parameter(const sb_archive *archive, const char *name) {
    for (size_t i = archive->parameters.count; i--;)
        if (!strcmp(archive->parameters.data[i].name, name))
            return archive->parameters.data[i].value;
    return nullptr;
}
