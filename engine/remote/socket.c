#include "engine/remote/socket.h"

#include "engine/base/clock.h"
#include "engine/base/memory.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

constexpr int BYTES_PER_TIMEOUT = 64 << 10;
constexpr int SOCKET_FLAGS = SOCK_NONBLOCK | SOCK_CLOEXEC;

static sb_status resolve_address(const char *address, struct addrinfo **results, sb_error *err) {
    const char *colon = strrchr(address, ':'), *port = colon ? colon + 1 : "";
    if (!*port || colon == address || port[strspn(port, "0123456789")] ||
        strtoul(port, nullptr, 10) > UINT16_MAX)
        return sb_fail(err, SB_EINPUT, "'%s' is not an address of the form HOST:PORT", address);
    size_t bracket_length = address[0] == '[' && colon[-1] == ']';
    char *host =
        sb_copy_string(address + bracket_length, (size_t)(colon - address) - 2 * bracket_length);
    struct addrinfo hints = {.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    int error_code = getaddrinfo(host, port, &hints, results);
    free(host);
    return error_code ? sb_fail(err, SB_ENETWORK, "%s: %s", address, gai_strerror(error_code))
                      : SB_OK;
}

static bool wait_for_event(int fd, short event, double deadline) {
    for (;;) {
        double remaining_seconds = deadline - sb_get_monotonic_time();
        int ready_count = remaining_seconds > 0 ? poll(&(struct pollfd){fd, event, 0}, 1,
                                                       (int)(1e3 * remaining_seconds) + 1)
                                                : 0;
        if (ready_count == 0) errno = ETIMEDOUT;
        if (ready_count >= 0 || errno != EINTR) return ready_count > 0;
    }
}

/* Requests and response headers are small, and must be sent without delay. */
static void disable_nagle(int fd) {
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
}

static bool connect_with_timeout(int fd, const struct addrinfo *peer, int timeout) {
    disable_nagle(fd);
    if (!connect(fd, peer->ai_addr, peer->ai_addrlen)) return true;
    if (errno != EINPROGRESS || !wait_for_event(fd, POLLOUT, sb_get_monotonic_time() + timeout))
        return false;
    int error_number;
    if (getsockopt(fd, SOL_SOCKET, SO_ERROR, &error_number, &(socklen_t){sizeof error_number}))
        return false;
    errno = error_number;
    return !error_number;
}

sb_status sb_socket_connect(const char *address, int timeout, int *fd, sb_error *err) {
    struct addrinfo *results;
    *fd = -1;
    SB_TRY(resolve_address(address, &results, err));
    for (const struct addrinfo *peer = results; peer && *fd < 0; peer = peer->ai_next) {
        *fd = socket(peer->ai_family, SOCK_STREAM | SOCKET_FLAGS, 0);
        if (*fd >= 0 && connect_with_timeout(*fd, peer, timeout)) break;
        sb_error_set(err, "%s: %s", address, strerror(errno));
        if (*fd >= 0) close(*fd);
        *fd = -1;
    }
    freeaddrinfo(results);
    return *fd < 0 ? SB_ENETWORK : SB_OK;
}

static bool is_loopback(const struct addrinfo *endpoint) {
    if (endpoint->ai_family == AF_INET6)
        return IN6_IS_ADDR_LOOPBACK(&((const struct sockaddr_in6 *)endpoint->ai_addr)->sin6_addr);
    const struct sockaddr_in *v4 = (const struct sockaddr_in *)endpoint->ai_addr;
    return *(const uint8_t *)&v4->sin_addr == IN_LOOPBACKNET; /* the first octet */
}

static sb_status bind_and_listen(const struct addrinfo *endpoint, const char *address, int *fd,
                                 sb_error *err) {
    *fd = socket(endpoint->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (*fd >= 0 && !setsockopt(*fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) &&
        !bind(*fd, endpoint->ai_addr, endpoint->ai_addrlen) && !listen(*fd, SOMAXCONN))
        return SB_OK;
    sb_error_set(err, "cannot listen on %s: %s", address, strerror(errno));
    if (*fd >= 0) close(*fd);
    return SB_ENETWORK;
}

sb_status sb_socket_listen(const char *address, bool allow_remote, int *fd, sb_error *err) {
    struct addrinfo *results;
    SB_TRY(resolve_address(address, &results, err));
    sb_status status = SB_EINPUT;
    if (allow_remote || is_loopback(results))
        status = bind_and_listen(results, address, fd, err);
    else
        sb_error_set(err, "%s is not a loopback address, so it requires -token_file", address);
    freeaddrinfo(results);
    return status;
}

int sb_socket_accept(int listener) {
    int fd = accept4(listener, nullptr, nullptr, SOCKET_FLAGS);
    if (fd >= 0) disable_nagle(fd);
    return fd;
}

void sb_socket_get_local_address(int fd, char *address, size_t size) {
    struct sockaddr_storage endpoint = {};
    socklen_t length = sizeof endpoint;
    char host[INET6_ADDRSTRLEN + 16] = "?", port[8] = "?";
    if (!getsockname(fd, (struct sockaddr *)&endpoint, &length))
        getnameinfo((struct sockaddr *)&endpoint, length, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV);
    snprintf(address, size, endpoint.ss_family == AF_INET6 ? "[%s]:%s" : "%s:%s", host, port);
}

static bool transfer_bytes(int fd, char *bytes, size_t size, short direction, int timeout) {
    double deadline = sb_get_monotonic_time() + timeout;
    for (size_t offset = 0, deadline_offset = 0; offset < size;) {
        ssize_t byte_count = direction == POLLOUT
                                 ? send(fd, bytes + offset, size - offset, MSG_NOSIGNAL)
                                 : recv(fd, bytes + offset, size - offset, 0);
        if (byte_count == 0) errno = ECONNRESET;
        if (byte_count > 0)
            offset += (size_t)byte_count;
        else if ((errno != EAGAIN && errno != EINTR) || !wait_for_event(fd, direction, deadline))
            return false;
        if (offset - deadline_offset >= BYTES_PER_TIMEOUT) {
            deadline_offset = offset;
            deadline = sb_get_monotonic_time() + timeout;
        }
    }
    return true;
}

bool sb_socket_send(int fd, const void *bytes, size_t size, int timeout) {
    return transfer_bytes(fd, (char *)bytes, size, POLLOUT, timeout);
}

bool sb_socket_receive(int fd, void *bytes, size_t size, int timeout) {
    return transfer_bytes(fd, bytes, size, POLLIN, timeout);
}
