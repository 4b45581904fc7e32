/* Owns a rank's fragment and the storage behind it. The fragment comes from one of four sources:
 * the files of -db or -subject, a directory of -db_mirrors, the servers of -db_servers, or another
 * rank. The last two are received into a file. */
#pragma once

#include "engine/db/serialized_fragment.h"
#include "engine/remote/server_pool.h"
#include "engine/run/resources.h"

typedef struct sb_fragment_store sb_fragment_store;

/* Where a store reads the database. */
typedef struct {
    /* Reads database_info, and prints the database's warnings. It tries every mirror or server,
     * warns about those that are unavailable, and rejects mismatching copies. Only rank 0 calls it.
     */
    sb_status (*read_info)(sb_fragment_store *store, sb_error *err);
    /* Makes fragment `fragment_index` the store's. `replica_index` selects among the servers that
     * have it. */
    sb_status (*load_fragment)(sb_fragment_store *store, int fragment_index, int fragment_count,
                               int replica_index, sb_error *err);
} sb_fragment_backend;

/* sb_server_backend is in a separate source file, so that programs that use the library need not
 * link libsodium. */
extern const sb_fragment_backend sb_file_backend, sb_server_backend;

struct sb_fragment_store {
    const sb_fragment_backend *backend;
    const sb_search_options *options;
    const sb_resources *resources;
    sb_database_info database_info; /* totals of the whole database */
    sb_database *database;          /* if this rank has opened the files or a mirror */
    sb_server_pool servers;
    sb_fragment_file file; /* the serialized fragment, if it was received */
    sb_fragment fragment;
};

/* Returns false if the database was converted from FASTA, and so is private to the rank that opened
 * it. */
static inline bool sb_is_database_mapped(const sb_database_info *database_info) {
    return database_info->date[0];
}

/* Borrows its arguments, and registers any database that it opens in resources->signal_state. */
sb_fragment_store sb_fragment_store_create(const sb_fragment_backend *backend,
                                           const sb_search_options *options,
                                           const sb_resources *resources);
void sb_fragment_store_release(sb_fragment_store *store); /* accepts a zero-initialized one */

/* Opens the files on a rank other than 0, trying the mirrors from `mirror_index` on. The caller
 * compares that copy with database_info. */
sb_status sb_fragment_store_open_files(sb_fragment_store *store, int mirror_index, sb_error *err);

/* Creates the file that receives one of `fragment_count` fragments: in memory if it fits, else in
 * the scratch directory. sb_fragment_store_map_file makes its content the store's fragment. */
sb_status sb_fragment_store_create_file(sb_fragment_store *store, int fragment_count,
                                        sb_error *err);
sb_status sb_fragment_store_map_file(sb_fragment_store *store, sb_error *err);

/* Checks -db_soft_mask and -db_hard_mask against store->database_info. */
sb_status sb_fragment_store_check_masks(const sb_fragment_store *store, sb_error *err);
