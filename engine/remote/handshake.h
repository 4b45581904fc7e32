/* Mutual authentication, which sets the keys of a channel.
 *
 *     client: sb_challenge      server: sb_challenge
 *     client: its proof         server: its proof, or zeros if the client's is invalid
 *
 * Each proof and each direction's key is the BLAKE2b hash, keyed with the token, of a distinct
 * label and both challenges, so it is valid for one connection only. A proxy that forwards the
 * handshake does not learn the keys. The client's proof comes first, so that connecting to a server
 * yields nothing against which to test guesses of the token.
 *
 * Both functions set errno if they return false: EACCES if a proof is invalid, and EPROTO if the
 * peer has a different protocol version. */
#pragma once

#include "engine/remote/channel.h"

typedef struct {
    uint64_t magic;
    uint8_t nonce[SB_KEY_SIZE];
} sb_challenge;

[[nodiscard]] bool sb_handshake_run_client(sb_channel *channel, const sb_token *token);
[[nodiscard]] bool sb_handshake_run_server(sb_channel *channel, const sb_token *token);
