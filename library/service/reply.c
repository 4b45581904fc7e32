#include "library/service/reply.h"

#include <unistd.h>

void sb_send_reply(sb_library_message message, const sb_buffer *payload) {
    message.payload_size = payload->count;
    if (!sb_send_bytes(SB_CHILD_SOCKET, &message, sizeof message) ||
        !sb_send_bytes(SB_CHILD_SOCKET, payload->data, payload->count))
        _exit(SB_OK);
}

void sb_terminate_string(sb_buffer *out, size_t *start) {
    sb_put_char(out, '\0');
    *start = out->count = *start + strlen(out->data + *start) + 1;
}
