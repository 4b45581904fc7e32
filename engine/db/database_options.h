/* The options that say which subjects are searched, and where they are loaded from. */
#pragma once

#include "engine/db/mask_catalog.h"
#include "engine/db/subset.h"

typedef enum { SB_LOAD_AUTO, SB_LOAD_BROADCAST, SB_LOAD_ALL } sb_load_mode;

typedef struct {
    const char *db, *subject; /* exactly one is set */
    sb_subset subset;
    const char *db_soft_mask, *db_hard_mask; /* at most one is set */
    sb_load_mode db_load;
    const char *db_mirrors, *db_servers; /* comma-separated lists */
    const char *token_file;
    int db_timeout; /* seconds */
} sb_database_options;

static inline sb_mask_request sb_get_mask_request(const sb_database_options *options) {
    return options->db_hard_mask ? (sb_mask_request){options->db_hard_mask, SB_MASKS_HARD}
                                 : (sb_mask_request){options->db_soft_mask, SB_MASKS_SOFT};
}
