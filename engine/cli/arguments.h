/* Matches command-line arguments to a command's options, without parsing their values. */
#pragma once

#include "engine/cli/option_table.h"

/* Returns SB_EINPUT if an option is unknown, unsupported, repeated, missing or incompatible with
 * another. The caller frees arguments->data, also on failure. */
sb_status sb_arguments_match(const sb_command *command, int argc, char *const *argv,
                             sb_arguments *arguments, sb_error *err);

/* Returns the value specified for option `name`, or nullptr. */
const char *sb_arguments_find_value(const sb_arguments *arguments, const char *name);

/* A "did you mean" suggestion: the candidate with the smallest edit distance to `input`, if any is
 * close enough to be a typo. */
typedef struct {
    const char *input, *best_match;
    size_t distance;
} sb_suggestion;

void sb_suggestion_update(sb_suggestion *suggestion, const char *candidate);
