#include "engine/run/comm.h"

#include "engine/base/spillable.h"
#include "engine/hits/hit_key.h"

/* One step of recursive halving: the half of a rank range that contains this rank, and the other
 * half. */
typedef struct {
    sb_rank_range local_half, remote_half;
    int partner;     /* this rank's partner in remote_half */
    int first_peer;  /* the first rank whose partner is this rank, if < remote_half.end */
    int peer_stride; /* distance between such ranks */
} halving_step;

static halving_step split_ranks(const sb_comm *comm, sb_rank_range ranks) {
    int middle = (ranks.first + ranks.end) / 2;
    sb_rank_range low = {ranks.first, middle}, high = {middle, ranks.end};
    sb_rank_range local_half = comm->rank < middle ? low : high,
                  remote_half = comm->rank < middle ? high : low;
    int index = comm->rank - local_half.first;
    return (halving_step){.local_half = local_half,
                          .remote_half = remote_half,
                          .partner =
                              remote_half.first + index % (remote_half.end - remote_half.first),
                          .first_peer = remote_half.first + index,
                          .peer_stride = local_half.end - local_half.first};
}

static sb_item_range get_owned_items(const sb_comm *comm, sb_rank_range owners, size_t item_count) {
    return (sb_item_range){sb_comm_get_first_item(comm, owners.first, item_count),
                           sb_comm_get_first_item(comm, owners.end, item_count)};
}

/* Blocks until the send completes, since MPI makes no progress while this rank computes. */
static void send_message(const sb_comm *comm, int destination, sb_buffer *message) {
    sb_transport_send(comm->transport, sb_comm_get_world_rank(comm, destination),
                      (sb_message_header){.kind = SB_MESSAGE_COLLECTIVE}, message);
    sb_transport_flush(comm->transport, SB_MESSAGE_COLLECTIVE);
}

static sb_buffer receive_message(const sb_comm *comm, int source) {
    return sb_transport_receive_collective(comm->transport, sb_comm_get_world_rank(comm, source));
}

static void send_copy(const sb_comm *comm, int destination, const void *bytes, size_t size) {
    sb_buffer message = {};
    sb_spillable_append(&message, bytes, size);
    send_message(comm, destination, &message);
}

void sb_comm_broadcast(const sb_comm *comm, sb_buffer *bytes) {
    for (sb_rank_range ranks = {0, comm->size}; ranks.end - ranks.first > 1;) {
        halving_step step = split_ranks(comm, ranks);
        if (comm->rank == ranks.first) {
            send_copy(comm, step.remote_half.first, bytes->data, bytes->count);
        } else if (comm->rank == step.local_half.first) {
            free(bytes->data);
            *bytes = receive_message(comm, ranks.first);
            sb_spillable_detach(bytes);
        }
        ranks = step.local_half;
    }
}

/* Sends and empties `lists`. The message is list_count + 1 byte offsets, followed by the lists. */
static void send_lists(const sb_comm *comm, int destination, sb_buffer *lists, size_t list_count) {
    sb_buffer message = {};
    uint64_t offset = (list_count + 1) * sizeof offset;
    for (size_t i = 0; i <= list_count; i++) {
        sb_spillable_append(&message, &offset, sizeof offset);
        if (i < list_count) offset += lists[i].count;
    }
    SB_SPILLABLE_RESERVE(message, offset);
    for (size_t i = 0; i < list_count; i++) sb_spillable_move(&message, &lists[i]);
    send_message(comm, destination, &message);
}

static void merge_list(sb_buffer *list, const char *remote_records, size_t remote_size,
                       sb_merge_rule rule) {
    sb_buffer merged = {};
    SB_SPILLABLE_RESERVE(merged, list->count + remote_size);
    size_t local_offset = 0, remote_offset = 0;
    for (size_t record_count = 0; record_count < rule.max_records &&
                                  (local_offset < list->count || remote_offset < remote_size);
         record_count++) {
        bool is_local =
            remote_offset == remote_size ||
            (local_offset < list->count &&
             sb_compare_hit_keys(list->data + local_offset, remote_records + remote_offset) < 0);
        const char *record = is_local ? list->data + local_offset : remote_records + remote_offset;
        size_t record_size = rule.get_record_size(record);
        sb_spillable_append(&merged, record, record_size);
        *(is_local ? &local_offset : &remote_offset) += record_size;
    }
    sb_spillable_free(list->data);
    *list = merged;
}

static void receive_and_merge_lists(const sb_comm *comm, int source, sb_buffer *lists,
                                    size_t list_count, sb_merge_rule rule, int thread_count) {
    sb_buffer message = receive_message(comm, source);
    const uint64_t *offsets = (const uint64_t *)message.data;
#pragma omp parallel for schedule(dynamic, 8) num_threads(thread_count)
    for (size_t i = 0; i < list_count; i++)
        if (offsets[i] < offsets[i + 1])
            merge_list(&lists[i], message.data + offsets[i], offsets[i + 1] - offsets[i], rule);
    sb_spillable_free(message.data);
}

void sb_comm_merge_lists(const sb_comm *comm, sb_buffer *lists, size_t list_count,
                         sb_merge_rule rule, int thread_count) {
    for (sb_rank_range ranks = {0, comm->size}; ranks.end - ranks.first > 1;) {
        halving_step step = split_ranks(comm, ranks);
        sb_item_range kept = get_owned_items(comm, step.local_half, list_count),
                      sent = get_owned_items(comm, step.remote_half, list_count);
        if (sent.first < sent.end)
            send_lists(comm, step.partner, lists + sent.first, sent.end - sent.first);
        if (kept.first == kept.end) return;
        for (int source = step.first_peer; source < step.remote_half.end;
             source += step.peer_stride)
            receive_and_merge_lists(comm, source, lists + kept.first, kept.end - kept.first, rule,
                                    thread_count);
        ranks = step.local_half;
    }
}

/* Recursive doubling: the steps of sb_comm_merge_lists in reverse order. */
static void allgather_in_range(const sb_comm *comm, sb_rank_range ranks, char *bytes,
                               size_t item_count, size_t item_size) {
    if (ranks.end - ranks.first == 1) return;
    halving_step step = split_ranks(comm, ranks);
    sb_item_range local_items = get_owned_items(comm, step.local_half, item_count),
                  remote_items = get_owned_items(comm, step.remote_half, item_count);
    if (local_items.first < local_items.end) {
        allgather_in_range(comm, step.local_half, bytes, item_count, item_size);
        for (int destination = step.first_peer; destination < step.remote_half.end;
             destination += step.peer_stride)
            send_copy(comm, destination, bytes + local_items.first * item_size,
                      (local_items.end - local_items.first) * item_size);
    }
    if (remote_items.first == remote_items.end) return;
    sb_buffer message = receive_message(comm, step.partner);
    memcpy(bytes + remote_items.first * item_size, message.data, message.count);
    sb_spillable_free(message.data);
}

void sb_comm_allgather_items(const sb_comm *comm, void *array, size_t item_count,
                             size_t item_size) {
    allgather_in_range(comm, (sb_rank_range){0, comm->size}, array, item_count, item_size);
}

/* Combines the bytes of higher ranks into those of lower ranks. */
typedef void reduce_operation(sb_buffer *lower, const sb_buffer *higher);

static void keep_first_nonempty(sb_buffer *lower, const sb_buffer *higher) {
    if (!lower->count) sb_put_bytes(lower, higher->data, higher->count);
}

static void keep_min(sb_buffer *lower, const sb_buffer *higher) {
    *(uint64_t *)lower->data = SB_MIN(*(uint64_t *)lower->data, *(const uint64_t *)higher->data);
}

static void add_values(sb_buffer *lower, const sb_buffer *higher) {
    *(uint64_t *)lower->data += *(const uint64_t *)higher->data;
}

/* Leaves the result on ranks.first. */
static void reduce_in_range(const sb_comm *comm, sb_rank_range ranks, sb_buffer *bytes,
                            reduce_operation *combine) {
    if (ranks.end - ranks.first == 1) return;
    halving_step step = split_ranks(comm, ranks);
    reduce_in_range(comm, step.local_half, bytes, combine);
    if (comm->rank == ranks.first) {
        sb_buffer remote_bytes = receive_message(comm, step.remote_half.first);
        combine(bytes, &remote_bytes);
        sb_spillable_free(remote_bytes.data);
    } else if (comm->rank == step.local_half.first) {
        send_copy(comm, ranks.first, bytes->data, bytes->count);
    }
}

/* For small values. It sends two messages per rank, whatever the size of `comm`. */
static void allreduce(const sb_comm *comm, sb_buffer *bytes, reduce_operation *combine) {
    reduce_in_range(comm, (sb_rank_range){0, comm->size}, bytes, combine);
    sb_comm_broadcast(comm, bytes);
}

static void allgatherv_in_range(const sb_comm *comm, sb_rank_range ranks, sb_buffer *bytes) {
    if (ranks.end - ranks.first == 1) return;
    halving_step step = split_ranks(comm, ranks);
    allgatherv_in_range(comm, step.local_half, bytes);
    for (int destination = step.first_peer; destination < step.remote_half.end;
         destination += step.peer_stride)
        send_copy(comm, destination, bytes->data, bytes->count);
    sb_buffer remote_bytes = receive_message(comm, step.partner);
    sb_spillable_detach(&remote_bytes);
    bool is_local_first = step.local_half.first == ranks.first;
    sb_buffer second = is_local_first ? remote_bytes : *bytes;
    if (!is_local_first) *bytes = remote_bytes;
    sb_put_bytes(bytes, second.data, second.count);
    free(second.data);
}

void sb_comm_allgatherv(const sb_comm *comm, sb_buffer *bytes) {
    allgatherv_in_range(comm, (sb_rank_range){0, comm->size}, bytes);
}

static void allgather_in_subgroup(void *comm, sb_buffer *bytes) { sb_comm_allgatherv(comm, bytes); }

sb_subgroup sb_comm_get_subgroup(sb_comm *comm) {
    return (sb_subgroup){(size_t)comm->rank, (size_t)comm->size - 1, allgather_in_subgroup, comm};
}

void sb_comm_arrive_at_root(const sb_comm *comm) {
    SB_AUTO_FREE sb_buffer empty = {};
    reduce_in_range(comm, (sb_rank_range){0, comm->size}, &empty, keep_first_nonempty);
}

void sb_comm_barrier(const sb_comm *comm) {
    sb_comm_arrive_at_root(comm);
    sb_comm_broadcast_value(comm, nullptr, 0);
}

void *sb_comm_allgather(const sb_comm *comm, const void *value, size_t size) {
    char *values = sb_alloc((size_t)comm->size, size);
    memcpy(values + (size_t)comm->rank * size, value, size);
    sb_comm_allgather_items(comm, values, (size_t)comm->size, size);
    return values;
}

static uint64_t allreduce_value(const sb_comm *comm, uint64_t value, reduce_operation *combine) {
    SB_AUTO_FREE sb_buffer bytes = {};
    sb_put_bytes(&bytes, &value, sizeof value);
    allreduce(comm, &bytes, combine);
    memcpy(&value, bytes.data, sizeof value);
    return value;
}

uint64_t sb_comm_allreduce_min(const sb_comm *comm, uint64_t value) {
    return allreduce_value(comm, value, keep_min);
}

uint64_t sb_comm_allreduce_sum(const sb_comm *comm, uint64_t value) {
    return allreduce_value(comm, value, add_values);
}

void sb_comm_broadcast_value(const sb_comm *comm, void *value, size_t size) {
    sb_buffer bytes = {};
    sb_put_bytes(&bytes, value, size);
    sb_comm_broadcast(comm, &bytes);
    if (size) memcpy(value, bytes.data, size);
    free(bytes.data);
}

sb_status sb_comm_reduce_status(const sb_comm *comm, sb_status local_status, sb_error *err) {
    sb_buffer failure = {}; /* a status byte, and a NUL-terminated message */
    if (local_status != SB_OK) {
        sb_put_char(&failure, (char)local_status);
        sb_put_bytes(&failure, err->text, strlen(err->text) + 1);
    }
    allreduce(comm, &failure, keep_first_nonempty);
    sb_status status =
        failure.count ? sb_fail(err, (sb_status)failure.data[0], "%s", failure.data + 1) : SB_OK;
    free(failure.data);
    return status;
}

sb_comm sb_comm_split(const sb_comm *comm, int color) {
    sb_comm part = {comm->transport, .rank = -1};
    if (!comm->size) return part;
    int *colors = sb_comm_allgather(comm, &color, sizeof color);
    part.world_ranks = SB_NEW(int, (size_t)comm->size);
    for (int rank = 0; color >= 0 && rank < comm->size; rank++) {
        if (rank == comm->rank) part.rank = part.size;
        if (colors[rank] == color)
            part.world_ranks[part.size++] = sb_comm_get_world_rank(comm, rank);
    }
    free(colors);
    return part;
}

void sb_comm_release(sb_comm *comm) { free(comm->world_ranks); }
