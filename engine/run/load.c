#include "engine/run/load.h"

#include "engine/base/hash.h"

#include <limits.h>
#include <unistd.h>

typedef struct {
    const sb_comm *world;
    sb_comm leader_comm, host_comm; /* this fragment's ranks: one per host; those on this host */
    sb_layout layout;
    int fragment_index, fragment_count;
    int mirror_index; /* balances readers over mirrors and replicas */
    bool all_leaders_read, is_reader, lacks_file_access;
    sb_fragment_store *store;
    sb_run_statistics *statistics;
} loader_state;

void sb_broadcast_database_info(const sb_comm *world, sb_fragment_store *store) {
    sb_comm_broadcast_value(world, &store->database_info, sizeof store->database_info);
    if (!store->options->database.db_servers) return;
    sb_server_pool *servers = &store->servers;

    sb_comm_broadcast_value(world, servers->states,
                            servers->addresses.count * sizeof *servers->states);
}

static const char *get_host_name(char name[static HOST_NAME_MAX + 1]) {
    return gethostname(name, HOST_NAME_MAX + 1) ? "another host" : name;
}

static sb_status open_files(loader_state *loader, sb_error *err) {
    sb_fragment_store *store = loader->store;
    if (store->database) return SB_OK;
    char host[HOST_NAME_MAX + 1];
    sb_error cause;
    sb_status status = sb_fragment_store_open_files(store, loader->mirror_index, &cause);
    if (status != SB_OK)
        return sb_fail(err, status, "rank %d on %s: %s", loader->world->rank, get_host_name(host),
                       cause.text);

    return sb_compare_database_copies(&store->database_info, sb_database_get_info(store->database),
                                      store->options->database.db, get_host_name(host), err);
}

static sb_status load_from_source(loader_state *loader, sb_error *err) {
    if (!loader->store->options->database.db_servers) SB_TRY(open_files(loader, err));
    return loader->store->backend->load_fragment(loader->store, loader->fragment_index,
                                                 loader->fragment_count, loader->mirror_index, err);
}

static sb_status read_fragment(loader_state *loader, sb_error *err) {
    sb_fragment_store *store = loader->store;
    const sb_database_options *options = &store->options->database;
    bool is_private = !options->db_servers && !sb_is_database_mapped(&store->database_info) &&
                      loader->world->rank;
    sb_status status = is_private ? SB_OK : load_from_source(loader, err);
    loader->lacks_file_access = is_private || (!options->db_servers && !store->database &&
                                               options->db_load == SB_LOAD_AUTO);
    if (loader->lacks_file_access)
        return sb_fragment_store_create_file(store, loader->fragment_count, err);
    loader->statistics->counters[SB_BYTES_FROM_SOURCE] += sb_fragment_count_bytes(&store->fragment);
    return status;
}

/* Collective. Copies `fragment` of the first rank of `comm` to the stores of the others. */
static sb_status broadcast_fragment(loader_state *loader, const sb_comm *comm,
                                    const sb_fragment *fragment, sb_error *err) {
    comm->transport->operations->broadcast_fragment(comm, fragment, &loader->store->file,
                                                    loader->statistics);
    return comm->rank ? sb_fragment_store_map_file(loader->store, err) : SB_OK;
}

/* Collective on rank 0 and `destination`. */
static sb_status transfer_fragment(loader_state *loader, int destination,
                                   const sb_fragment *fragment, sb_error *err) {
    sb_comm pair = {loader->world->transport, .rank = loader->world->rank != 0, .size = 2,
                    .world_ranks = (int[]){0, destination}};
    return broadcast_fragment(loader, &pair, fragment, err);
}

/* After a failure the remaining ranks receive empty fragments, so that they do not block. */
static sb_status send_to_diskless_ranks(loader_state *loader, sb_error *err) {
    const sb_comm *world = loader->world;
    SB_AUTO_FREE bool *is_diskless =
        sb_comm_allgather(world, &loader->lacks_file_access, sizeof(bool));
    if (loader->lacks_file_access) return transfer_fragment(loader, world->rank, nullptr, err);
    sb_status status = SB_OK;
    for (int rank = 1; world->rank == 0 && rank < world->size; rank++) {
        if (!is_diskless[rank]) continue;
        SB_AUTO_FREE sb_fragment fragment = {};
        if (status == SB_OK)
            status = sb_database_map_fragment(loader->store->database,
                                              sb_layout_get_fragment_index(loader->layout, rank),
                                              loader->fragment_count, &fragment, err);
        loader->statistics->counters[SB_BYTES_FROM_SOURCE] += sb_fragment_count_bytes(&fragment);
        SB_TRY(transfer_fragment(loader, rank, &fragment, err));
    }
    return status;
}

static void add_to_hash(void *hasher, const void *bytes, size_t size) {
    sb_hasher_update(hasher, bytes, size);
}

/* A fingerprint covers only the ends of large files, so hosts that read the same fragment compare a
 * hash of all its bytes. */
static sb_status compare_copies(loader_state *loader, sb_error *err) {
    sb_hasher *hasher = sb_hasher_create(0);
    sb_fragment_serialize(&loader->store->fragment, add_to_hash, hasher);
    if (sb_comm_equals_root_value(&loader->leader_comm, sb_hasher_finalize(hasher))) return SB_OK;
    char host[HOST_NAME_MAX + 1];
    return sb_set_copy_mismatch_error(loader->store->options->database.db, get_host_name(host),
                                      err);
}

static sb_status distribute_across_hosts(loader_state *loader, sb_error *err) {
    const sb_fragment_store *store = loader->store;
    if (loader->leader_comm.size < 2) return SB_OK;
    if (!loader->all_leaders_read)
        return broadcast_fragment(loader, &loader->leader_comm, &store->fragment, err);
    bool from_files =
        sb_is_database_mapped(&store->database_info) && !store->options->database.db_servers;
    return from_files ? compare_copies(loader, err) : SB_OK;
}

/* A database that rank 0 converted from FASTA is in private memory: copies the fragment to a file
 * that other ranks can map. */
static sb_status make_fragment_shareable(loader_state *loader, sb_error *err) {
    sb_fragment_store *store = loader->store;
    if (store->file.storage.fd >= 0 || sb_is_database_mapped(&store->database_info)) return SB_OK;
    SB_TRY(sb_fragment_store_create_file(store, loader->fragment_count, err));
    sb_fragment_serialize(&store->fragment, sb_fragment_file_append, &store->file);
    return sb_fragment_store_map_file(store, err);
}

static sb_status map_fragment_on_host(loader_state *loader, sb_error *err) {
    if (loader->host_comm.size < 2) return SB_OK;
    sb_fragment_store *store = loader->store;
    SB_TRY(sb_comm_reduce_status(
        &loader->host_comm, loader->host_comm.rank ? SB_OK : make_fragment_shareable(loader, err),
        err));
    struct {
        int64_t pid, fd, mirror_index;
        uint64_t size;
    } leader = {getpid(), store->file.storage.fd, loader->mirror_index,
                store->file.storage.file_size};
    sb_comm_broadcast_value(&loader->host_comm, &leader, sizeof leader);
    if (loader->host_comm.rank == 0) return SB_OK;
    loader->mirror_index = (int)leader.mirror_index; /* the same mirror, to share the page cache */
    if (leader.fd < 0) return load_from_source(loader, err);
    SB_TRY(sb_fragment_file_open_shared(&store->file, (pid_t)leader.pid, (int)leader.fd,
                                        leader.size, err));
    return sb_fragment_store_map_file(store, err);
}

/* Collective. Prints one warning only, since all readers may have tried the same unavailable
 * server. */
static void warn_about_failover(const loader_state *loader) {
    sb_error warning = loader->store->servers.failover_warning;
    if (sb_comm_reduce_status(loader->world, warning.text[0] ? SB_ENETWORK : SB_OK, &warning) !=
        SB_OK)
        sb_print_warnings(loader->store->resources->log, warning.text);
}

static sb_status load_fragments(loader_state *loader, sb_error *err) {
    sb_status status = SB_OK;
    if (loader->is_reader)
        status = read_fragment(loader, err);
    else if (loader->leader_comm.size)
        status = sb_fragment_store_create_file(loader->store, loader->fragment_count, err);
    SB_TRY(sb_comm_reduce_status(loader->world, status, err));
    if (loader->store->options->database.db_servers) warn_about_failover(loader);
    SB_TRY(sb_comm_reduce_status(loader->world, send_to_diskless_ranks(loader, err), err));
    SB_TRY(sb_comm_reduce_status(loader->world, distribute_across_hosts(loader, err), err));
    SB_TRY(sb_comm_reduce_status(loader->world, map_fragment_on_host(loader, err), err));
    /* Ranks that received a copy cannot detect that the files changed during the transfer. */
    return sb_comm_reduce_status(
        loader->world, sb_check_mapped_database(loader->store->resources->signal_state, err), err);
}

sb_status sb_load_fragments(const sb_comm *world, sb_layout layout, sb_fragment_store *store,
                            sb_run_statistics *statistics, sb_error *err) {
    loader_state loader = {
        .world = world, .layout = layout, .store = store, .statistics = statistics};
    loader.fragment_index = sb_layout_get_fragment_index(layout, world->rank);
    loader.fragment_count = sb_layout_count_distinct_fragments(layout);
    sb_comm fragment_comm = sb_comm_split(world, loader.fragment_index);
    loader.host_comm = sb_comm_split(&fragment_comm, world->transport->host_index);
    loader.leader_comm = sb_comm_split(&fragment_comm, loader.host_comm.rank == 0 ? 0 : -1);
    loader.all_leaders_read = store->options->database.db_load == SB_LOAD_ALL;
    loader.is_reader =
        loader.leader_comm.size && (loader.all_leaders_read || loader.leader_comm.rank == 0);
    loader.mirror_index = loader.leader_comm.rank * loader.fragment_count + loader.fragment_index;
    sb_status status = load_fragments(&loader, err);
    sb_comm_release(&loader.leader_comm);
    sb_comm_release(&loader.host_comm);
    sb_comm_release(&fragment_comm);
    return status;
}
