/* TCP sockets with timeouts. Functions that return false set errno. */
#pragma once

#include "engine/base/status.h"

#include <stddef.h>

/* `address` is HOST:PORT, with an IPv6 host in brackets; anything else returns SB_EINPUT. */
sb_status sb_socket_connect(const char *address, int timeout, int *fd, sb_error *err);

/* Port 0 selects a free port. Rejects a non-loopback `address` unless `allow_remote` is set. */
sb_status sb_socket_listen(const char *address, bool allow_remote, int *fd, sb_error *err);
int sb_socket_accept(int listener);
void sb_socket_get_local_address(int fd, char *address, size_t size);

/* Both fail with ETIMEDOUT if any 64 KiB take more than `timeout` seconds, so a slow peer cannot
 * hold the connection indefinitely. */
bool sb_socket_send(int fd, const void *bytes, size_t size, int timeout);
bool sb_socket_receive(int fd, void *bytes, size_t size, int timeout);
