/* Builds and sends the replies of library/protocol.h. */
#pragma once

#include "engine/base/buffer.h"
#include "library/protocol.h"

/* Sets message.payload_size. Exits if the parent has closed the socket. */
void sb_send_reply(sb_library_message message, const sb_buffer *payload);

/* Terminates the string that `out` has from *start on, at its first NUL if a database's text has
 * one. Sets *start to the offset of the next string. */
void sb_terminate_string(sb_buffer *out, size_t *start);
