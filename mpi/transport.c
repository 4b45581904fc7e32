#include "mpi/transport.h"

#include "engine/base/log.h"
#include "engine/base/spillable.h"
#include "mpi/fault_tolerance.h"
#include "mpi/shared_file.h"
#include "mpi/tree_broadcast.h"
#include "mpi/wait.h"

#include <unistd.h>

enum { HEADER_TAG, CONTROL_TAG, FIRST_BODY_TAG };

constexpr int BODY_TAG_COUNT = 32000;   /* MPI guarantees tags up to 32767 */
constexpr int MAX_CHUNK_SIZE = 1 << 30; /* MPI counts are of type int */
constexpr int MAX_INCOMING_BYTES =
    32 << 20; /* above this, no receive is posted for regular messages */

/* A message is sent as an envelope, then its body in chunks. */
typedef struct {
    sb_message_header header;
    uint64_t body_size, chunk_size, body_tag;
} message_envelope;

typedef struct queued_message {
    message_envelope envelope;
    sb_buffer body;
    size_t posted_size; /* bytes of the body whose transfer has started */
    int peer;
    int request_count; /* MPI requests in flight */
    bool is_outgoing;
    struct queued_message *next; /* in arrival order */
} queued_message;

typedef struct {
    sb_transport transport; /* first, so that a pointer to it converts to one to the queue */
    MPI_Comm comm;          /* a duplicate, so that no tag matches those of the tree broadcast */
    uint64_t sent_count;
    SB_ARRAY(MPI_Request) requests;
    SB_ARRAY(queued_message *) owners; /* of each request */
    queued_message
        *posted_regular; /* receives the next regular header; nullptr above MAX_INCOMING_BYTES */
    queued_message *posted_control; /* receives the next control header; always posted */
    queued_message *incoming_head, *incoming_tail;
    size_t incoming_bytes;
    bool *is_disconnected; /* of each rank */
} message_queue;

static MPI_Request *add_request(message_queue *queue, queued_message *owner) {
    SB_PUSH(queue->requests, MPI_REQUEST_NULL);
    SB_PUSH(queue->owners, owner);
    owner->request_count++;
    return &queue->requests.data[queue->requests.count - 1];
}

/* Only one chunk of a body is in flight at a time, so that a spilled buffer is not resident all at
 * once. */
static void transfer_next_chunk(message_queue *queue, queued_message *message) {
    size_t size = SB_MIN(message->body.count - message->posted_size, message->envelope.chunk_size);
    if (!size) return;
    char *chunk = message->body.data + message->posted_size;
    int tag = (int)message->envelope.body_tag;
    MPI_Request *request = add_request(queue, message);
    message->posted_size += size;
    if (message->is_outgoing)
        MPI_Issend(chunk, (int)size, MPI_BYTE, message->peer, tag, queue->comm, request);
    else
        MPI_Irecv(chunk, (int)size, MPI_BYTE, message->peer, tag, queue->comm, request);
}

static size_t get_message_size(const queued_message *message) {
    return sizeof message->envelope + message->body.count;
}

static queued_message *post_header_receive(message_queue *queue, int tag) {
    queued_message *message = SB_NEW(queued_message, 1);
    message->peer = MPI_ANY_SOURCE;
    MPI_Irecv(&message->envelope, sizeof message->envelope, MPI_BYTE, MPI_ANY_SOURCE, tag,
              queue->comm, add_request(queue, message));
    return message;
}

/* Moves the request to index 0: Open MPI's MPI_Testany prefers the first request, so many regular
 * messages cannot delay a control message. The MPI standard allows any order, which would only be
 * slower. */
static void post_control_receive(message_queue *queue) {
    queue->posted_control = post_header_receive(queue, CONTROL_TAG);
    size_t last = queue->requests.count - 1;
    MPI_Request request = queue->requests.data[last];
    queue->requests.data[last] = queue->requests.data[0];
    queue->owners.data[last] = queue->owners.data[0];
    queue->requests.data[0] = request;
    queue->owners.data[0] = queue->posted_control;
}

static void post_receives(message_queue *queue) {
    if (!queue->posted_control) post_control_receive(queue);
    if (!queue->posted_regular && queue->incoming_bytes <= MAX_INCOMING_BYTES)
        queue->posted_regular = post_header_receive(queue, HEADER_TAG);
}

static void destroy_message(queued_message *message) {
    sb_spillable_free(message->body.data);
    free(message);
}

static void deliver_message(message_queue *queue, queued_message *message) {
    SB_PUSH(queue->transport.inbox,
            (sb_message){message->envelope.header, message->body, message->peer});
    free(message);
}

static void send_message(sb_transport *transport, int destination, sb_message_header header,
                         sb_buffer body) {
    message_queue *queue = (message_queue *)transport;
    if (queue->is_disconnected[destination]) {
        sb_spillable_free(body.data);
        return;
    }
    queued_message *message = SB_NEW(queued_message, 1);
    *message = (queued_message){
        .envelope.header = header, .body = body, .peer = destination, .is_outgoing = true};
    message->envelope.body_size = message->body.count;
    message->envelope.chunk_size = SB_MIN(sb_spillable_get_chunk_size(), MAX_CHUNK_SIZE);
    message->envelope.body_tag = FIRST_BODY_TAG + queue->sent_count++ % BODY_TAG_COUNT;
    queue->transport.unsent_bytes[header.kind] += get_message_size(message);
    int tag = header.kind < SB_MESSAGE_CONTROL_KIND_COUNT ? CONTROL_TAG : HEADER_TAG;
    /* Synchronous sends, so that completion implies that `destination` has matched the message. */
    MPI_Issend(&message->envelope, sizeof message->envelope, MPI_BYTE, destination, tag,
               queue->comm, add_request(queue, message));
    transfer_next_chunk(queue, message);
}

static void enqueue_incoming(message_queue *queue, queued_message *message, int source) {
    queue->posted_regular = nullptr;
    if (queue->is_disconnected[source]) {
        destroy_message(message);
        return;
    }
    queue->incoming_bytes += message->envelope.body_size;
    message->peer = source;
    *(queue->incoming_head ? &queue->incoming_tail->next : &queue->incoming_head) = message;
    queue->incoming_tail = message;
    if (!message->envelope.body_size) return;
    SB_SPILLABLE_RESERVE(message->body, message->envelope.body_size);
    message->body.count = message->envelope.body_size;
    transfer_next_chunk(queue, message);
}

static void complete_request(message_queue *queue, queued_message *message,
                             const MPI_Status *status) {
    message->request_count--;
    if (message == queue->posted_control) {
        queue->posted_control = nullptr;
        message->peer = status->MPI_SOURCE;
        deliver_message(queue, message);
    } else if (message == queue->posted_regular) {
        enqueue_incoming(queue, message, status->MPI_SOURCE);
    } else if (!message->request_count) {
        sb_spillable_touch(message->body.data,
                           SB_MIN(message->body.count, message->envelope.chunk_size));
        transfer_next_chunk(queue, message);
        if (!message->is_outgoing || message->request_count) return;
        queue->transport.unsent_bytes[message->envelope.header.kind] -= get_message_size(message);
        destroy_message(message);
    }
}

/* Returns the request's owner. */
static queued_message *remove_request(message_queue *queue, size_t index) {
    queued_message *owner = queue->owners.data[index];
    queue->requests.data[index] = queue->requests.data[--queue->requests.count];
    queue->owners.data[index] = queue->owners.data[--queue->owners.count];
    return owner;
}

static void deliver_complete_messages(message_queue *queue) {
    while (queue->incoming_head && !queue->incoming_head->request_count) {
        queued_message *message = queue->incoming_head;
        queue->incoming_head = message->next;
        queue->incoming_bytes -= message->envelope.body_size;
        deliver_message(queue, message);
    }
    post_receives(queue);
}

/* A transfer cannot be cancelled without the peer, and MPI may still access its buffer, so
 * unfinished messages are never freed. */
static void disconnect_rank(sb_transport *transport, int rank) {
    message_queue *queue = (message_queue *)transport;
    queue->is_disconnected[rank] = true;
    for (size_t i = queue->requests.count; i--;) {
        queued_message *message = queue->owners.data[i];
        if (message->peer != rank) continue;
        remove_request(queue, i);
        if (!--message->request_count && message->is_outgoing)
            transport->unsent_bytes[message->envelope.header.kind] -= get_message_size(message);
    }
    for (queued_message **link = &queue->incoming_head; *link;) {
        if ((*link)->peer == rank) {
            queue->incoming_bytes -= (*link)->envelope.body_size;
            *link = (*link)->next;
        } else {
            queue->incoming_tail = *link;
            link = &(*link)->next;
        }
    }
    deliver_complete_messages(queue);
}

/* The lowest surviving rank prints the error. All ranks delay their exit, so that the others detect
 * the first failure before it. */
[[noreturn]] static void exit_after_failure(const message_queue *queue, int dead_rank) {
    constexpr int EXIT_DELAY_MICROSECONDS = 300'000;
    const sb_transport *transport = &queue->transport;
    if (transport->final_status) _exit((int)*transport->final_status);
    int first_survivor = 0;
    while (queue->is_disconnected[first_survivor]) first_survivor++;
    sb_error err;
    sb_error_set(&err, "rank %d died, and the search cannot continue without it", dead_rank);
    if (transport->rank == first_survivor) sb_print_error(&err);
    usleep(EXIT_DELAY_MICROSECONDS);
    _exit(SB_EENGINE);
}

/* `peer` is that of the request that failed with `code`, or MPI_ANY_SOURCE. */
static void handle_dead_ranks(message_queue *queue, int code, int peer) {
    sb_transport *transport = &queue->transport;
    SB_AUTO_FREE sb_rank_list dead_ranks = sb_acknowledge_failures(queue->comm, code);
    if (peer != MPI_ANY_SOURCE) SB_PUSH(dead_ranks, peer);
    for (size_t i = 0; i < dead_ranks.count; i++) {
        int rank = dead_ranks.data[i];
        if (queue->is_disconnected[rank]) continue;
        disconnect_rank(transport, rank);
        SB_PUSH(transport->inbox, (sb_message){{.kind = SB_MESSAGE_RANK_DIED}, .source = rank});
    }
    if (queue->is_disconnected[0]) exit_after_failure(queue, 0);
    if (dead_ranks.count && !transport->service_events)
        exit_after_failure(queue, dead_ranks.data[0]);
}

static void repost_header_receive(message_queue *queue, size_t index) {
    queued_message *message = remove_request(queue, index);
    *(message == queue->posted_control ? &queue->posted_control : &queue->posted_regular) = nullptr;
    destroy_message(message);
    post_receives(queue);
}

static bool poll_requests(sb_transport *transport, double timeout) {
    message_queue *queue = (message_queue *)transport;
    MPI_Status status;
    int index = sb_wait_any((int)queue->requests.count, queue->requests.data, timeout, &status);
    if (status.MPI_ERROR != MPI_SUCCESS) {
        int peer = index == MPI_UNDEFINED ? MPI_ANY_SOURCE : queue->owners.data[index]->peer;
        if (index != MPI_UNDEFINED && peer == MPI_ANY_SOURCE)
            repost_header_receive(queue, (size_t)index);
        handle_dead_ranks(queue, status.MPI_ERROR, peer);
        return true;
    }
    if (index == MPI_UNDEFINED) return false;
    complete_request(queue, remove_request(queue, (size_t)index), &status);
    deliver_complete_messages(queue);
    return true;
}

static void abort_job(sb_status status) { MPI_Abort(MPI_COMM_WORLD, (int)status); }

/* Returns the lowest rank on this host. */
static int find_host_index(int rank) {
    MPI_Comm host_comm;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &host_comm);
    MPI_Bcast(&rank, 1, MPI_INT, 0, host_comm);
    MPI_Comm_free(&host_comm);
    return rank;
}

sb_transport *sb_mpi_transport_create(void) {
    static const sb_transport_operations operations = {
        send_message,        poll_requests,        disconnect_rank,      sb_tree_broadcast_fragment,
        sb_shared_file_open, sb_shared_file_write, sb_shared_file_close, abort_job};
    message_queue *queue = SB_NEW(message_queue, 1);
    sb_transport *transport = &queue->transport;
    transport->operations = &operations;
    MPI_Comm_dup(MPI_COMM_WORLD, &queue->comm);
    MPI_Comm_rank(queue->comm, &transport->rank);
    MPI_Comm_size(queue->comm, &transport->size);
    transport->host_index = find_host_index(transport->rank);
    transport->is_fault_tolerant = sb_enable_fault_tolerance(queue->comm);
    queue->is_disconnected = SB_NEW(bool, (size_t)transport->size);
    post_receives(queue);
    return transport;
}

void sb_mpi_transport_destroy(sb_transport *transport) {
    message_queue *queue = (message_queue *)transport;
    /* Only the posted header receives remain. */
    for (size_t i = 0; i < queue->requests.count; i++) {
        MPI_Cancel(&queue->requests.data[i]);
        sb_wait_request(&queue->requests.data[i]);
        destroy_message(queue->owners.data[i]);
    }
    free(queue->requests.data);
    free(queue->owners.data);
    free(queue->is_disconnected);
    MPI_Comm_free(&queue->comm);
    sb_transport_release(transport);
    free(queue);
}
