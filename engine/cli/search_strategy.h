/* Reads and writes search strategies: a search's queries, subjects and options as NCBI's
 * Blast4-request. */
#pragma once

#include "engine/cli/option_table.h"

/* If -import_search_strategy is in invocation->arguments, adds the strategy's options that they do
 * not override. */
sb_status sb_import_search_strategy(const sb_command *command, sb_invocation *invocation,
                                    sb_error *err);

/* Writes the file of -export_search_strategy, if that is specified. A piped input is replaced with
 * a copy, for the search. */
sb_status sb_export_search_strategy(sb_invocation *invocation, sb_error *err);
