/* The server side of one connection (see protocol.h). */
#pragma once

#include "engine/remote/channel.h"
#include "engine/remote/protocol.h"
#include "engine/remote/served_fragment.h"

/* Serves an authenticated client until it disconnects, times out, sends an open request other than
 * `expected`, or requests a range outside `fragment`. */
void sb_server_session_run(sb_channel *channel, const sb_served_fragment *fragment,
                           const sb_open_request *expected);
