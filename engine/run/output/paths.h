/* Validates a run's output paths before the search starts. */
#pragma once

#include "engine/db/database.h"
#include "engine/run/options.h"

/* Returns SB_EINPUT if an output is also an input or another output, or if an option requires -out
 * to be a regular file and it is not. `database` may be nullptr. */
sb_status sb_check_output_paths(const sb_search_options *options, const sb_database *database,
                                sb_error *err);

/* The same check for -export_search_strategy, which must be set. */
sb_status sb_check_strategy_path(const sb_search_options *options, const sb_database *database,
                                 sb_error *err);
