/* The messages between a client and `scatterblast serve`. They follow the handshake of handshake.h,
 * on the encrypted stream of channel.h.
 *
 *     client: sb_open_request      server: sb_open_response; disconnects on a wrong database
 *     client: a partition range    server: a 64-bit size, then the serialized range
 *     ... more ranges, until the client disconnects
 *
 * A client can request only partitions of the served database. Structures are sent in their memory
 * layout; the magic number differs between builds whose layout or byte order differs. */
#pragma once

#include "engine/db/partition.h"

/* "SBSRV", version 5 */
#define SB_PROTOCOL_MAGIC (0x5342535256050000U + sizeof(sb_open_response))

constexpr int SB_DATABASE_NAME_SIZE = 256;

typedef struct {
    uint64_t protein;
    char name[SB_DATABASE_NAME_SIZE];       /* zero-padded */
    uint64_t mask_mode;                     /* an sb_mask_mode */
    char mask_algorithm[SB_MASK_NAME_SIZE]; /* zero-padded; see sb_mask_catalog_find */
} sb_open_request;

typedef enum { SB_OPEN_ACCEPTED, SB_OPEN_WRONG_DATABASE } sb_open_status;

typedef struct {
    uint64_t status;
    uint32_t fragment_index, fragment_count; /* 0 of 1 is the whole database */
    sb_database_info database_info;
} sb_open_response;

/* The request's name is `db` without its directory. */
sb_open_request sb_open_request_create(const char *db, bool protein, sb_mask_request masks);
