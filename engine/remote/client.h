/* Fetches a database from the servers of -db_servers. They may be replicas, serve one fragment
 * each, or both; their fragments need not match those of the search. */
#pragma once

#include "engine/db/partition.h"
#include "engine/db/serialized_fragment.h"
#include "engine/remote/server_pool.h"

#include <stdio.h>

/* Queries each server for its fragment and the database's `info`. Logs a
 * warning for each unreachable server, and fails if the servers' databases differ. */
sb_status sb_server_pool_read_database_info(sb_server_pool *servers, FILE *log,
                                            sb_database_info *info, sb_error *err);

/* Appends fragment `fragment_index` to `serialized`, in authenticated requests of about 8 MiB.
 * `replica_index` selects among the servers that have a range; if that one fails, another repeats
 * the failed request and continues. */
sb_status sb_server_pool_fetch_fragment(sb_server_pool *servers, const sb_database_info *info,
                                        int fragment_index, int fragment_count, int replica_index,
                                        sb_fragment_file *serialized, sb_error *err);
