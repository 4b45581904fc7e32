#include "engine/remote/server.h"

#include "engine/base/file.h"
#include "engine/remote/handshake.h"
#include "engine/remote/server_session.h"
#include "engine/remote/socket.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

constexpr int MAX_CLIENTS = 4096;
constexpr int STACK_SIZE = 256 << 10;
constexpr int RETRY_DELAY_MICROSECONDS = 100000;

typedef struct {
    sb_served_fragment fragment;
    sb_open_request expected_request;
    sb_token token;
    int timeout;
    sem_t free_slots;
} server_state;

typedef struct {
    server_state *server;
    int fd;
} client_connection;

static void close_connection(client_connection *client) {
    if (client->fd >= 0) close(client->fd);
    sem_post(&client->server->free_slots);
    free(client);
}

static void *serve_client(void *state) {
    client_connection *client = state;
    sb_channel channel = {.fd = client->fd, .timeout = client->server->timeout};
    if (sb_handshake_run_server(&channel, &client->server->token))
        sb_server_session_run(&channel, &client->server->fragment,
                              &client->server->expected_request);
    close_connection(client);
    return nullptr;
}

[[noreturn]] static void accept_clients(server_state *server, int listener) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    sem_init(&server->free_slots, 0, MAX_CLIENTS);
    for (;;) {
        if (sem_wait(&server->free_slots)) continue;
        client_connection *client = SB_NEW(client_connection, 1);
        *client = (client_connection){server, sb_socket_accept(listener)};
        pthread_t thread;
        if (client->fd >= 0 && !pthread_create(&thread, &attributes, serve_client, client))
            continue;
        close_connection(client);
        usleep(RETRY_DELAY_MICROSECONDS); /* out of descriptors or threads */
    }
}

static void handle_termination(int signal) {
    (void)signal;
    _exit(SB_OK);
}

static sb_status print_address(const server_state *server, const char *db, int listener,
                               sb_error *err) {
    char address[128];
    sb_socket_get_local_address(listener, address, sizeof address);
    sb_buffer line = {};
    sb_put_format(&line, "serving %s, fragment %u/%u, on %s\n", db, server->fragment.fragment_index,
                  server->fragment.fragment_count, address);
    sb_status status = sb_write_stdout(&line, err);
    free(line.data);
    return status;
}

static void raise_descriptor_limit(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit)) return;
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

sb_status sb_run_server(const sb_serve_options *options, sb_error *err) {
    server_state server = {.timeout = options->timeout};
    SB_TRY(sb_token_load_for_server(options->token_file, &server.token, err));
    int listener;
    SB_TRY(sb_socket_listen(options->listen, options->token_file != nullptr, &listener, err));
    signal(SIGTERM, handle_termination);
    signal(SIGINT, handle_termination);
    raise_descriptor_limit();
    sb_status status = sb_served_fragment_load(&server.fragment, options, err);
    server.expected_request =
        sb_open_request_create(options->db, server.fragment.protein, (sb_mask_request){});
    if (status == SB_OK) status = print_address(&server, options->db, listener, err);
    if (status == SB_OK) accept_clients(&server, listener);
    sb_served_fragment_release(&server.fragment);
    close(listener);
    return status;
}
