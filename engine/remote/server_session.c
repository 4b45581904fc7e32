#include "engine/remote/server_session.h"

typedef struct {
    sb_channel *channel;
    bool is_connected;
    const sb_mask_algorithm *mask; /* nullptr unless the client requested one that exists */
    sb_mask_mode mask_mode;
} session_state;

static void send_bytes(void *state, const void *bytes, size_t size) {
    session_state *session = state;
    session->is_connected =
        session->is_connected && sb_channel_write(session->channel, bytes, size);
}

/* First flushes the buffered end of the previous response. */
static bool receive_request(session_state *session, void *bytes, size_t size) {
    return session->is_connected && sb_channel_flush(session->channel) &&
           sb_channel_read(session->channel, bytes, size);
}

static void select_masks(session_state *session, const sb_served_fragment *fragment,
                         const sb_open_request *request) {
    const sb_bytes name = {(const uint8_t *)request->mask_algorithm,
                           strnlen(request->mask_algorithm, SB_MASK_NAME_SIZE)};
    session->mask = sb_mask_catalog_find(&fragment->masks, name);
    session->mask_mode = request->mask_mode == SB_MASKS_HARD ? SB_MASKS_HARD : SB_MASKS_SOFT;
}

static bool handle_open_request(session_state *session, const sb_served_fragment *fragment,
                                const sb_open_request *expected) {
    sb_open_request request;
    if (!receive_request(session, &request, sizeof request)) return false;
    sb_open_response response;
    memset(&response, 0, sizeof response); /* also zeroes the padding, which is sent */
    response.status = memcmp(&request, expected, offsetof(sb_open_request, mask_mode))
                          ? SB_OPEN_WRONG_DATABASE
                          : SB_OPEN_ACCEPTED;
    response.fragment_count = 1;
    if (response.status == SB_OPEN_ACCEPTED) {
        response.fragment_index = fragment->fragment_index;
        response.fragment_count = fragment->fragment_count;
        response.database_info = fragment->database_info;
        select_masks(session, fragment, &request);
        if (session->mask) response.database_info.mask = *session->mask;
    }
    send_bytes(session, &response, sizeof response);
    return sb_channel_flush(session->channel) && response.status == SB_OPEN_ACCEPTED;
}

static void handle_range_requests(session_state *session, const sb_served_fragment *fragment) {
    sb_fragment volumes = {};
    for (sb_partition_range range; receive_request(session, &range, sizeof range);
         volumes.count = 0) {
        if (!sb_served_fragment_select_range(fragment, range, &volumes)) break;
        for (size_t i = 0; i < volumes.count; i++)
            sb_mask_catalog_select(&fragment->masks, session->mask, session->mask_mode,
                                   &volumes.data[i]);
        uint64_t size = sb_fragment_get_serialized_size(&volumes);
        send_bytes(session, &size, sizeof size);
        sb_fragment_serialize(&volumes, send_bytes, session);
    }
    free(volumes.data);
}

void sb_server_session_run(sb_channel *channel, const sb_served_fragment *fragment,
                           const sb_open_request *expected) {
    session_state session = {.channel = channel, .is_connected = true};
    if (handle_open_request(&session, fragment, expected))
        handle_range_requests(&session, fragment);
}
