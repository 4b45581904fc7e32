/* An encrypted and authenticated byte stream over a socket.
 *
 * A record is a 32-bit size, that many bytes of ChaCha20 ciphertext, and a Poly1305 tag. Each
 * direction has its own key, and its record counter is the nonce, so a record cannot be replayed,
 * reordered or reflected. Functions that return false set errno: EBADMSG for an invalid record. */
#pragma once

#include "engine/remote/token.h"

#include <stddef.h>

constexpr int SB_MAX_RECORD_SIZE = 16 << 10;
constexpr int SB_TAG_SIZE = 16;

typedef struct {
    uint8_t key[SB_KEY_SIZE];
    uint64_t record_count;
    struct {
        uint32_t size; /* excluding the tag */
        uint8_t data[SB_MAX_RECORD_SIZE + SB_TAG_SIZE];
    } record;
} sb_channel_direction;

/* The caller zero-initializes it and sets fd and timeout; the handshake sets the keys. */
typedef struct {
    int fd;
    int timeout; /* seconds */
    sb_channel_direction output, input;
    uint32_t unread_size; /* bytes of input.record not yet read */
} sb_channel;

/* Buffers `bytes` and sends full records; sb_channel_flush sends the last, partial record. */
bool sb_channel_write(sb_channel *channel, const void *bytes, size_t size);
bool sb_channel_flush(sb_channel *channel);

bool sb_channel_read(sb_channel *channel, void *bytes, size_t size);
