#include "library/service/service.h"

#include "engine/base/clock.h"
#include "engine/cli/local_resources.h"
#include "engine/run/domain_search.h"
#include "engine/run/output/paths.h"
#include "engine/run/output/pssm_file.h"
#include "engine/run/worker.h"
#include "engine/seq/reader.h"
#include "library/service/alignment_records.h"
#include "library/service/fetch.h"
#include "library/service/reply.h"

#include <unistd.h>

/* It lives as long as the process, so nothing releases it. */
typedef struct {
    sb_invocation invocation;
    sb_resources resources;
    sb_fragment_store store;
    sb_search_setup setup;
    sb_domain_search domains;

    sb_queries *queries; /* of the current search; nullptr between requests */
    sb_plan plan;
    sb_query_cursor batch_start, batch_end;
    double progress_time;
} service_state;

typedef SB_ARRAY(char *) argument_list;

/* Returns a copy of `text`, a path or -option=path, in which /dev/fd/N and /proc/self/fd/N name the
 * parent's descriptor, since this process does not inherit it. */
static char *translate_path(const char *text) {
    const char *prefixes[] = {"/dev/fd/", "/proc/self/fd/"};
    const char *path = *text == '-' && strchr(text, '=') ? strchr(text, '=') + 1 : text;
    sb_buffer translated = {};
    for (size_t i = 0; i < countof(prefixes); i++)
        if (!strncmp(path, prefixes[i], strlen(prefixes[i])))
            sb_put_format(&translated, "%.*s/proc/%d/fd/%s", (int)(path - text), text, getppid(),
                          path + strlen(prefixes[i]));
    return translated.data ? translated.data : sb_copy_string(text, strlen(text));
}

static sb_status reject_unsupported_option(const char *argument, sb_error *err) {
    const char *unsupported_options =
        "-query -out -outfmt -num_descriptions -num_alignments -line_length -sorthits -sorthsps "
        "-show_gis -html -import_search_strategy -export_search_strategy -fragments -groups "
        "-master -schedule -db_load -db_servers -token_file "
        "-writer -resume -progress -report -dry_run -rank_timeout -dryrun -logfile";
    const sb_bytes name = {(const uint8_t *)argument, strcspn(argument, "=")};
    for (sb_bytes option; sb_read_token(&unsupported_options, &option);)
        if (!sb_bytes_compare(name, option))
            return sb_fail(err, SB_EINPUT, "%s is not supported by the library", argument);
    return SB_OK;
}

/* The child's standard output is /dev/null. */
static sb_status reject_pssm_on_stdout(const sb_search_options *options, sb_error *err) {
    for (size_t i = 0; i < countof(options->psi.out); i++) {
        const char *path = options->psi.out[i];
        if (path && (!strcmp(path, "-") || !strcmp(path, "/dev/stdout")))
            return sb_fail(err, SB_EINPUT,
                           "the library cannot write a PSSM to standard output ('%s')", path);
    }
    return SB_OK;
}

/* Returns the payload, which the caller frees. Exits if the parent has closed the socket. */
static char *receive_request(sb_library_message *request) {
    if (!sb_receive_bytes(SB_CHILD_SOCKET, request, sizeof *request)) _exit(SB_OK);
    char *payload = SB_NEW(char, request->payload_size);
    if (!sb_receive_bytes(SB_CHILD_SOCKET, payload, request->payload_size)) _exit(SB_OK);
    return payload;
}

static sb_status receive_arguments(sb_invocation *invocation, sb_error *err) {
    sb_library_message request;
    SB_AUTO_FREE char *payload = receive_request(&request);
    scatterblast_mode mode;
    memcpy(&mode, payload, sizeof mode);
    const char *cursor = payload + sizeof mode;
    static argument_list arguments; /* `invocation` borrows it */
    const bool is_search = mode != SCATTERBLAST_MAKE_DATABASE;
    for (size_t i = 0; i < request.count; i++) {
        const char *argument = sb_take_string(&cursor);
        if (is_search) SB_TRY(reject_unsupported_option(argument, err));
        SB_PUSH(arguments, translate_path(argument));
    }
    SB_TRY(sb_options_parse((int)arguments.count, arguments.data, invocation, err));
    if (invocation->action != (is_search ? SB_ACTION_SEARCH : SB_ACTION_MAKEBLASTDB))
        return sb_fail(err, SB_EINPUT, "the arguments must specify %s",
                       is_search ? "a search program" : "makeblastdb");
    if (!is_search) return SB_OK;
    SB_TRY(reject_pssm_on_stdout(&invocation->search, err));
    /* Added after the first parse, in which it could become the value of an incomplete option. */
    SB_PUSH(arguments, mode == SCATTERBLAST_SEARCH ? "-outfmt=6 qseq sseq" : "-outfmt=6");
    sb_invocation_release(invocation);
    return sb_options_parse((int)arguments.count, arguments.data, invocation, err);
}

static sb_status open_database(service_state *service, sb_error *err) {
    const sb_search_options *options = &service->invocation.search;
    sb_resources *resources = &service->resources;
    SB_TRY(sb_init_local_resources(&service->invocation, resources, err));
    sb_fragment_store *store = &service->store;
    *store = sb_fragment_store_create(&sb_file_backend, options, resources);
    SB_TRY(store->backend->read_info(store, err));
    SB_TRY(
        sb_search_setup_init(&service->setup, options, &store->database_info, resources->isa, err));
    if (options->scoring.program->has_domain_search) {
        SB_TRY(sb_domain_search_open(&service->domains, options, resources->isa, err));
        SB_TRY(sb_check_output_paths(options, service->domains.database, err));
        service->setup.domains = &service->domains;
    }
    service->setup.report->formatter = &sb_alignment_record_formatter;
    service->plan = sb_plan_compute(&service->setup, resources, 1, (sb_query_totals){});
    return store->backend->load_fragment(store, 0, 1, 0, err);
}

static sb_status add_sequence(service_state *service, size_t index, const char *defline,
                              const char *letters, sb_error *err) {
    const bool is_protein = service->setup.options->scoring.program->query == SB_SEQUENCE_PROTEIN;
    const size_t length = strlen(letters);
    if (length > SB_MAX_SEQUENCE_LENGTH || strlen(defline) > SB_MAX_TITLE_LENGTH)
        return sb_fail(err, SB_EINPUT, "sequence %zu is too long, or its defline is", index);
    SB_AUTO_FREE uint8_t *codes = SB_NEW(uint8_t, length);
    for (size_t i = 0; i < length; i++) {
        int code = sb_encode_letter(letters[i], is_protein);
        if (code < 0)
            return sb_fail(err, SB_EINPUT, "sequence %zu%s%.80s%s: byte %zu is not a %s letter",
                           index, *defline ? " (" : "", defline, *defline ? ")" : "", i + 1,
                           is_protein ? "protein" : "nucleotide");
        codes[i] = (uint8_t)code;
    }
    return sb_queries_add_sequence(service->queries,
                                   &(sb_sequence){defline, codes, (uint32_t)length, index}, err);
}

static sb_status open_queries(service_state *service, sb_library_message request,
                              const char *payload, sb_error *err) {
    static char *path; /* the queries borrow it */
    free(path);
    path = request.kind == SB_REQUEST_SEARCH_FILE ? translate_path(payload) : nullptr;
    sb_search_options options = *service->setup.options;
    if (path) options.input.query = path;
    const bool has_input_pssm = options.psi.in_pssm || options.psi.in_msa;
    if (has_input_pssm && (path || request.count))
        return sb_fail(err, SB_EINPUT, "queries cannot be used with -in_pssm or -in_msa");
    SB_TRY(sb_check_output_paths(&options, service->store.database, err));
    if (path || has_input_pssm)
        return sb_queries_open(&options, &service->setup.parameters.model, &service->resources,
                               &service->queries, err);
    service->queries = sb_queries_create(&options);
    for (size_t i = 0; i < request.count; i++) {
        const char *defline = sb_take_string(&payload);
        SB_TRY(add_sequence(service, i, defline, sb_take_string(&payload), err));
    }
    return SB_OK;
}

static void finish_operation(service_state *service, sb_status status, const sb_buffer *payload) {
    sb_queries_close(service->queries);
    service->queries = nullptr;
    sb_send_reply((sb_library_message){.kind = SB_REPLY_FINISHED, .status = status}, payload);
}

/* Answers a fetch or an invalid search. For a valid search, sets service->queries. */
static void handle_request(service_state *service) {
    sb_library_message request;
    SB_AUTO_FREE char *payload = receive_request(&request);
    SB_AUTO_FREE sb_buffer reply = {};
    sb_error err;
    sb_status status;
    if (request.kind == SB_REQUEST_FETCH) {
        scatterblast_location location;
        memcpy(&location, payload, sizeof location);
        if (location.id) location.id = payload + sizeof location;
        status = sb_fetch_sequence(&service->store, location, &reply, &err);
    } else {
        status = open_queries(service, request, payload, &err);
    }
    if (status == SB_OK && service->queries) {
        service->plan = sb_plan_compute(&service->setup, &service->resources, 1,
                                        sb_queries_get_totals(service->queries));
        service->batch_end = (sb_query_cursor){};
        return;
    }
    if (status != SB_OK) {
        reply.count = 0;
        sb_put_bytes(&reply, err.text, strlen(err.text) + 1);
    }
    finish_operation(service, status, &reply);
}

static void exit_on_failure([[maybe_unused]] void *state, sb_status status, const sb_error *err) {
    if (status == SB_OK) return;
    sb_send_reply((sb_library_message){.kind = SB_REPLY_FATAL_ERROR, .status = status},
                  &(sb_buffer){.data = (char *)err->text, .count = strlen(err->text) + 1});
    _exit((int)status);
}

/* Waits for the next queries if they come from a pipe. */
static bool has_more_queries(service_state *service) {
    sb_plan *plan = &service->plan;
    if (plan->queries.is_partial) {
        sb_error err;
        exit_on_failure(service,
                        sb_queries_read_ahead(service->queries, service->batch_end,
                                              plan->batch_sizes.max_cost, &err),
                        &err);
        plan->queries = sb_queries_get_totals(service->queries);
    }
    return service->batch_end.index < plan->queries.count;
}

/* Waits for requests until one has queries, so that one session serves every search. */
static sb_buffer get_next_batch(void *state) {
    service_state *service = state;
    const sb_plan *plan = &service->plan;
    while (!service->queries || !has_more_queries(service))
        if (service->queries)
            finish_operation(service, SB_OK, &(sb_buffer){});
        else
            handle_request(service);
    const sb_query_cursor start = service->batch_start = service->batch_end;
    const uint64_t cost = sb_schedule_compute_static_batch_size(
        &(sb_schedule){.sizes = plan->batch_sizes}, plan->queries.cost - start.cost);
    const sb_query_cursor stop = {start.index + plan->max_batch_queries, start.cost + cost,
                                  UINT64_MAX};
    sb_buffer batch = {};
    sb_error err;
    exit_on_failure(
        service, sb_queries_read_batch(service->queries, &service->batch_end, stop, &batch, &err),
        &err);
    return batch;
}

static void submit_chunk([[maybe_unused]] void *state, [[maybe_unused]] sb_output_chunk chunk,
                         sb_buffer *records) {
    sb_send_alignment_records(records);
}

static void save_pssm(void *state, sb_buffer *file) {
    const service_state *service = state;
    sb_error err;
    exit_on_failure(state, sb_pssm_file_write(file, service->setup.options, &err), &err);
}

static bool report_progress(void *state, double batch_fraction) {
    service_state *service = state;
    const double now = sb_get_monotonic_time();
    if (service->plan.queries.is_partial ||
        now - service->progress_time < SB_PROGRESS_INTERVAL_MS * 1e-3)
        return true;
    service->progress_time = now;
    const double cost =
        (double)service->batch_start.cost +
        batch_fraction * (double)(service->batch_end.cost - service->batch_start.cost);
    sb_send_reply((sb_library_message){.kind = SB_REPLY_PROGRESS,
                                       .fraction_done = cost / (double)service->plan.queries.cost},
                  &(sb_buffer){});
    return true;
}

static sb_status start_service(service_state *service, sb_error *err) {
    sb_invocation *invocation = &service->invocation;
    SB_TRY(receive_arguments(invocation, err));
    fputs(sb_buffer_get_string(&invocation->warnings), stderr);
    if (invocation->action == SB_ACTION_SEARCH) return open_database(service, err);
    SB_AUTO_FREE sb_buffer warnings = {};
    SB_TRY(sb_run_makeblastdb(&invocation->makeblastdb, &warnings, err));
    sb_print_warnings(stderr, sb_buffer_get_string(&warnings));
    return SB_OK;
}

void sb_run_service(void) {
    static service_state service;
    sb_error err;
    exit_on_failure(&service, start_service(&service, &err), &err);
    finish_operation(&service, SB_OK, &(sb_buffer){});
    if (service.invocation.action != SB_ACTION_SEARCH) return;
    sb_transport loopback = SB_LOOPBACK_TRANSPORT;
    const sb_comm world = sb_comm_get_world(&loopback);
    sb_run_statistics statistics = sb_run_statistics_create();
    sb_worker_run((sb_worker_io){get_next_batch, submit_chunk, save_pssm, report_progress,
                                 exit_on_failure, &service},
                  &world, &service.setup, &service.plan, &service.store, &statistics);
}
