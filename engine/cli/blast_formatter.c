/* Each archive's request becomes the options of a search, which blast_formatter's own override.
 * That search's formatter then receives hit records that are rebuilt from the archive. */
#include "engine/cli/blast_formatter.h"

#include "engine/base/file.h"
#include "engine/base/log.h"
#include "engine/base/spillable.h"
#include "engine/cli/archive_hits.h"
#include "engine/cli/request_options.h"
#include "engine/cli/temporary_input.h"
#include "engine/format/format.h"
#include "engine/format/summary.h"
#include "engine/run/output/output.h"
#include "engine/run/output/paths.h"

/* The state of the whole report. */
typedef struct {
    const sb_invocation *user;
    const char *file_name;
    sb_output *output;
    sb_buffer first_search; /* the program and database of the first archive */
    uint64_t query_count, chunk_count;
    SB_ARRAY(uint32_t) included_oids; /* by psiblast's previous iteration */
} report_state;

/* The search of one archive. */
typedef struct {
    sb_archive *archive;
    uint32_t iteration_number; /* 0 unless psiblast or deltablast */
    bool is_last_iteration, is_last_archive;
    sb_invocation invocation;
    sb_database *database;
    sb_database_info info;
    sb_search_setup setup;
    sb_archive_hits hits;
} archived_search;

static uint32_t get_iteration_number(const sb_archive *archive) {
    if (!archive->program.count || !(sb_request_get_command(archive)->mask & SB_ITERATIVE_COMMANDS))
        return 0;
    const char *number = sb_archive_find_parameter(archive, SB_PARAMETER_ITERATION);
    return number ? (uint32_t)SB_MAX(strtoul(number, nullptr, 10), 1) : 1;
}

static sb_status resolve_options(const report_state *report, archived_search *search,
                                 sb_error *err) {
    sb_archive *archive = search->archive;
    const sb_command *command = sb_request_get_command(archive);
    sb_invocation *invocation = &search->invocation;
    invocation->name = report->user->name;
    invocation->action = SB_ACTION_SEARCH;
    for (size_t i = 0; i < report->user->arguments.count; i++) {
        const sb_argument *argument = &report->user->arguments.data[i];
        sb_invocation_add_default(invocation, command, argument->option->name, argument->value);
    }
    const char *subject_name =
        sb_archive_find_parameter(archive, SB_OPTION_PARAMETER_PREFIX "subject");
    if (archive->database.count)
        sb_invocation_add_default(invocation, command, "db",
                                  sb_buffer_get_string(&archive->database));
    else
        sb_invocation_add_default(invocation, command, "subject",
                                  subject_name ? subject_name : "unnamed");
    sb_invocation_add_default(invocation, command, "query", report->file_name);
    const bool is_only_iteration = search->iteration_number == 1 && search->is_last_iteration;
    sb_invocation_add_default(invocation, command, "num_iterations",
                              is_only_iteration && command->mask == SB_DELTABLAST ? "1" : "0");
    if (sb_archive_has_parsed_ids(archive))
        sb_invocation_add_default(invocation, command, "parse_deflines", "true");
    sb_request_add_options(archive, false, invocation);
    sb_error cause;
    if (sb_options_resolve(command, invocation, &cause) != SB_OK)
        return sb_fail(err, SB_EINPUT, "%s: %s", report->file_name, cause.text);
    if (!archive->database.count && !subject_name) invocation->search.database.subject = "";
    return SB_OK;
}

static sb_status open_subjects(archived_search *search, sb_error *err) {
    const sb_search_options *options = &search->invocation.search;
    sb_database_request request = {
        .db = options->database.db,
        .subset = options->database.subset,
        .masks = sb_get_mask_request(&options->database),
        .profiles = SB_MIN(sb_get_profile_content(&options->scoring), SB_PROFILES_SCORES),
        .protein = options->scoring.program->subject == SB_SEQUENCE_PROTEIN,
        .parse_deflines = options->input.parse_deflines};
    if (!request.db)
        SB_TRY(sb_create_temporary_fasta(&search->invocation, &search->archive->subjects,
                                         request.protein, &request.subject, err));
    SB_TRY(sb_database_open(&request, &search->database, err));
    search->info = *sb_database_get_info(search->database);
    const char *totals = sb_archive_find_parameter(search->archive, SB_PARAMETER_TOTALS);
    uint64_t *const fields[] = {&search->info.sequence_count, &search->info.letter_count,
                                &search->info.stats_sequence_count,
                                &search->info.stats_letter_count};
    sb_bytes rest = sb_bytes_from_string(totals ? totals : "");
    for (size_t i = 0; i < countof(fields); i++) {
        const int64_t total = sb_bytes_parse_decimal(sb_bytes_split(&rest, ','));
        if (total > 0) *fields[i] = (uint64_t)total;
    }
    return SB_OK;
}

/* The archive's masks arrive as lowercase letters. Only a translated query's are recomputed, since
 * they differ between its frames. */
static void prepare_query(const archived_search *search, uint32_t query_index,
                          uint64_t record_index, sb_batch *batch) {
    const sb_archive_sequence *stored = &search->archive->queries.list.data[query_index];
    sb_input_options input = search->invocation.search.input;
    input.lcase_masking = true;
    if (!search->archive->has_query_ids_only) {
        input.dust.enabled = false;
        input.seg.enabled &=
            search->invocation.search.scoring.program->query == SB_SEQUENCE_TRANSLATED;
    }
    SB_AUTO_FREE sb_buffer title = {};
    sb_archive_put_defline(&title, stored);
    const sb_sequence sequence = {sb_buffer_get_string(&title),
                                  (const uint8_t *)stored->letters.data,
                                  (uint32_t)stored->letters.count, record_index};
    sb_batch_init(batch, &search->setup.parameters.model, &input, &sequence, 1, 1);
}

static sb_status init_setup(archived_search *search, sb_error *err) {
    sb_isa isa;
    SB_TRY(sb_options_select_isa(&isa, err));
    sb_search_setup_release(&search->setup);
    search->setup = (sb_search_setup){};
    return sb_search_setup_init(&search->setup, &search->invocation.search, &search->info, isa,
                                err);
}

/* BLAST+ stores the first query's search space whether or not -searchsp was specified. It applies
 * to all queries only if it differs from the computed one. */
static sb_status init_statistics(archived_search *search, sb_error *err) {
    int64_t *search_space = &search->invocation.search.scoring.searchsp;
    const int64_t stored_space = *search_space;
    if (!stored_space || sb_archive_find_parameter(search->archive, SB_PARAMETER_TOTALS))
        return init_setup(search, err);
    *search_space = 0;
    SB_TRY(init_setup(search, err));
    sb_batch batch;
    prepare_query(search, 0, 0, &batch);
    const sb_context *context = sb_get_reported_context(batch.queries);
    if (context && context->search_space != stored_space) *search_space = stored_space;
    sb_batch_release(&batch);
    return *search_space ? init_setup(search, err) : SB_OK;
}

static sb_status open_output(report_state *report, archived_search *search, sb_error *err) {
    const sb_search_options *options = &search->invocation.search;
    fputs(sb_buffer_get_string(&search->invocation.warnings), stderr);
    sb_print_warnings(stderr, sb_report_get_warnings(search->setup.report));
    SB_TRY(sb_check_output_paths(options, search->database, err));
    SB_AUTO_FREE sb_buffer prologue = {};
    sb_report_put_prologue(search->setup.report, &prologue);
    SB_TRY(sb_report_put_request(search->setup.report, search->database, &prologue, err));
    const sb_output_request request = {
        .path = options->run.out,
        .scratch_directory = sb_get_temporary_directory(nullptr),
        .assemble_output = sb_get_postprocessor(&search->setup.description, UINT64_MAX),
        .query_count = UINT64_MAX,
        .prologue = &prologue};
    return sb_output_open(&request, &report->output, err);
}

/* Only a tabular report can combine different searches, as the others describe the search once. */
static sb_status check_same_search(report_state *report, archived_search *search, sb_error *err) {
    const sb_search_options *options = &search->invocation.search;
    SB_AUTO_FREE sb_buffer name = {};
    sb_put_format(&name, "%s against %s", options->scoring.program->name,
                  options->database.db ? options->database.db : "-subject");
    if (!report->first_search.count) sb_put_bytes(&report->first_search, name.data, name.count);
    if (sb_format_is_tabular(&options->formatting.format) ||
        sb_bytes_equal(sb_bytes_from_buffer(&name), sb_bytes_from_buffer(&report->first_search)))
        return SB_OK;
    return sb_fail(err, SB_EINPUT, "%s: -outfmt %d cannot combine archives of %s and of %s",
                   report->file_name, options->formatting.format.kind,
                   sb_buffer_get_string(&report->first_search), sb_buffer_get_string(&name));
}

static void update_included_oids(report_state *report, const archived_search *search,
                                 const sb_hit_list *hits) {
    report->included_oids.count = 0;
    for (size_t i = 0; !search->is_last_iteration && i < hits->count; i++)
        if (hits->data[i]->alignments[0].hsp.evalue <
            search->invocation.search.psi.inclusion_evalue)
            SB_PUSH(report->included_oids, hits->data[i]->key.oid);
    if (report->included_oids.count)
        qsort(report->included_oids.data, report->included_oids.count, sizeof(uint32_t),
              sb_compare_oids);
}

static sb_status write_query(report_state *report, archived_search *search, sb_query query,
                             uint32_t query_index, sb_error *err) {
    sb_context context = *query.contexts;
    if (search->iteration_number &&
        search->archive->ungapped.lambda > 0) { /* the statistics are those of a PSSM */
        context.ungapped = search->archive->ungapped;
        search->setup.parameters.model.gapped_karlin = search->archive->gapped;
        query.contexts = &context;
    }
    SB_AUTO_FREE sb_buffer records = {};
    SB_TRY(sb_archive_hits_build(&search->hits, &query, query_index, &records, err));
    SB_AUTO_FREE sb_hit_list hits = {};
    sb_hit_list_add_records(&hits, records.data, records.count);
    const sb_iteration_info iteration = {
        search->iteration_number, search->is_last_iteration,
        sb_archive_find_parameter(search->archive, SB_PARAMETER_CONVERGED) != nullptr,
        report->included_oids.data, report->included_oids.count};
    sb_buffer text = {};
    sb_status status =
        sb_report_put_query(search->setup.report, &query, iteration, &hits, &text, err);
    update_included_oids(report, search, &hits);
    const sb_output_chunk chunk = {report->chunk_count, report->chunk_count + 1,
                                   .size = text.count};
    report->chunk_count++;
    if (status == SB_OK) status = sb_output_add_chunk(report->output, chunk, text.data, err);
    sb_spillable_free(text.data);
    return status;
}

static sb_status write_search(report_state *report, archived_search *search, sb_error *err) {
    SB_TRY(resolve_options(report, search, err));
    SB_TRY(check_same_search(report, search, err));
    SB_TRY(open_subjects(search, err));
    if (search->archive->has_query_ids_only)
        SB_TRY(sb_archive_load_queries(search->archive, report->file_name, search->database, err));
    SB_TRY(init_statistics(search, err));
    search->hits = (sb_archive_hits){report->file_name, search->archive, .setup = &search->setup};
    SB_TRY(sb_archive_hits_find_subjects(&search->hits, search->database, err));
    if (!report->output) SB_TRY(open_output(report, search, err));
    for (uint32_t i = 0; i < search->archive->queries.list.count; i++) {
        sb_batch batch;
        prepare_query(search, i, report->query_count, &batch);
        sb_status status = write_query(report, search, batch.queries[0], i, err);
        sb_batch_release(&batch);
        SB_TRY(status);
        report->query_count += search->is_last_iteration;
    }
    if (!search->is_last_archive) return SB_OK;
    SB_AUTO_FREE sb_buffer epilogue = {};
    sb_report_put_epilogue(search->setup.report, report->query_count, &epilogue);
    return sb_output_finish(report->output, &epilogue, err);
}

/* `next` is the following archive, which is empty at the end of the file. */
static sb_status write_archive(report_state *report, sb_archive *archive, const sb_archive *next,
                               sb_error *err) {
    archived_search search = {archive, get_iteration_number(archive),
                              .is_last_archive = !next->program.count};
    search.is_last_iteration =
        !search.iteration_number || get_iteration_number(next) != search.iteration_number + 1;
    sb_status status = write_search(report, &search, err);
    sb_archive_hits_release(&search.hits);
    sb_search_setup_release(&search.setup);
    sb_database_close(search.database);
    sb_invocation_release(&search.invocation);
    return status;
}

/* Skips archives without queries, in which BLAST+ stores only messages. */
static sb_status read_next_archive(sb_line_reader *lines, sb_archive *archive, sb_error *err) {
    do {
        sb_archive_release(archive);
        SB_TRY(sb_archive_read(lines, false, archive, err));
    } while (archive->program.count && !archive->queries.list.count);
    return SB_OK;
}

sb_status sb_run_blast_formatter(const sb_invocation *invocation, sb_error *err) {
    report_state report = {invocation, .file_name = invocation->search.input.query};
    sb_archive archives[2] = {};
    sb_line_reader lines;
    sb_status status = sb_line_reader_open(&lines, report.file_name, err);
    if (status == SB_OK) status = read_next_archive(&lines, &archives[0], err);
    if (status == SB_OK && !archives[0].program.count)
        status = sb_fail(err, SB_EINPUT, "%s has no archive with a query", lines.name);
    for (size_t current = 0; status == SB_OK && archives[current].program.count; current ^= 1) {
        status = read_next_archive(&lines, &archives[current ^ 1], err);
        if (status == SB_OK)
            status = write_archive(&report, &archives[current], &archives[current ^ 1], err);
    }
    for (size_t i = 0; i < countof(archives); i++) sb_archive_release(&archives[i]);
    sb_line_reader_close(&lines);
    sb_output_close(report.output);
    free(report.first_search.data);
    free(report.included_oids.data);
    return status;
}
