/* Generates the text of -h, -help and -version from the option tables, and appends it to `out`. If
 * `command` is nullptr, the text describes the executable as a whole. */
#pragma once

#include "engine/cli/option_table.h"

void sb_help_format_brief(const sb_command *command, sb_buffer *out);
void sb_help_format_full(const sb_command *command, sb_buffer *out);
void sb_help_format_version(const sb_command *command, sb_buffer *out);
void sb_help_format_full_version(const sb_command *command, sb_buffer *out);

/* Appends the description of `option`: its meaning, accepted values, default and constraints. */
void sb_help_format_option(const sb_command *command, const sb_option *option, sb_buffer *out);
