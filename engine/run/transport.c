#include "engine/run/transport.h"

#include "engine/base/spillable.h"

static constexpr double WAIT_TIMEOUT = 0.2; /* seconds */

void sb_transport_release(sb_transport *transport) {
    for (size_t i = 0; i < transport->inbox.count; i++)
        sb_spillable_free(transport->inbox.data[i].body.data);
    free(transport->inbox.data);
}

void sb_transport_send(sb_transport *transport, int destination, sb_message_header header,
                       sb_buffer *body) {
    sb_message message = {header, body ? *body : (sb_buffer){}, transport->rank};
    if (body) *body = (sb_buffer){};
    if (header.kind == SB_MESSAGE_COLLECTIVE)
        transport->collective_bytes_sent += message.body.count;
    if (destination == transport->rank)
        SB_PUSH(transport->inbox, message);
    else
        transport->operations->send(transport, destination, header, message.body);
}

static bool poll_and_service(sb_transport *transport, double timeout) {
    bool has_advanced = transport->operations && transport->operations->poll(transport, timeout);
    if (transport->service_events) transport->service_events(transport->state);
    return has_advanced;
}

void sb_transport_poll(sb_transport *transport) {
    while (poll_and_service(transport, 0)) continue;
}

void sb_transport_wait(sb_transport *transport) { poll_and_service(transport, WAIT_TIMEOUT); }

void sb_transport_flush(sb_transport *transport, sb_message_kind kind) {
    while (transport->unsent_bytes[kind]) sb_transport_wait(transport);
}

static sb_message remove_message(sb_transport *transport, size_t index) {
    sb_message *slot = &transport->inbox.data[index], message = *slot;
    memmove(slot, slot + 1, (--transport->inbox.count - index) * sizeof *slot);
    return message;
}

sb_buffer sb_transport_receive_collective(sb_transport *transport, int source) {
    for (;; sb_transport_wait(transport))
        for (size_t i = 0; i < transport->inbox.count; i++) {
            const sb_message *message = &transport->inbox.data[i];
            if (message->header.kind != SB_MESSAGE_COLLECTIVE || message->source != source)
                continue;
            transport->collective_bytes_received += message->body.count;
            return remove_message(transport, i).body;
        }
}

bool sb_transport_take_message(sb_transport *transport, sb_message *message) {
    for (size_t i = 0; i < transport->inbox.count; i++) {
        if (transport->inbox.data[i].header.kind == SB_MESSAGE_COLLECTIVE) continue;
        *message = remove_message(transport, i);
        return true;
    }
    return false;
}
