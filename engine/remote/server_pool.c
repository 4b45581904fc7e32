#include "engine/remote/server_pool.h"

sb_server_pool sb_server_pool_create(const sb_database_options *options, bool is_protein) {
    sb_string_list addresses = sb_string_list_split(options->db_servers);
    return (sb_server_pool){options, is_protein, addresses,
                            .states = SB_NEW(sb_server_state, addresses.count)};
}

void sb_server_pool_release(sb_server_pool *servers) {
    sb_string_list_release(&servers->addresses);
    free(servers->states);
}
