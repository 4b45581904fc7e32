#include "engine/cli/tasks.h"
#include "packaging/generators.h"

/* Appends the `case` branch that completes the value of `option`. Without a branch, the shell
 * completes a file name. */
static void put_value_case(sb_buffer *out, const sb_command *command, const sb_option *option) {
    if (!option->type->metavar || option->type == &sb_path_type) return;
    sb_put_format(out, "    %s:-%s) words='", command->program.name, option->name);
    if (option->choices)
        sb_put_text(out, option->choices);
    else if (option->type == &sb_boolean_type)
        sb_put_text(out, "true false");
    else if (!strcmp(option->name, "task"))
        sb_task_list_names(command, out);
    sb_put_text(out, "' ;;\n");
}

static void put_command_cases(sb_buffer *out, const sb_command *command) {
    sb_option_list options = sb_command_list_options(command);
    for (size_t i = 0; i < options.count; i++) put_value_case(out, command, options.data[i].option);
    sb_put_format(out,
                  "    %s:*)\n      [[ $word == -* ]] || return\n      words='-h -help -version",
                  command->program.name);
    for (size_t i = 0; i < options.count; i++)
        sb_put_format(out, " -%s", options.data[i].option->name);
    sb_put_text(out, "' ;;\n");
    free(options.data);
}

void sb_put_completion_script(sb_buffer *out) {
    sb_put_text(out, "# Completion for scatterblast, generated from its option table.\n"
                     "_scatterblast() {\n"
                     "  local word=${COMP_WORDS[COMP_CWORD]} words=\n"
                     "  case ${COMP_WORDS[1]}:${COMP_WORDS[COMP_CWORD - 1]} in\n"
                     "    *:\"${COMP_WORDS[0]}\") words='-help -version");
    for (const sb_command *command = sb_commands; command->program.name; command++)
        sb_put_format(out, " %s", command->program.name);
    sb_put_text(out, "' ;;\n");
    for (const sb_command *command = sb_commands; command->program.name; command++)
        put_command_cases(out, command);
    sb_put_text(out, "  esac\n"
                     "  COMPREPLY=($(compgen -W \"$words\" -- \"$word\"))\n"
                     "}\n"
                     "complete -o default -F _scatterblast scatterblast\n");
}
