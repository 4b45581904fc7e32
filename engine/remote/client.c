#include "engine/remote/client.h"

#include "engine/base/log.h"
#include "engine/remote/request.h"
#include "engine/remote/socket.h"

#include <unistd.h>

constexpr int TARGET_REQUEST_SIZE = 8 << 20;

typedef struct {
    sb_server_pool *servers;
    const sb_database_options *options;
    sb_open_request open_request;
    sb_token token;
    sb_connection connection; /* one at a time, so that none times out while idle */
} client_state;

static sb_status init_client(client_state *client, sb_server_pool *servers, sb_error *err) {
    const sb_database_options *options = servers->options;
    *client = (client_state){.servers = servers, .options = options, .connection.channel.fd = -1};
    client->open_request =
        sb_open_request_create(options->db, servers->is_protein, sb_get_mask_request(options));
    if (!options->token_file) return SB_OK;
    return sb_token_load_for_client(options->token_file, &client->token, err);
}

static void close_connection(client_state *client) {
    if (client->connection.channel.fd >= 0) close(client->connection.channel.fd);
    client->connection = (sb_connection){.channel.fd = -1};
}

static sb_status connect_to_server(client_state *client, size_t server_index,
                                   sb_open_response *response, sb_error *err) {
    sb_connection *connection = &client->connection;
    close_connection(client);
    connection->address = client->servers->addresses.data[server_index];
    connection->channel.timeout = client->options->db_timeout;
    SB_TRY(sb_socket_connect(connection->address, connection->channel.timeout,
                             &connection->channel.fd, err));
    /* A server creates the default token file before it listens, so read it after connecting. */
    sb_error cause;
    if (!client->options->token_file &&
        sb_token_load_for_client(nullptr, &client->token, &cause) != SB_OK)
        return sb_fail(err, SB_ENETWORK, "%s: %s", connection->address, cause.text);
    SB_TRY(sb_connection_authenticate(connection, &client->token, err));
    return sb_connection_open_database(connection, &client->open_request, response, err);
}

/* Returns the end of the server's range that contains `partition`, or 0 if it has no such range. */
static uint32_t find_range_end(sb_server_state state, const sb_database_info *info,
                               uint32_t partition) {
    if (!state.fragment_count) return 0;
    sb_partition_ranges ranges = sb_compute_partition_ranges(
        info->stored_letter_count, (int)state.fragment_index, (int)state.fragment_count);
    uint32_t end = 0;
    for (size_t i = 0; i < ranges.count; i++)
        if (ranges.data[i].first <= partition && partition < ranges.data[i].end)
            end = ranges.data[i].end;
    free(ranges.data);
    return end;
}

/* Selects an available server that has the first partition of `range`, and truncates `range` to
 * what that server has. Returns false if there is none. */
static bool select_server(const sb_server_pool *servers, const sb_database_info *info,
                          int replica_index, sb_partition_range *range, size_t *server_index) {
    SB_ARRAY(size_t) replicas = {};
    for (size_t i = 0; i < servers->addresses.count; i++)
        if (find_range_end(servers->states[i], info, range->first)) SB_PUSH(replicas, i);
    if (replicas.count) {
        *server_index = replicas.data[(size_t)replica_index % replicas.count];
        uint32_t end = find_range_end(servers->states[*server_index], info, range->first);
        range->end = SB_MIN(range->end, end);
    }
    free(replicas.data);
    return replicas.count > 0;
}

static bool has_all_partitions(const sb_server_pool *servers, const sb_database_info *info) {
    size_t server_index;
    for (sb_partition_range remaining = {0, SB_PARTITION_COUNT};
         remaining.first < SB_PARTITION_COUNT;
         remaining = (sb_partition_range){remaining.end, SB_PARTITION_COUNT})
        if (!select_server(servers, info, 0, &remaining, &server_index)) return false;
    return true;
}

/* An unreachable server only adds a line to `warnings`; one with a different database is an
 * error. */
static sb_status query_servers(client_state *client, sb_database_info *info, sb_buffer *warnings,
                               sb_error *err) {
    sb_server_pool *servers = client->servers;
    sb_error cause = {"-db_servers is empty"};
    size_t available_count = 0;
    for (size_t i = 0; i < servers->addresses.count; i++) {
        sb_open_response response;
        sb_status status = connect_to_server(client, i, &response, err);
        if (status == SB_ENETWORK) {
            sb_put_format(warnings, "skipping server %s\n", err->text);
            cause = *err;
            continue;
        }
        SB_TRY(status);
        if (!available_count++) *info = response.database_info;
        SB_TRY(sb_compare_database_copies(info, &response.database_info, client->options->db,
                                          servers->addresses.data[i], err));
        servers->states[i] = (sb_server_state){response.fragment_index, response.fragment_count};
    }
    if (!available_count) return sb_fail(err, SB_ENETWORK, "no server can be used: %s", cause.text);
    if (has_all_partitions(servers, info)) return SB_OK;
    return sb_fail(err, warnings->count ? SB_ENETWORK : SB_EDATABASE,
                   "no server has one of the fragments of %s%s%s", client->options->db,
                   warnings->count ? ": " : "", warnings->count ? cause.text : "");
}

sb_status sb_server_pool_read_database_info(sb_server_pool *servers, FILE *log,
                                            sb_database_info *info, sb_error *err) {

    client_state client;
    SB_TRY(init_client(&client, servers, err));
    sb_buffer warnings = {};
    sb_status status = query_servers(&client, info, &warnings, err);
    if (status == SB_OK) sb_print_warnings(log, sb_buffer_get_string(&warnings));
    free(warnings.data);
    close_connection(&client);
    return status;
}

static sb_status request_range(client_state *client, size_t server_index,
                               const sb_database_info *info, sb_partition_range range,
                               sb_fragment_file *serialized, sb_error *err) {
    const char *address = client->servers->addresses.data[server_index];
    if (client->connection.address != address) {
        sb_open_response response;
        SB_TRY(connect_to_server(client, server_index, &response, err));
        SB_TRY(sb_compare_database_copies(info, &response.database_info, client->options->db,
                                          address, err));
    }
    return sb_connection_fetch_range(&client->connection, info, range, serialized, err);
}

static sb_status fetch_range(client_state *client, const sb_database_info *info,
                             sb_partition_range remaining, int replica_index,
                             sb_fragment_file *serialized, sb_error *err) {
    uint64_t partitions_per_request =
        (uint64_t)SB_PARTITION_COUNT * TARGET_REQUEST_SIZE / SB_MAX(info->byte_count, 1) + 1;
    while (remaining.first < remaining.end && !serialized->write_errno) {
        sb_partition_range range = {
            remaining.first,
            (uint32_t)SB_MIN(remaining.end, remaining.first + partitions_per_request)};
        size_t server_index;
        if (!select_server(client->servers, info, replica_index, &range, &server_index)) {
            sb_error cause = *err;
            return sb_fail(err, SB_ENETWORK, "all servers failed for %s: %s", client->options->db,
                           cause.text);
        }
        uint64_t previous_size = serialized->storage.file_size;
        if (request_range(client, server_index, info, range, serialized, err) == SB_OK) {
            remaining.first = range.end;
        } else {
            serialized->storage.file_size = previous_size;
            close_connection(client);
            client->servers->states[server_index] = (sb_server_state){};
            sb_error_set(&client->servers->failover_warning,
                         "failed over to a replica from server %s", err->text);
        }
    }
    return SB_OK;
}

sb_status sb_server_pool_fetch_fragment(sb_server_pool *servers, const sb_database_info *info,
                                        int fragment_index, int fragment_count, int replica_index,
                                        sb_fragment_file *serialized, sb_error *err) {
    client_state client;
    sb_status status = init_client(&client, servers, err);
    sb_partition_ranges ranges =
        sb_compute_partition_ranges(info->stored_letter_count, fragment_index, fragment_count);
    for (size_t i = 0; i < ranges.count && status == SB_OK; i++)
        status = fetch_range(&client, info, ranges.data[i], replica_index, serialized, err);
    free(ranges.data);
    close_connection(&client);
    return status;
}
