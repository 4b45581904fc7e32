#include "engine/remote/request.h"

#include "engine/remote/handshake.h"

#include <errno.h>

constexpr int BLOCK_SIZE = 1 << 16;
constexpr int MAX_OVERHEAD_BYTES = 8 << 20;

static sb_status fail_connection(const sb_connection *connection, const char *cause,
                                 sb_error *err) {
    return sb_fail(err, SB_ENETWORK, "%s: %s", connection->address, cause);
}

static const char *describe_error(int error_number) {
    switch (error_number) {
    case EACCES: return "authentication failed: the server has a different token; see -token_file";
    case EPROTO: return "protocol mismatch: the peer is not this version of scatterblast serve";
    case EBADMSG: return "checksum mismatch in the received data";
    default: return strerror(error_number);
    }
}

static bool is_valid_response(const sb_open_response *response) {
    const sb_database_info *info = &response->database_info;
    return response->fragment_index < response->fragment_count &&
           response->fragment_count <= SB_PARTITION_COUNT &&
           memchr(info->title, 0, sizeof info->title) && memchr(info->date, 0, sizeof info->date) &&
           memchr(info->mask.name, 0, sizeof info->mask.name) &&
           memchr(info->mask.options, 0, sizeof info->mask.options);
}

static bool exchange_messages(sb_channel *channel, const void *request, size_t request_size,
                              void *response, size_t response_size) {
    return sb_channel_write(channel, request, request_size) && sb_channel_flush(channel) &&
           sb_channel_read(channel, response, response_size);
}

sb_status sb_connection_authenticate(sb_connection *connection, const sb_token *token,
                                     sb_error *err) {
    if (sb_handshake_run_client(&connection->channel, token)) return SB_OK;
    return fail_connection(connection, describe_error(errno), err);
}

sb_status sb_connection_open_database(sb_connection *connection, const sb_open_request *request,
                                      sb_open_response *response, sb_error *err) {
    if (!exchange_messages(&connection->channel, request, sizeof *request, response,
                           sizeof *response))
        return fail_connection(connection, describe_error(errno), err);
    if (!is_valid_response(response))
        return fail_connection(connection, describe_error(EPROTO), err);
    if (response->status == SB_OPEN_ACCEPTED) return SB_OK;
    return sb_fail(err, SB_EDATABASE, "%s does not serve a %s database named %.*s",
                   connection->address, request->protein ? "protein" : "nucleotide",
                   SB_DATABASE_NAME_SIZE, request->name);
}

static bool receive_serialized_range(sb_channel *channel, uint64_t size,
                                     sb_fragment_file *serialized) {
    char block[BLOCK_SIZE];
    for (uint64_t offset = 0; offset < size; offset += BLOCK_SIZE) {
        size_t chunk_size = SB_MIN(size - offset, BLOCK_SIZE);
        if (!sb_channel_read(channel, block, chunk_size)) return false;
        sb_fragment_file_append(serialized, block, chunk_size);
    }
    return true;
}

sb_status sb_connection_fetch_range(sb_connection *connection, const sb_database_info *info,
                                    sb_partition_range range, sb_fragment_file *serialized,
                                    sb_error *err) {
    uint64_t size;
    if (!exchange_messages(&connection->channel, &range, sizeof range, &size, sizeof size))
        return fail_connection(connection, describe_error(errno), err);
    if (size / 2 > info->byte_count + MAX_OVERHEAD_BYTES)
        return fail_connection(connection, "the response is larger than the whole database", err);
    if (receive_serialized_range(&connection->channel, size, serialized)) return SB_OK;
    return fail_connection(connection, describe_error(errno), err);
}
