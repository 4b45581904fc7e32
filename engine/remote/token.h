/* The secret that a server shares with its clients. It is the first line of -token_file, or of the
 * user's default token file: ~/.scatterblast-token, else $TMPDIR/scatterblast-UID.token. Failures
 * return SB_EINPUT. */
#pragma once

#include "engine/base/status.h"

#include <stdint.h>

constexpr int SB_KEY_SIZE = 32;

typedef struct {
    uint8_t key[SB_KEY_SIZE]; /* hash of the token line */
} sb_token;

/* `path` is -token_file, or nullptr for the default file. Both functions initialize libsodium. */
sb_status sb_token_load_for_client(const char *path, sb_token *token, sb_error *err);

/* Also creates the default file, and makes a world-accessible -token_file private. */
sb_status sb_token_load_for_server(const char *path, sb_token *token, sb_error *err);
