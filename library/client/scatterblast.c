/* The caller's side of a handle. It must not use the engine's allocators, which exit on failure. */
#include "library/scatterblast.h"

#include "engine/base/memory.h"
#include "library/client/child.h"
#include "library/protocol.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

struct scatterblast {
    const char *const *arguments;
    scatterblast_mode mode;
    int directory_fd; /* the working directory at the start, for a restarted child */
    sb_child child;
    int pending_count; /* of SB_REPLY_FINISHED: the child's start may precede a request's */
    atomic_bool is_cancelled;
    double fraction_done;
    char *payload; /* of the last message */
    char warnings[16 << 10];
};

static int export_status(sb_status status, const sb_error *err, scatterblast_error *error) {
    snprintf(error->text, sizeof error->text, "%s", status == SB_OK ? "" : err->text);
    return (int)status;
}

static sb_status report_out_of_memory(size_t size, sb_error *err) {
    return sb_fail(err, SB_EMEMORY, "out of memory: %zu more bytes were needed", size);
}

static sb_status allocate_payload(scatterblast *handle, size_t size, sb_error *err) {
    char *previous = handle->payload; /* freed last, since another thread may fork at any time */
    handle->payload = malloc(size + 1);
    free(previous);
    return handle->payload ? SB_OK : report_out_of_memory(size, err);
}

/* The arguments are a message, because the kernel limits the size of a command line. If the child
 * has exited, the next poll reports why. */
static sb_status start_child(scatterblast *handle, sb_error *err) {
    SB_TRY(sb_child_start(&handle->child, handle->directory_fd, err));
    sb_library_message request = {.kind = SB_REQUEST_START, .payload_size = sizeof handle->mode};
    for (; handle->arguments[request.count]; request.count++)
        request.payload_size += strlen(handle->arguments[request.count]) + 1;
    const int socket = handle->child.socket;
    sb_send_bytes(socket, &request, sizeof request);
    sb_send_bytes(socket, &handle->mode, sizeof handle->mode);
    for (size_t i = 0; i < request.count; i++)
        sb_send_bytes(socket, handle->arguments[i], strlen(handle->arguments[i]) + 1);
    handle->pending_count = 1;
    return SB_OK;
}

static sb_status create_handle(const char *const *arguments, scatterblast_mode mode,
                               const char *directory, scatterblast **out, sb_error *err) {
    scatterblast *handle = *out = calloc(1, sizeof *handle);
    if (!handle) return report_out_of_memory(sizeof *handle, err);
    handle->arguments = arguments;
    handle->mode = mode;
    handle->directory_fd = open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (handle->directory_fd >= 0) return start_child(handle, err);
    return sb_fail(err, SB_EENGINE, "cannot open the working directory %s: %s", directory,
                   strerror(errno));
}

/* Returns `status`. If that is an error, closes and clears *handle. */
static int close_on_failure(int status, scatterblast **handle) {
    if (status == SCATTERBLAST_OK) return status;
    scatterblast_close(*handle);
    *handle = nullptr;
    return status;
}

int scatterblast_start(const char *const *arguments, scatterblast_mode mode, const char *directory,
                       scatterblast **out, scatterblast_error *error) {
    sb_error err;
    sb_status status = create_handle(arguments, mode, directory ? directory : ".", out, &err);
    return close_on_failure(export_status(status, &err, error), out);
}

void scatterblast_close(scatterblast *handle) {
    if (!handle) return;
    sb_child_stop(&handle->child);
    if (handle->directory_fd >= 0) close(handle->directory_fd);
    free(handle->payload);
    free(handle);
}

/* Checks that `handle` can take a request, and restarts its child if that has been stopped. */
static sb_status prepare_request(scatterblast *handle, sb_error *err) {
    if (handle->mode == SCATTERBLAST_MAKE_DATABASE)
        return sb_fail(err, SB_EINPUT, "a handle of makeblastdb has no open database");
    if (sb_child_disown_if_inherited(&handle->child)) handle->pending_count = 0;
    if (atomic_exchange(&handle->is_cancelled, false) && handle->pending_count) {
        sb_child_stop(&handle->child);
        handle->pending_count = 0;
    }
    if (handle->pending_count)
        return sb_fail(err, SB_EINPUT, "the handle's previous operation is not finished");
    handle->fraction_done = 0;
    return handle->child.pid ? SB_OK : start_child(handle, err);
}

/* Sends and frees `payload`. If the child has exited, the next poll reports why. */
static sb_status send_request(scatterblast *handle, sb_library_message request, char *payload,
                              sb_error *err) {
    sb_status status =
        payload ? prepare_request(handle, err) : report_out_of_memory(request.payload_size, err);
    if (status == SB_OK) {
        handle->pending_count++;
        if (sb_send_bytes(handle->child.socket, &request, sizeof request))
            sb_send_bytes(handle->child.socket, payload, request.payload_size);
    }
    free(payload);
    return status;
}

static const char *get_defline(const scatterblast_queries *queries, size_t index) {
    return queries->deflines && queries->deflines[index] ? queries->deflines[index] : "";
}

static sb_status submit_queries(scatterblast *handle, const scatterblast_queries *queries,
                                sb_error *err) {
    if (queries->path && queries->count)
        return sb_fail(err, SB_EINPUT, "queries must have a path or sequences, not both");
    if (queries->path)
        return send_request(handle,
                            (sb_library_message){.kind = SB_REQUEST_SEARCH_FILE,
                                                 .payload_size = strlen(queries->path) + 1},
                            strdup(queries->path), err);
    sb_library_message request = {.kind = SB_REQUEST_SEARCH_SEQUENCES, .count = queries->count};
    for (size_t i = 0; i < queries->count; i++)
        request.payload_size += strlen(get_defline(queries, i)) + strlen(queries->sequences[i]) + 2;
    char *payload = malloc(request.payload_size + 1), *end = payload;
    for (size_t i = 0; payload && i < queries->count; i++)
        end = stpcpy(stpcpy(end, get_defline(queries, i)) + 1, queries->sequences[i]) + 1;
    return send_request(handle, request, payload, err);
}

int scatterblast_submit(scatterblast *handle, const scatterblast_queries *queries,
                        scatterblast_error *error) {
    sb_error err;
    return export_status(submit_queries(handle, queries, &err), &err, error);
}

/* Leaves *message unchanged after a timeout or a signal. */
static sb_status receive_message(scatterblast *handle, sb_library_message *message, sb_error *err) {
    if (sb_child_disown_if_inherited(&handle->child))
        return sb_fail(err, SB_EINPUT, "the operation belongs to the parent of this process");
    if (atomic_load(&handle->is_cancelled))
        return sb_fail(err, SB_ESTOPPED, "the operation was cancelled");
    const int socket = handle->child.socket;
    if (poll(&(struct pollfd){.fd = socket, .events = POLLIN}, 1, SB_PROGRESS_INTERVAL_MS) <= 0)
        return SB_OK;
    if (sb_receive_bytes(socket, message, sizeof *message)) {
        SB_TRY(allocate_payload(handle, message->payload_size, err));
        if (sb_receive_bytes(socket, handle->payload, message->payload_size)) return SB_OK;
    }
    return sb_child_diagnose_exit(&handle->child, err);
}

static void unpack_alignments(char *payload, sb_library_message message, scatterblast_update *out) {
    scatterblast_alignment *alignments = (scatterblast_alignment *)payload;
    const size_t array_size = message.count * sizeof *alignments;
    *out = (scatterblast_update){alignments, message.count, payload + array_size,
                                 .text_size = message.payload_size - array_size};
    const char *cursor = out->text;
    for (size_t i = 0; i < message.count; i++) {
        alignments[i].query_id = sb_take_string(&cursor);
        alignments[i].subject_id = sb_take_string(&cursor);
        alignments[i].subject_title = sb_take_string(&cursor);
        alignments[i].query_row = sb_take_string(&cursor);
        alignments[i].subject_row = sb_take_string(&cursor);
    }
}

static sb_status process_message(scatterblast *handle, scatterblast_update *out, sb_error *err) {
    sb_library_message message = {.kind = SB_REPLY_PROGRESS};
    sb_status status = receive_message(handle, &message, err);
    if (status == SB_OK && message.kind == SB_REPLY_FATAL_ERROR)
        status = sb_fail(err, message.status, "%s", handle->payload);
    if (status != SB_OK) {
        sb_child_stop(&handle->child);
        handle->pending_count = 0;
        return status;
    }
    handle->fraction_done = SB_MAX(handle->fraction_done, message.fraction_done);
    if (message.kind == SB_REPLY_ALIGNMENTS) unpack_alignments(handle->payload, message, out);
    if (message.kind != SB_REPLY_FINISHED || --handle->pending_count) return SB_OK;
    sb_child_take_log(&handle->child, handle->warnings, sizeof handle->warnings);
    if (message.status != SB_OK) return sb_fail(err, message.status, "%s", handle->payload);
    handle->fraction_done = 1;
    return SB_OK;
}

int scatterblast_poll(scatterblast *handle, scatterblast_update *out, scatterblast_error *error) {
    *out = (scatterblast_update){};
    sb_error err;
    sb_status status = handle->pending_count ? process_message(handle, out, &err) : SB_OK;
    out->fraction_done = handle->fraction_done;
    out->is_finished = !handle->pending_count;
    return export_status(status, &err, error);
}

void scatterblast_cancel(scatterblast *handle) { atomic_store(&handle->is_cancelled, true); }

int scatterblast_wait(scatterblast *handle, scatterblast_receiver receive,
                      scatterblast_progress progress, void *context, scatterblast_error *error) {
    for (scatterblast_update update;;) {
        int status = scatterblast_poll(handle, &update, error);
        if (status != SCATTERBLAST_OK) return status;
        for (size_t i = 0; receive && i < update.count && !atomic_load(&handle->is_cancelled); i++)
            receive(&update.alignments[i], context);
        if (progress && progress(update.fraction_done, context)) scatterblast_cancel(handle);
        if (update.is_finished) return status;
    }
}

static int start_and_wait(const char *const *arguments, scatterblast_mode mode, scatterblast **out,
                          scatterblast_error *error) {
    int status = scatterblast_start(arguments, mode, nullptr, out, error);
    if (status != SCATTERBLAST_OK) return status;
    return close_on_failure(scatterblast_wait(*out, nullptr, nullptr, nullptr, error), out);
}

int scatterblast_open(const char *const *arguments, scatterblast **out, scatterblast_error *error) {
    return start_and_wait(arguments, SCATTERBLAST_SEARCH, out, error);
}

int scatterblast_make_database(const char *const *arguments, scatterblast_error *error) {
    scatterblast *handle;
    int status = start_and_wait(arguments, SCATTERBLAST_MAKE_DATABASE, &handle, error);
    scatterblast_close(handle);
    return status;
}

int scatterblast_search(scatterblast *handle, const char *const *sequences, size_t count,
                        scatterblast_receiver receive, void *context, scatterblast_error *error) {
    int status = scatterblast_submit(
        handle, &(scatterblast_queries){.sequences = sequences, .count = count}, error);
    return status == SCATTERBLAST_OK ? scatterblast_wait(handle, receive, nullptr, context, error)
                                     : status;
}

int scatterblast_fetch(scatterblast *handle, const scatterblast_location *location,
                       scatterblast_sequence *out, scatterblast_error *error) {
    const char *id = location->id ? location->id : "";
    const sb_library_message request = {.kind = SB_REQUEST_FETCH,
                                        .payload_size = sizeof *location + strlen(id) + 1};
    char *payload = malloc(request.payload_size);
    if (payload) stpcpy(mempcpy(payload, location, sizeof *location), id);
    sb_error err;
    int status = export_status(send_request(handle, request, payload, &err), &err, error);
    if (status == SCATTERBLAST_OK)
        status = scatterblast_wait(handle, nullptr, nullptr, nullptr, error);
    if (status != SCATTERBLAST_OK) return status;
    const char *cursor = handle->payload;
    out->id = sb_take_string(&cursor);
    out->title = sb_take_string(&cursor);
    out->letters = cursor;
    return status;
}

const char *scatterblast_get_warnings(const scatterblast *handle) { return handle->warnings; }

const char *scatterblast_version(void) { return SB_VERSION; }
