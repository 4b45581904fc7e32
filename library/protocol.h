/* The messages between the caller's process and a handle's child process. Both are built together,
 * so structures are sent as they are in memory. Each request is answered by any number of PROGRESS
 * and ALIGNMENTS messages, then one FINISHED or FATAL_ERROR. */
#pragma once

#include "engine/base/status.h"

#include <stddef.h>

constexpr int SB_CHILD_SOCKET = 3; /* its descriptor in the child */
constexpr int SB_PROGRESS_INTERVAL_MS = 50;
constexpr int SB_ALIGNMENT_STRING_COUNT = 5; /* see scatterblast_update.text */

/* The comments describe the payload. Every string has its NUL. */
typedef enum {
    SB_REQUEST_START,       /* the first request: a scatterblast_mode, then `count` arguments */
    SB_REQUEST_SEARCH_FILE, /* a path */
    SB_REQUEST_SEARCH_SEQUENCES, /* `count` times a defline and its letters */
    SB_REQUEST_FETCH,            /* a scatterblast_location, then its id if it has one */
    SB_REPLY_PROGRESS,           /* none */
    SB_REPLY_ALIGNMENTS,         /* `count` scatterblast_alignment, then their strings */
    SB_REPLY_FINISHED,           /* an error message, or a fetched id, title and letters */
    SB_REPLY_FATAL_ERROR,        /* an error message; the child exits */
} sb_library_message_kind;

typedef struct {
    sb_library_message_kind kind;
    sb_status status;
    double fraction_done;
    size_t count, payload_size;
} sb_library_message;

/* These retry after a signal, and return false if the peer has closed `socket`. */
bool sb_send_bytes(int socket, const void *bytes, size_t size);
bool sb_receive_bytes(int socket, void *bytes, size_t size);

/* Returns the string at *cursor, and advances *cursor past its NUL. */
const char *sb_take_string(const char **cursor);
