#include "engine/cli/help.h"

#include "engine/base/bytes.h"
#include "engine/cli/tasks.h"
#include "engine/format/columns.h"

constexpr int LINE_WIDTH = 80;
constexpr int INDENT = 6;

/* Appends `token` unbroken, on a new indented line if it would pass LINE_WIDTH. Updates *column. */
static void put_wrapped_token(sb_bytes token, int *column, sb_buffer *out) {
    if (*column && *column + 1 + (int)token.size > LINE_WIDTH) {
        sb_put_char(out, '\n');
        *column = 0;
    }
    int space_count = *column ? 1 : INDENT;
    sb_put_format(out, "%*s%.*s", space_count, "", (int)token.size, token.data);
    *column += space_count + (int)token.size;
}

static void put_paragraph(const char *text, sb_buffer *out) {
    int column = 0;
    for (sb_bytes token; sb_read_token(&text, &token);) put_wrapped_token(token, &column, out);
    sb_put_char(out, '\n');
}

static void put_option_names(const char *prefix, const char *names, sb_buffer *out) {
    if (!names) return;
    sb_put_text(out, prefix);
    for (sb_bytes name; sb_read_token(&names, &name);)
        sb_put_format(out, " -%.*s", (int)name.size, name.data);
    sb_put_char(out, '.');
}

static void put_accepted_values(const sb_command *command, const sb_option *option,
                                sb_buffer *out) {
    if (option->offset == offsetof(sb_invocation, search.seeding.task)) {
        sb_put_text(out, " Accepts one of: ");
        sb_task_list_names(command, out);
    } else if (option->offset == offsetof(sb_invocation, search.formatting.outfmt)) {
        sb_put_text(out, " Columns: std");
        for (size_t i = 0; i < sb_column_count; i++) sb_put_format(out, " %s", sb_columns[i].name);
    } else if (option->type == &sb_flag_type || option->type == &sb_string_type ||
               option->type == &sb_path_type ||
               (option->type == &sb_ignored_type && !option->choices)) {
        return;
    } else {
        sb_put_text(out, " Accepts ");
        sb_option_describe_values(option, out);
    }
    sb_put_char(out, '.');
}

void sb_help_format_option(const sb_command *command, const sb_option *option, sb_buffer *out) {
    sb_put_text(out, option->help);
    put_accepted_values(command, option, out);
    const char *default_value =
        sb_option_resolve_default(sb_task_find(command, nullptr), nullptr, option);
    if (default_value) sb_put_format(out, " Default: %s.", default_value);
    if (option->required) sb_put_text(out, " Required.");
    put_option_names(" Incompatible with", option->excludes, out);
    put_option_names(" Requires", option->depends_on, out);
}

static void put_synopsis(const sb_option *option, sb_buffer *out) {
    sb_put_format(out, "-%s", option->name);
    if (option->type->metavar) sb_put_format(out, " %s", option->type->metavar);
}

static void put_overview(sb_buffer *out) {
    sb_put_text(out, "USAGE\n  [mpirun -np N] scatterblast COMMAND [OPTIONS]\n\nCOMMANDS\n");
    for (const sb_command *command = sb_commands; command->program.name; command++)
        sb_put_format(out, "  %-17s %s\n", command->program.name, command->summary);
    sb_put_text(out, "\nUse 'scatterblast COMMAND -help' for a command's options.\n");
}

static void put_usage(const sb_command *command, const sb_option_list *options, sb_buffer *out) {
    sb_put_format(out, "USAGE\n  %s [-h] [-help] [-version] [-version-full]\n",
                  command->program.name);
    sb_buffer token = {};
    int column = 0;
    for (size_t i = 0; i < options->count; i++) {
        const sb_option *option = options->data[i].option;
        token.count = 0;
        if (!option->required) sb_put_char(&token, '[');
        put_synopsis(option, &token);
        if (!option->required) sb_put_char(&token, ']');
        put_wrapped_token(sb_bytes_from_buffer(&token), &column, out);
    }
    free(token.data);
    sb_put_format(out, "\n\nDESCRIPTION\n  %s\n  scatterblast %s, matching BLAST %s\n",
                  command->summary, SB_VERSION, SB_BLAST_RELEASE);
}

static void put_options(const sb_command *command, const sb_option_list *options, sb_buffer *out) {
    sb_buffer text = {};
    for (size_t i = 0; i < options->count; i++) {
        const sb_option_entry *entry = &options->data[i];
        if (i == 0 || entry->heading != entry[-1].heading)
            sb_put_format(out, "\n%s\n", entry->heading);
        sb_put_text(out, "  ");
        put_synopsis(entry->option, out);
        sb_put_char(out, '\n');
        text.count = 0;
        sb_help_format_option(command, entry->option, &text);
        put_paragraph(sb_buffer_get_string(&text), out);
    }
    free(text.data);
}

static void put_help(const sb_command *command, bool is_full, sb_buffer *out) {
    if (!command) {
        put_overview(out);
        return;
    }
    sb_option_list options = sb_command_list_options(command);
    put_usage(command, &options, out);
    if (is_full)
        put_options(command, &options, out);
    else
        sb_put_text(out, "\nUse '-help' for a description of each option.\n");
    free(options.data);
}

void sb_help_format_brief(const sb_command *command, sb_buffer *out) {
    put_help(command, false, out);
}

void sb_help_format_full(const sb_command *command, sb_buffer *out) {
    put_help(command, true, out);
}

/* Pipelines parse the BLAST+ release from the first line. */
void sb_help_format_version(const sb_command *command, sb_buffer *out) {
    if (command && !command->is_extension)
        sb_put_format(out, "%s: %s\n Package: ", command->program.name, SB_BLAST_RELEASE);
    sb_put_text(out, "scatterblast " SB_VERSION "\n");
}

void sb_help_format_full_version(const sb_command *command, sb_buffer *out) {
    sb_help_format_version(command, out);
    sb_put_format(out, " Build-Signature:  %s\n GI-64bit:  TRUE\n Built-As:  %s\n", __VERSION__,
                  command ? command->program.name : "scatterblast");
}
