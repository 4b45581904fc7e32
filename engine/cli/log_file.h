/* -logfile: appends the process's warnings and errors to a file. */
#pragma once

#include "engine/cli/options.h"

/* Redirects standard error if invocation->logfile names a file. SB_EINPUT: it cannot be opened, or
 * another option names it too. */
sb_status sb_redirect_log(const sb_invocation *invocation, sb_error *err);
