/* `scatterblast serve`, the paper's server agent. Each client has a thread, which sends from the
 * single in-memory copy, so a stalled client blocks no other and costs only a small stack until its
 * timeout. */
#pragma once

#include "engine/base/status.h"
#include "engine/remote/server_options.h"

/* Prints the listening address when ready. Returns only if startup fails; SIGTERM and SIGINT
 * terminate the process with status 0. */
sb_status sb_run_server(const sb_serve_options *options, sb_error *err);
