/* blast_formatter: writes the results in archives (-outfmt 11) as one report of any format. */
#pragma once

#include "engine/cli/options.h"

sb_status sb_run_blast_formatter(const sb_invocation *invocation, sb_error *err);
