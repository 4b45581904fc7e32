/* BLAST+'s defaults for each task and matrix. They are strings, and are parsed and validated like
 * user input. */
#pragma once

#include "engine/cli/option_table.h"

constexpr int SB_MAX_TASK_DEFAULTS = 16;

typedef struct {
    const char *name, *value;
} sb_option_default;

typedef struct {
    const char *name;
    unsigned command_mask;
    /* May include options that the command does not expose: tblastx is always ungapped. */
    sb_option_default defaults[SB_MAX_TASK_DEFAULTS];
    /* Copied to the search options; no command-line option sets it. */
    int min_diagonal_separation;
} sb_task;

extern const sb_task sb_tasks[]; /* ends with a zeroed entry */

/* Returns the task `name` of `command`, or nullptr. If `name` is nullptr, returns the command's
 * default task, which is its first in sb_tasks. */
const sb_task *sb_task_find(const sb_command *command, const char *name);

/* Appends the space-separated names of the tasks of `command` to `out`. */
void sb_task_list_names(const sb_command *command, sb_buffer *out);

/* Returns the default that `task` itself sets for option `name`, or nullptr. */
const char *sb_task_find_default(const sb_task *task, const char *name);

/* Returns the default of the integer option `name`, such as "gapopen", for `matrix`. */
int sb_get_matrix_default(const char *matrix, const char *name);

/* Whether -word_size, -window_size or -threshold makes seeding less sensitive than the defaults of
 * the program and matrix. */
bool sb_is_seeding_strict(const sb_search_options *options, unsigned command_mask);

/* Returns the default of `option`: that of `task`, else of the matrix, else of the option table,
 * else nullptr. `matrix` is the value of -matrix, or nullptr if not specified. */
const char *sb_option_resolve_default(const sb_task *task, const char *matrix,
                                      const sb_option *option);
