/* The servers of -db_servers, and what is known about each. */
#pragma once

#include "engine/base/status.h"
#include "engine/base/string_list.h"
#include "engine/db/database_options.h"

#include <stdint.h>

/* The fragment that a server has. Trivially copyable. */
typedef struct {
    uint32_t fragment_index, fragment_count; /* both 0 if the server is unavailable */
} sb_server_state;

typedef struct {
    const sb_database_options *options;
    bool is_protein;
    sb_string_list addresses;
    sb_server_state *states;
    sb_error failover_warning; /* empty unless a server failed during a fetch */
} sb_server_pool;

/* Borrows `options`. Every server is unavailable until the caller calls
 * sb_server_pool_read_database_info, or copies the `states` that another rank has read. */
sb_server_pool sb_server_pool_create(const sb_database_options *options, bool is_protein);
void sb_server_pool_release(sb_server_pool *servers);
