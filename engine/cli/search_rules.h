/* Constraints and derived values that involve more than one search option. */
#pragma once

#include "engine/cli/arguments.h"

/* Validates the parsed options in invocation->search, computes the derived ones, and appends
 * BLAST+'s warnings to invocation->warnings. */
sb_status sb_search_rules_apply(const sb_arguments *arguments, sb_invocation *invocation,
                                sb_error *err);
