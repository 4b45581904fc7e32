/* The backend of a fragment store for -db_servers. */
#include "engine/remote/client.h"
#include "engine/run/fragment_store.h"

static sb_status read_server_info(sb_fragment_store *store, sb_error *err) {
    SB_TRY(sb_server_pool_read_database_info(&store->servers, store->resources->log,
                                             &store->database_info, err));
    return sb_fragment_store_check_masks(store, err);
}

static sb_status download_fragment(sb_fragment_store *store, int fragment_index, int fragment_count,
                                   int replica_index, sb_error *err) {
    SB_TRY(sb_fragment_store_create_file(store, fragment_count, err));
    SB_TRY(sb_server_pool_fetch_fragment(&store->servers, &store->database_info, fragment_index,
                                         fragment_count, replica_index, &store->file, err));
    return sb_fragment_store_map_file(store, err);
}

const sb_fragment_backend sb_server_backend = {read_server_info, download_fragment};
