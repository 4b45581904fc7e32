#include "library/protocol.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>

bool sb_send_bytes(int socket, const void *bytes, size_t size) {
    for (size_t offset = 0; offset < size;) {
        ssize_t count = send(socket, (const char *)bytes + offset, size - offset, MSG_NOSIGNAL);
        if (count < 0 && errno != EINTR) return false;
        if (count > 0) offset += (size_t)count;
    }
    return true;
}

bool sb_receive_bytes(int socket, void *bytes, size_t size) {
    for (size_t offset = 0; offset < size;) {
        ssize_t count = recv(socket, (char *)bytes + offset, size - offset, MSG_WAITALL);
        if (!count || (count < 0 && errno != EINTR)) return false;
        if (count > 0) offset += (size_t)count;
    }
    return true;
}

const char *sb_take_string(const char **cursor) {
    const char *string = *cursor;
    *cursor += strlen(string) + 1;
    return string;
}
