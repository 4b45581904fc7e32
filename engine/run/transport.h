/* Non-blocking messages between the ranks of a run, and the other operations that need MPI.
 *
 * A send never blocks, and a poll receives from any rank, so two ranks cannot deadlock. Messages
 * from one rank arrive in order, except that control messages, which have no body, may overtake the
 * others. Only the main thread uses a transport.
 *
 * A single process uses the loopback transport, and sends messages only to itself. mpi/ implements
 * the transport between processes. */
#pragma once

#include "engine/db/serialized_fragment.h"
#include "engine/run/output/journal.h"
#include "engine/run/run_statistics.h"

typedef enum : uint64_t {
    SB_MESSAGE_BATCH_REQUEST, /* to rank 0 */
    SB_MESSAGE_STOP,          /* to rank 0: the sender received SIGUSR1 */
    SB_MESSAGE_HEARTBEAT,     /* to rank 0; see rank_monitor.h */
    SB_MESSAGE_EXIT,          /* from rank 0: the output is closed, but a rank was lost */
    SB_MESSAGE_CONTROL_KIND_COUNT,
    SB_MESSAGE_COLLECTIVE = SB_MESSAGE_CONTROL_KIND_COUNT, /* see comm.h */
    SB_MESSAGE_BATCH,        /* the reply to SB_MESSAGE_BATCH_REQUEST */
    SB_MESSAGE_CHUNK,        /* output text, to the rank that writes it */
    SB_MESSAGE_PSSM_FILE,    /* to that rank, which forwards it to rank 0 */
    SB_MESSAGE_CHUNK_READY,  /* to rank 0: the sender has a chunk to write */
    SB_MESSAGE_CHUNK_OFFSET, /* the reply: `value` is the file offset */
    SB_MESSAGE_PROGRESS,     /* to rank 0: `value` is millionths of the batch */
    SB_MESSAGE_FAILURE,      /* to rank 0: `value` is a status, the body an sb_error */
    SB_MESSAGE_END,          /* from rank 0: the run has finished or failed */
    SB_MESSAGE_RANK_DIED,    /* from the transport itself: `source` has died */
    SB_MESSAGE_STATISTICS,   /* the reply to SB_MESSAGE_EXIT: an sb_run_statistics */
    SB_MESSAGE_KIND_COUNT
} sb_message_kind;

typedef struct {
    sb_message_kind kind;
    uint64_t value;
    sb_output_chunk chunk;
} sb_message_header;

typedef struct {
    sb_message_header header;
    sb_buffer body; /* spillable */
    int source;
} sb_message;

typedef struct sb_transport sb_transport;
typedef struct sb_comm sb_comm;
typedef struct sb_shared_file sb_shared_file; /* a file that several hosts write */

typedef struct {
    /* Starts to send to another rank, and takes ownership of `body`. */
    void (*send)(sb_transport *transport, int destination, sb_message_header header,
                 sb_buffer body);
    /* Completes one step of a transfer, and appends fully received messages to the inbox. Returns
     * false if no step completed within `timeout` seconds. */
    bool (*poll)(sb_transport *transport, double timeout);
    /* Abandons the transfers to and from a lost rank, and discards later ones. The process must
     * then exit without sb_mpi_finalize. */
    void (*disconnect)(sb_transport *transport, int rank);

    /* Collective. Copies `fragment` of the first rank of `comm` to the empty `file` of each other.
     */
    void (*broadcast_fragment)(const sb_comm *comm, const sb_fragment *fragment,
                               sb_fragment_file *file, sb_run_statistics *statistics);

    /* open_file returns nullptr on failure. The others set `cause` and return false. */
    sb_shared_file *(*open_file)(const char *path);
    bool (*write_file)(sb_shared_file *file, const sb_buffer *text, uint64_t offset,
                       sb_error *cause);
    bool (*close_file)(sb_shared_file *file, sb_error *cause);

    void (*abort_job)(sb_status status); /* terminates all ranks */
} sb_transport_operations;

struct sb_transport {
    const sb_transport_operations *operations; /* nullptr in the loopback transport */
    int rank, size;
    int host_index; /* equal on the ranks of one host */
    /* If true, the job outlives a dead rank. The transport reports it as SB_MESSAGE_RANK_DIED,
     * unless it is rank 0 or service_events is unset: this process then exits, with SB_EENGINE or,
     * if it is set, with *final_status. */
    bool is_fault_tolerant;
    const sb_status *final_status;
    SB_ARRAY(sb_message) inbox;
    size_t unsent_bytes[SB_MESSAGE_KIND_COUNT]; /* of the sends that have not completed */
    uint64_t collective_bytes_sent, collective_bytes_received;
    /* Optional. sb_transport_wait calls it, so that a blocked rank still serves the others. It may
     * send, but not wait. */
    void (*service_events)(void *state);
    void *state;
};

#define SB_LOOPBACK_TRANSPORT ((sb_transport){.size = 1})

void sb_transport_release(sb_transport *transport); /* discards the inbox */

/* Takes ownership of `body`, a spillable buffer or nullptr, and leaves it zero-initialized. */
void sb_transport_send(sb_transport *transport, int destination, sb_message_header header,
                       sb_buffer *body);

/* Advances the transfers as far as possible without blocking. */
void sb_transport_poll(sb_transport *transport);

/* One iteration of every blocking loop: polls with a short timeout, then calls service_events. */
void sb_transport_wait(sb_transport *transport);

/* Waits until the destinations have accepted all messages of `kind` that this rank has sent. */
void sb_transport_flush(sb_transport *transport, sb_message_kind kind);

/* Waits for the next SB_MESSAGE_COLLECTIVE from `source`, and returns its body. */
sb_buffer sb_transport_receive_collective(sb_transport *transport, int source);

/* Moves the oldest message of any other kind to *message. Returns false if there is none. */
bool sb_transport_take_message(sb_transport *transport, sb_message *message);
