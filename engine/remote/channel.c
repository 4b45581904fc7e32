#include "engine/remote/channel.h"

#include "engine/base/memory.h"
#include "engine/remote/socket.h"

#include <errno.h>
#include <sodium.h>
#include <string.h>

static_assert(SB_KEY_SIZE == crypto_aead_chacha20poly1305_ietf_KEYBYTES &&
                  SB_TAG_SIZE == crypto_aead_chacha20poly1305_ietf_ABYTES,
              "the sizes must match libsodium's");

typedef struct {
    uint8_t bytes[crypto_aead_chacha20poly1305_ietf_NPUBBYTES];
} record_nonce;

static record_nonce generate_nonce(sb_channel_direction *direction) {
    record_nonce nonce = {{0}};
    memcpy(nonce.bytes, &direction->record_count, sizeof direction->record_count);
    direction->record_count++;
    return nonce;
}

bool sb_channel_flush(sb_channel *channel) {
    sb_channel_direction *output = &channel->output;
    uint32_t size = output->record.size;
    if (!size) return true;
    record_nonce nonce = generate_nonce(output);
    crypto_aead_chacha20poly1305_ietf_encrypt(output->record.data, nullptr, output->record.data,
                                              size, nullptr, 0, nullptr, nonce.bytes, output->key);
    bool is_sent = sb_socket_send(channel->fd, &output->record, sizeof size + size + SB_TAG_SIZE,
                                  channel->timeout);
    output->record.size = 0;
    return is_sent;
}

bool sb_channel_write(sb_channel *channel, const void *bytes, size_t size) {
    sb_channel_direction *output = &channel->output;
    for (size_t offset = 0; offset < size;) {
        if (output->record.size == SB_MAX_RECORD_SIZE && !sb_channel_flush(channel)) return false;
        size_t count = SB_MIN(size - offset, SB_MAX_RECORD_SIZE - output->record.size);
        memcpy(output->record.data + output->record.size, (const char *)bytes + offset, count);
        output->record.size += (uint32_t)count;
        offset += count;
    }
    return true;
}

static bool reject_record(void) {
    errno = EBADMSG;
    return false;
}

static bool receive_record(sb_channel *channel) {
    sb_channel_direction *input = &channel->input;
    uint32_t size;
    if (!sb_socket_receive(channel->fd, &size, sizeof size, channel->timeout)) return false;
    if (!size || size > SB_MAX_RECORD_SIZE) return reject_record();
    uint8_t *data = input->record.data;
    if (!sb_socket_receive(channel->fd, data, size + SB_TAG_SIZE, channel->timeout)) return false;
    record_nonce nonce = generate_nonce(input);
    if (crypto_aead_chacha20poly1305_ietf_decrypt(data, nullptr, nullptr, data, size + SB_TAG_SIZE,
                                                  nullptr, 0, nonce.bytes, input->key))
        return reject_record();
    channel->unread_size = input->record.size = size;
    return true;
}

bool sb_channel_read(sb_channel *channel, void *bytes, size_t size) {
    const sb_channel_direction *input = &channel->input;
    for (size_t offset = 0; offset < size;) {
        if (!channel->unread_size && !receive_record(channel)) return false;
        size_t count = SB_MIN(size - offset, channel->unread_size);
        memcpy((char *)bytes + offset,
               input->record.data + input->record.size - channel->unread_size, count);
        channel->unread_size -= (uint32_t)count;
        offset += count;
    }
    return true;
}
