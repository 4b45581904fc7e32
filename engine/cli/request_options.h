/* Converts between command-line options and the parameters of NCBI's Blast4-request. */
#pragma once

#include "engine/cli/arguments.h"
#include "engine/format/archive_reader.h"

/* The prefix of a parameter in format-options that holds an option for which NCBI has no parameter.
 */
#define SB_OPTION_PARAMETER_PREFIX "scatterblast -"

/* Writes algorithm-options, and opens and fills program-options. */
void sb_request_write_search_options(sb_writer *writer, const sb_invocation *invocation);

/* Closes program-options, and opens and fills format-options. */
void sb_request_write_format_options(sb_writer *writer, const sb_invocation *invocation);

/* Returns the command that runs the search of `request`. */
const sb_command *sb_request_get_command(const sb_archive *request);

/* Adds -`name` with a copy of `value` to invocation->arguments, unless `command` lacks it, or it or
 * an option that excludes it is there. */
void sb_invocation_add_default(sb_invocation *invocation, const sb_command *command,
                               const char *name, const char *value);

/* Adds the options of `request` in that way: all of them if `is_strategy`, else those that affect a
 * report. */
void sb_request_add_options(const sb_archive *request, bool is_strategy, sb_invocation *invocation);

/* Returns whether sb_request_add_options converts the parameter `name`. */
bool sb_request_is_known_parameter(const char *name);
