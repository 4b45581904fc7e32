#include "engine/remote/handshake.h"

#include "engine/remote/protocol.h"
#include "engine/remote/socket.h"

#include <errno.h>
#include <sodium.h>

typedef enum { CLIENT_PROOF, SERVER_PROOF, CLIENT_KEY, SERVER_KEY } derivation_label;

typedef struct {
    sb_challenge client, server;
} challenge_pair;

static sb_challenge create_challenge(void) {
    sb_challenge challenge = {.magic = SB_PROTOCOL_MAGIC};
    randombytes_buf(challenge.nonce, sizeof challenge.nonce);
    return challenge;
}

static void derive_secret(const sb_token *token, const challenge_pair *challenges,
                          derivation_label label, uint8_t secret[SB_KEY_SIZE]) {
    uint8_t message[1 + sizeof *challenges] = {(uint8_t)label};
    memcpy(message + 1, challenges, sizeof *challenges);
    crypto_generichash(secret, SB_KEY_SIZE, message, sizeof message, token->key, sizeof token->key);
}

static bool check_condition(bool condition, int error_number) {
    if (!condition) errno = error_number;
    return condition;
}

static bool receive_challenge(const sb_channel *channel, sb_challenge *challenge) {
    return sb_socket_receive(channel->fd, challenge, sizeof *challenge, channel->timeout);
}

static bool send_challenge(const sb_channel *channel, const sb_challenge *challenge) {
    return sb_socket_send(channel->fd, challenge, sizeof *challenge, channel->timeout);
}

static bool send_proof(const sb_channel *channel, const sb_token *token,
                       const challenge_pair *challenges, derivation_label label) {
    uint8_t proof[SB_KEY_SIZE];
    derive_secret(token, challenges, label, proof);
    return sb_socket_send(channel->fd, proof, sizeof proof, channel->timeout);
}

static bool verify_proof(const sb_channel *channel, const sb_token *token,
                         const challenge_pair *challenges, derivation_label label) {
    uint8_t expected[SB_KEY_SIZE], actual[SB_KEY_SIZE];
    derive_secret(token, challenges, label, expected);
    return sb_socket_receive(channel->fd, actual, sizeof actual, channel->timeout) &&
           check_condition(!sodium_memcmp(expected, actual, sizeof actual), EACCES);
}

bool sb_handshake_run_client(sb_channel *channel, const sb_token *token) {
    challenge_pair challenges = {.client = create_challenge()};
    if (!send_challenge(channel, &challenges.client) ||
        !receive_challenge(channel, &challenges.server) ||
        !check_condition(challenges.server.magic == SB_PROTOCOL_MAGIC, EPROTO) ||
        !send_proof(channel, token, &challenges, CLIENT_PROOF) ||
        !verify_proof(channel, token, &challenges, SERVER_PROOF))
        return false;
    derive_secret(token, &challenges, CLIENT_KEY, channel->output.key);
    derive_secret(token, &challenges, SERVER_KEY, channel->input.key);
    return true;
}

bool sb_handshake_run_server(sb_channel *channel, const sb_token *token) {
    challenge_pair challenges = {.server = create_challenge()};
    if (!receive_challenge(channel, &challenges.client) ||
        !send_challenge(channel, &challenges.server) ||
        !check_condition(challenges.client.magic == SB_PROTOCOL_MAGIC, EPROTO))
        return false;
    if (!verify_proof(channel, token, &challenges, CLIENT_PROOF)) {
        static const uint8_t rejection[SB_KEY_SIZE];
        if (errno == EACCES)
            sb_socket_send(channel->fd, rejection, sizeof rejection, channel->timeout);
        return false;
    }
    derive_secret(token, &challenges, SERVER_KEY, channel->output.key);
    derive_secret(token, &challenges, CLIENT_KEY, channel->input.key);
    return send_proof(channel, token, &challenges, SERVER_PROOF);
}
