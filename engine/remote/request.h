/* The client side of one connection (see protocol.h). The server's responses are untrusted. Unless
 * stated otherwise, a failure returns SB_ENETWORK, and its message includes the server's
 * address. */
#pragma once

#include "engine/db/serialized_fragment.h"
#include "engine/remote/channel.h"
#include "engine/remote/protocol.h"

typedef struct {
    const char *address;
    sb_channel channel;
} sb_connection;

sb_status sb_connection_authenticate(sb_connection *connection, const sb_token *token,
                                     sb_error *err);

/* Returns SB_EDATABASE if the server has a different database. */
sb_status sb_connection_open_database(sb_connection *connection, const sb_open_request *request,
                                      sb_open_response *response, sb_error *err);

/* Appends the partitions of `range` to `serialized`. A failure may leave partial data there. */
sb_status sb_connection_fetch_range(sb_connection *connection, const sb_database_info *info,
                                    sb_partition_range range, sb_fragment_file *serialized,
                                    sb_error *err);
