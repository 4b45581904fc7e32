/* Both ends of the server's protocol. The input is first sent as a handshake and as records, which
 * must be rejected. It then patches the plaintext of a valid session: the requests, and then the
 * responses, which are encrypted afterward so that the corruption reaches the parsers. */
#include "engine/base/hash.h"
#include "engine/remote/handshake.h"
#include "engine/remote/request.h"
#include "engine/remote/server_session.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/temporary_files.h"

#include <sodium.h>
#include <sys/socket.h>
#include <unistd.h>

typedef struct {
    sb_open_request open_request;
    sb_partition_range ranges[2];
} client_requests;

constexpr int PATCH_SIZE = 3;
constexpr int PAYLOAD_OFFSET = sizeof(sb_open_response) + sizeof(uint64_t);
constexpr int MAX_RESPONSE_SIZE = 1 << 15;

static const sb_served_fragment *get_served_fragment(void) {
    static sb_served_fragment fragment;
    const char *fasta = ">a one\nMKRISTTITT\n>b\nACDEFGHIKL\n>c three\nWWWW\n>d\nMNPQRSTVWY\n";
    sb_error err;
    if (!fragment.fragment_count) {
        assert(sodium_init() >= 0);
        sb_serve_options options = {.db = sb_test_write_text_file("db", fasta)};
        assert(sb_served_fragment_load(&fragment, &options, &err) == SB_OK);
    }
    return &fragment;
}

/* Applies the 3-byte patches in `data` that select `target_id` to `target`. A patch encodes a
 * target ID, an offset from the end of the target, and the new byte. */
static void apply_patches(const uint8_t *data, size_t size, int target_id, void *target,
                          size_t length) {
    for (size_t i = 0; i + PATCH_SIZE <= size; i += PATCH_SIZE)
        if (data[i] % 4 == target_id && length)
            ((uint8_t *)target)[length - 1 - (data[i] / 4 * 256U + data[i + 1]) % length] =
                data[i + 2];
}

/* Creates a socket pair in which fds[1] reads `bytes` and then end of stream. Encryption uses an
 * all-zero key. */
static void create_loaded_socket_pair(int fds[2], const void *bytes, size_t size,
                                      bool is_encrypted) {
    assert(!socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, fds));
    sb_channel channel = {.fd = fds[0]};
    if (is_encrypted)
        assert(sb_channel_write(&channel, bytes, size) && sb_channel_flush(&channel));
    else
        assert(write(fds[0], bytes, size) == (ssize_t)size);
    assert(!shutdown(fds[0], SHUT_WR));
}

/* Asserts that `run_peer` fails on `data`, and sends at most a challenge and a proof. */
static void assert_rejected(bool (*run_peer)(sb_channel *, const sb_token *), const uint8_t *data,
                            size_t size) {
    int fds[2];
    create_loaded_socket_pair(fds, data, size, false);
    assert(!run_peer(&(sb_channel){.fd = fds[1]}, &(sb_token){{1}}));
    char response[sizeof(sb_challenge) + SB_KEY_SIZE + 1];
    assert(read(fds[0], response, sizeof response) < (ssize_t)sizeof response);
    close(fds[0]);
    close(fds[1]);
}

static bool read_first_byte(sb_channel *channel, const sb_token *token) {
    memcpy(channel->input.key, token->key, sizeof token->key);
    return sb_channel_read(channel, &(char){}, 1);
}

/* Prefixes `data` with a valid magic number or record size, so that it passes each parser's first
 * check. */
static void fuzz_unauthenticated_input(const uint8_t *data, size_t size) {
    size = SB_MIN(size, MAX_RESPONSE_SIZE);
    uint8_t message[sizeof(uint64_t) + MAX_RESPONSE_SIZE];
    const uint64_t prefixes[] = {SB_PROTOCOL_MAGIC, size / 2, size ? data[0] * 0x01010101U : 0};
    if (size) memcpy(message + sizeof *prefixes, data, size);
    for (size_t i = 0; i < countof(prefixes); i++) {
        memcpy(message, &prefixes[i], sizeof *prefixes);
        assert_rejected(sb_handshake_run_server, message, sizeof *prefixes + size);
        assert_rejected(sb_handshake_run_client, message, sizeof *prefixes + size);
        assert_rejected(read_first_byte, message, sizeof *prefixes + size);
    }
}

static size_t run_server(const client_requests *requests, const sb_open_request *expected,
                         char *response) {
    int fds[2];
    create_loaded_socket_pair(fds, requests, sizeof *requests, true);
    sb_server_session_run(&(sb_channel){.fd = fds[1]}, get_served_fragment(), expected);
    sb_channel channel = {.fd = fds[0]};
    size_t size = 0;
    while (size < MAX_RESPONSE_SIZE && sb_channel_read(&channel, response + size, 1)) size++;
    close(fds[0]);
    close(fds[1]);
    assert(size >= sizeof(sb_open_response));
    return size;
}

static uint64_t hash_fragment(const sb_fragment *fragment) {
    uint64_t hash = 0;
    for (size_t i = 0; i < fragment->count; i++) {
        const sb_volume *volume = &fragment->data[i];
        for (uint32_t index = 0; index < volume->sequence_count; index++) {
            sb_bytes header = sb_volume_get_sequence_header(volume, index);
            hash += sb_volume_is_selected(volume, index);
            hash = sb_compute_hash(hash, header.data, header.size);
            hash = sb_compute_hash(hash, sb_volume_get_sequence_data(volume, index),
                                   sb_volume_get_sequence_length(volume, index));
        }
    }
    return hash;
}

static void run_client(const char *response, size_t size, const client_requests *requests,
                       bool is_unmodified) {
    int fds[2];
    create_loaded_socket_pair(fds, response, size, true);
    sb_connection connection = {.address = "server", .channel.fd = fds[1]};
    sb_open_response open_response;
    sb_fragment_file serialized;
    sb_fragment fragment = {};
    sb_error err;
    assert(sb_fragment_file_create(&serialized, nullptr, &err) == SB_OK);
    bool is_received = sb_connection_open_database(&connection, &requests->open_request,
                                                   &open_response, &err) == SB_OK &&
                       sb_connection_fetch_range(&connection, &open_response.database_info,
                                                 requests->ranges[0], &serialized, &err) == SB_OK &&
                       sb_fragment_file_map(&serialized, true, &fragment, &err) == SB_OK;
    uint64_t hash = is_received ? hash_fragment(&fragment) : 0;
    assert(!is_unmodified || hash == hash_fragment(&get_served_fragment()->volumes));
    free(fragment.data);
    sb_spill_buffer_close(&serialized.storage);
    close(fds[0]);
    close(fds[1]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static char response[MAX_RESPONSE_SIZE];
    const client_requests valid = {{.protein = true, .name = "db"}, {{0, SB_PARTITION_COUNT}}};
    client_requests corrupt = valid;
    apply_patches(data, size, 0, corrupt.ranges, sizeof corrupt.ranges);
    if (size % 2) apply_patches(data, size, 1, &corrupt.open_request, sizeof corrupt.open_request);
    size_t length = run_server(&corrupt, &valid.open_request, response);
    assert(
        !memcmp(&corrupt.open_request, &valid.open_request, offsetof(sb_open_request, mask_mode)) ||
        length == sizeof(sb_open_response));

    length = run_server(&valid, &valid.open_request, response);
    run_client(response, length, &valid, true);
    apply_patches(data, size, 2, response + PAYLOAD_OFFSET, length - PAYLOAD_OFFSET);
    apply_patches(data, size, 3, response, PAYLOAD_OFFSET);
    run_client(response, length, &valid, false);
    fuzz_unauthenticated_input(data, size);
    return 0;
}
