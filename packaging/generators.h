/* Generates the man pages and the shell completion script from the option tables. */
#pragma once

#include "engine/cli/option_table.h"

void sb_put_main_man_page(sb_buffer *out);
void sb_put_command_man_page(sb_buffer *out, const sb_command *command);
void sb_put_completion_script(sb_buffer *out); /* for bash, and for zsh through bashcompinit */
