#include "engine/cli/search_strategy.h"

#include "engine/base/text_output.h"
#include "engine/cli/request_options.h"
#include "engine/cli/temporary_input.h"
#include "engine/db/list_file.h"
#include "engine/format/request.h"
#include "engine/format/titles.h"
#include "engine/run/output/output.h"
#include "engine/run/output/paths.h"
#include "engine/seq/reader.h"

/* The options that name a file of numbers, which a strategy contains. */
static const struct {
    const char *option, *parameter, *type;
} number_lists[] = {
    {"gilist", "GiList", "big-integer-list"},
    {"negative_gilist", "NegativeGiList", "big-integer-list"},
    {"taxidlist", "TaxidList", "integer-list"},
    {"negative_taxidlist", "NegativeTaxidList", "integer-list"},
};

/* A parameter that is off, or that only NCBI's web pages use, changes no result. */
static sb_status check_parameters(const sb_archive *request, const char *path, sb_error *err) {
    for (size_t i = 0; i < request->parameters.count; i++) {
        const sb_archive_parameter *parameter = &request->parameters.data[i];
        if (!sb_request_is_known_parameter(parameter->name) &&
            sb_find_token_index("GiList NegativeGiList", parameter->name) < 0 &&
            strncmp(parameter->name, "Web_", strlen("Web_")) != 0 && *parameter->value &&
            strcmp(parameter->value, "false") != 0)
            return sb_fail(err, SB_EINPUT, "%s: the parameter %s is not supported", path,
                           parameter->name);
    }
    return SB_OK;
}

static sb_status import_gi_list(const sb_archive *request, size_t list_index,
                                sb_invocation *invocation, sb_error *err) {
    const char *numbers = sb_archive_find_parameter(request, number_lists[list_index].parameter),
               *path;
    if (!numbers || !*numbers) return SB_OK;
    SB_AUTO_FREE sb_buffer lines = {};
    for (; *numbers; numbers++) sb_put_char(&lines, (char)(*numbers == ',' ? '\n' : *numbers));
    SB_TRY(sb_create_temporary_input(invocation, &lines, &path, err));
    sb_invocation_add_default(invocation, sb_request_get_command(request),
                              number_lists[list_index].option, path);
    return SB_OK;
}

static bool has_argument(const sb_invocation *invocation, const char *names) {
    for (size_t i = 0; i < invocation->arguments.count; i++)
        if (sb_find_token_index(names, invocation->arguments.data[i].option->name) >= 0)
            return true;
    return false;
}

static sb_status import_sequences(sb_archive *request, const char *strategy_path,
                                  sb_invocation *invocation, sb_error *err) {
    const sb_command *command = sb_request_get_command(request);
    const char *path;
    if (!has_argument(invocation, "query in_pssm in_msa")) {
        if (request->has_query_ids_only)
            return sb_fail(
                err, SB_EINPUT,
                "%s: the queries are stored as ids, without their letters: specify -query",
                strategy_path);
        if (request->has_pssm)
            return sb_fail(
                err, SB_EINPUT,
                "%s: the query is a PSSM, which is not imported: specify -in_pssm or -query",
                strategy_path);
        SB_TRY(sb_create_temporary_fasta(invocation, &request->queries,
                                         command->program.query == SB_SEQUENCE_PROTEIN, &path,
                                         err));
        sb_invocation_add_default(invocation, command, "query", path);
        if (request->has_masks)
            sb_invocation_add_default(invocation, command, "lcase_masking", "true");
        if (sb_archive_has_parsed_ids(request))
            sb_invocation_add_default(invocation, command, "parse_deflines", "true");
    }
    if (has_argument(invocation, "db subject")) return SB_OK;
    if (request->database.count) {
        sb_invocation_add_default(invocation, command, "db",
                                  sb_buffer_get_string(&request->database));
        return SB_OK;
    }
    SB_TRY(sb_create_temporary_fasta(invocation, &request->subjects,
                                     command->program.subject == SB_SEQUENCE_PROTEIN, &path, err));
    sb_invocation_add_default(invocation, command, "subject", path);
    return SB_OK;
}

static sb_status import_request(const sb_command *command, sb_archive *request, const char *path,
                                sb_invocation *invocation, sb_error *err) {
    if (!request->program.count)
        return sb_fail(err, SB_EINPUT, "%s: the search strategy is empty", path);
    if (sb_request_get_command(request) != command)
        return sb_fail(err, SB_EINPUT, "%s: the search strategy is for %s, not %s", path,
                       sb_request_get_command(request)->program.name, command->program.name);
    SB_TRY(check_parameters(request, path, err));
    SB_TRY(import_sequences(request, path, invocation, err));
    sb_request_add_options(request, true, invocation);
    sb_invocation_add_default(invocation, command, "num_iterations",
                              sb_archive_find_parameter(request, SB_PARAMETER_ITERATION));
    for (size_t i = 0; i < countof(number_lists); i++)
        if (!sb_request_is_known_parameter(number_lists[i].parameter))
            SB_TRY(import_gi_list(request, i, invocation, err));
    return SB_OK;
}

sb_status sb_import_search_strategy(const sb_command *command, sb_invocation *invocation,
                                    sb_error *err) {
    const char *path = sb_arguments_find_value(&invocation->arguments, "import_search_strategy");
    if (!path) return SB_OK;
    sb_line_reader lines;
    sb_archive request = {};
    sb_status status = sb_line_reader_open(&lines, path, err);
    if (status == SB_OK) status = sb_archive_read(&lines, true, &request, err);
    if (status == SB_OK) status = import_request(command, &request, path, invocation, err);
    sb_archive_release(&request);
    sb_line_reader_close(&lines);
    return status;
}

/* Replaces *path with a temporary copy unless the file can be read twice. */
static sb_status copy_piped_input(sb_invocation *invocation, const char **path, sb_error *err) {
    if (!*path || sb_output_is_file(*path)) return SB_OK;
    SB_AUTO_FREE sb_buffer text = {};
    sb_line_reader lines;
    sb_status status = sb_line_reader_open(&lines, *path, err);
    for (; status == SB_OK && lines.text; status = sb_line_reader_advance(&lines, err)) {
        sb_put_bytes(&text, lines.text, lines.size);
        if (!lines.continues) sb_put_char(&text, '\n');
    }
    sb_line_reader_close(&lines);
    return status == SB_OK ? sb_create_temporary_input(invocation, &text, path, err) : status;
}

static void write_lower_case_mask(sb_writer *writer, const sb_search_description *search,
                                  const sb_sequence *query) {
    SB_AUTO_FREE sb_buffer header = {};
    const sb_defline defline = sb_parse_query_defline(search, query->title, &header);
    sb_id_storage storage;
    const sb_seqid id = sb_get_query_reference_id(&defline, query->record_index, &storage);
    size_t range_count = 0;
    for (uint32_t end = 0; end < query->length; end++) {
        const uint32_t start = end;
        while (end < query->length && query->letters[end] & SB_LOWER_CASE) end++;
        if (end == start) continue;
        if (!range_count++) {
            sb_request_open_parameter(writer, "LCaseMask");
            sb_request_open_mask(writer, "query-mask");
        }
        sb_request_write_masked_range(writer, &id, start, end - 1);
    }
    if (!range_count) return;
    sb_request_close_mask(writer, search->scoring.program->query != SB_SEQUENCE_PROTEIN);
    sb_request_close_parameter(writer);
}

typedef void query_writer(sb_writer *writer, const sb_search_description *search,
                          const sb_sequence *query);

static void write_query(sb_writer *writer, const sb_search_description *search,
                        const sb_sequence *query) {
    sb_request_write_query(writer, search, query, 0, query->length);
}

static sb_status write_each_query(sb_writer *writer, const sb_search_description *search,
                                  query_writer *write, sb_text_output *output, sb_error *err) {
    sb_reader *reader;
    sb_status status = sb_reader_open(
        search->input.query, search->scoring.program->query == SB_SEQUENCE_PROTEIN, &reader, err);
    for (const sb_sequence *query; status == SB_OK &&
                                   (status = sb_reader_read_record(reader, &query, err)) == SB_OK &&
                                   query;) {
        write(writer, search, query);
        status = sb_text_output_flush(output, err);
    }
    sb_reader_close(reader);
    return status;
}

static const char *write_numbers(void *writer, sb_bytes line) {
    for (sb_bytes token; (token = sb_bytes_take_token(&line)).size;) {
        const int64_t number = sb_bytes_parse_decimal(token);
        if (number < 0) return "a search strategy needs a text file of numbers";
        sb_write_integer(writer, nullptr, number);
    }
    return nullptr;
}

static sb_status write_number_lists(sb_writer *writer, const sb_invocation *invocation,
                                    sb_error *err) {
    for (size_t i = 0; i < countof(number_lists); i++) {
        const char *path = sb_arguments_find_value(&invocation->arguments, number_lists[i].option);
        if (!path) continue;
        if (!sb_output_is_file(path))
            return sb_fail(err, SB_EINPUT,
                           "-export_search_strategy requires -%s to name a regular file",
                           number_lists[i].option);
        sb_request_open_parameter(writer, number_lists[i].parameter);
        sb_writer_open_container(writer, number_lists[i].type, SB_SEQUENCE_OF);
        SB_TRY(sb_list_file_read(path, write_numbers, writer, err));
        sb_writer_close_container(writer, SB_SEQUENCE_OF);
        sb_request_close_parameter(writer);
    }
    return SB_OK;
}

static sb_status write_request(const sb_invocation *invocation, const sb_database *database,
                               sb_text_output *output, sb_error *err) {
    const sb_search_options *options = &invocation->search;
    sb_search_description search = {.input = options->input,
                                    .database = options->database,
                                    .scoring = options->scoring,
                                    .task = options->seeding.task};
    search.input.subject_loc = (sb_range32){}; /* the subjects are written whole */
    sb_writer writer = {&output->text, SB_ENCODING_ASN_TEXT, .depth = 1};
    sb_put_text(writer.out, SB_STRATEGY_TYPE " ::= {");
    sb_request_open_queries(&writer, &search);
    SB_TRY(write_each_query(&writer, &search, write_query, output, err));
    SB_TRY(sb_request_write_subjects(&writer, &search, database, err));
    sb_request_write_search_options(&writer, invocation);
    SB_TRY(write_number_lists(&writer, invocation, err));
    if (options->input.lcase_masking)
        SB_TRY(write_each_query(&writer, &search, write_lower_case_mask, output, err));
    sb_request_write_format_options(&writer, invocation);
    if (options->scoring.program->is_iterative)
        sb_request_write_integer_parameter(&writer, SB_PARAMETER_ITERATION,
                                           options->psi.num_iterations);
    while (writer.depth) sb_writer_close_container(&writer, SB_SEQUENCE);
    sb_put_char(writer.out, '\n');
    return SB_OK;
}

static sb_status write_strategy_file(const sb_invocation *invocation, const sb_database *database,
                                     sb_error *err) {
    SB_TRY(sb_check_strategy_path(&invocation->search, database, err));
    sb_text_output output = {};
    SB_TRY(sb_text_output_open(&output, invocation->search.run.export_strategy, err));
    return sb_text_output_close(&output, write_request(invocation, database, &output, err), err);
}

sb_status sb_export_search_strategy(sb_invocation *invocation, sb_error *err) {
    sb_search_options *options = &invocation->search;
    if (invocation->action != SB_ACTION_SEARCH || !options->run.export_strategy) return SB_OK;
    if (options->psi.in_msa || options->psi.in_pssm)
        return sb_fail(err, SB_EINPUT,
                       "-export_search_strategy cannot be used with -in_msa or -in_pssm");
    SB_TRY(copy_piped_input(invocation, &options->input.query, err));
    SB_TRY(copy_piped_input(invocation, &options->database.subject, err));
    const sb_database_request request = {.db = options->database.db,
                                         .subject = options->database.subject,
                                         .protein = options->scoring.program->subject ==
                                                    SB_SEQUENCE_PROTEIN,
                                         .parse_deflines = options->input.parse_deflines};
    /* A local -db is opened only so that none of its files is overwritten. */
    sb_database *database = nullptr;
    if (request.subject || sb_database_exists(&request))
        SB_TRY(sb_database_open(&request, &database, err));
    sb_status status = write_strategy_file(invocation, database, err);
    sb_database_close(database);
    return status;
}
