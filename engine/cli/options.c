#include "engine/cli/options.h"

#include "engine/base/bytes.h"
#include "engine/cli/help.h"
#include "engine/cli/request_options.h"
#include "engine/cli/search_rules.h"
#include "engine/cli/search_strategy.h"
#include "engine/cli/tasks.h"
#include "engine/format/request.h"

#include <unistd.h>

/* Sets `err` to say that `text` is invalid for `name` and must be `expected`. Frees `expected`. */
static sb_status reject_value(const char *name, const char *text, sb_buffer *expected,
                              sb_error *err) {
    sb_error_set(err, "%s '%s' is not valid: it must be %s", name, text,
                 sb_buffer_get_string(expected));
    free(expected->data);
    return SB_EINPUT;
}

static sb_status parse_value(const sb_option *option, const char *text, sb_invocation *invocation,
                             sb_error *err) {
    if (!text || option->type->parse(option, text, (char *)invocation + option->offset))
        return SB_OK;
    sb_buffer name = {}, expected = {};
    sb_put_format(&name, "-%s", option->name);
    sb_option_describe_values(option, &expected);
    sb_status status = reject_value(sb_buffer_get_string(&name), text, &expected, err);
    free(name.data);
    return status;
}

static sb_status find_task(const sb_command *command, const sb_arguments *arguments,
                           const sb_task **task, sb_error *err) {
    const char *name = sb_arguments_find_value(arguments, "task");
    *task = sb_task_find(command, name);
    if (*task || !name) return SB_OK;
    sb_buffer expected = {};
    sb_put_text(&expected, "one of: ");
    sb_task_list_names(command, &expected);
    return reject_value("-task", name, &expected, err);
}

/* Applies the defaults of `task` to the options that its command does not expose. */
static sb_status apply_fixed_defaults(const sb_task *task, const sb_option_list *option_list,
                                      sb_invocation *invocation, sb_error *err) {
    invocation->search.seeding.min_diagonal_separation = task->min_diagonal_separation;
    for (const sb_option_group *group = sb_search_option_groups; group->heading; group++)
        for (const sb_option *option = group->options; option < group->options + group->count;
             option++)
            if (!sb_option_find(option_list, option->name))
                SB_TRY(
                    parse_value(option, sb_task_find_default(task, option->name), invocation, err));
    return SB_OK;
}

static sb_status parse_values(const sb_command *command, const sb_arguments *arguments,
                              sb_invocation *invocation, sb_error *err) {
    const sb_task *task;
    SB_TRY(find_task(command, arguments, &task, err));
    sb_option_list option_list = sb_command_list_options(command);
    sb_status status = task ? apply_fixed_defaults(task, &option_list, invocation, err) : SB_OK;
    for (size_t i = 0; status == SB_OK && i < option_list.count; i++) {
        const sb_option *option = option_list.data[i].option;
        const char *text = sb_arguments_find_value(arguments, option->name);
        if (!text)
            text = sb_option_resolve_default(task, sb_arguments_find_value(arguments, "matrix"),
                                             option);
        status = parse_value(option, text, invocation, err);
        if (text && option->type == &sb_path_type &&
            option->offset != offsetof(sb_invocation, logfile))
            SB_PUSH(invocation->paths, text);
    }
    free(option_list.data);
    return status;
}

static bool has_argument(int argc, char *const *argv, const char *spellings) {
    for (int i = 0; i < argc; i++)
        if (sb_find_token_index(spellings, argv[i]) >= 0) return true;
    return false;
}

/* Returns whether help or the version was requested. As in BLAST+, that overrides every other
 * argument. */
static bool handle_help_request(const sb_command *command, int argc, char *const *argv,
                                sb_buffer *out) {
    if (has_argument(argc, argv, "-help --help"))
        sb_help_format_full(command, out);
    else if (has_argument(argc, argv, "-h"))
        sb_help_format_brief(command, out);
    else if (has_argument(argc, argv, "-version-full"))
        sb_help_format_full_version(command, out);
    else if (has_argument(argc, argv, "-version --version"))
        sb_help_format_version(command, out);
    return out->count > 0;
}

static void describe_archive_options(sb_invocation *invocation) {
    sb_writer writer = {&invocation->archive_options, SB_ENCODING_ASN_TEXT,
                        SB_ARCHIVE_REQUEST_DEPTH, .has_members = true};
    sb_request_write_search_options(&writer, invocation);
    sb_request_write_format_options(&writer, invocation);
    invocation->search.formatting.archive_options = sb_buffer_get_string(writer.out);
}

sb_status sb_options_resolve(const sb_command *command, sb_invocation *invocation, sb_error *err) {
    sb_search_options *search = &invocation->search;
    search->scoring.program = &command->program;
    SB_TRY(parse_values(command, &invocation->arguments, invocation, err));
    if (invocation->only_checks_syntax) invocation->action = SB_ACTION_PRINT;
    if (invocation->action != SB_ACTION_SEARCH) return SB_OK;
    search->seeding.has_strict_seeding = sb_is_seeding_strict(search, command->mask);
    SB_TRY(sb_search_rules_apply(&invocation->arguments, invocation, err));
    if (search->formatting.format.kind == SB_FORMAT_ARCHIVE) describe_archive_options(invocation);
    sb_options_describe(search, &invocation->text);
    search->canonical_text = sb_buffer_get_string(&invocation->text);
    return SB_OK;
}

static sb_status parse_command(const sb_command *command, int argc, char *const *argv,
                               sb_invocation *invocation, sb_error *err) {
    invocation->name = command->program.name;
    if (handle_help_request(command, argc, argv, &invocation->text)) return SB_OK;
    invocation->action = command->action;
    invocation->makeblastdb.verbose_warnings = !invocation->is_blast_alias;
    SB_TRY(sb_arguments_match(command, argc, argv, &invocation->arguments, err));
    SB_TRY(sb_import_search_strategy(command, invocation, err));
    return sb_options_resolve(command, invocation, err);
}

static sb_status reject_command(const char *name, sb_error *err) {
    sb_suggestion suggestion = {.input = name};
    for (const sb_command *command = sb_commands; command->program.name; command++)
        sb_suggestion_update(&suggestion, command->program.name);
    if (suggestion.best_match)
        return sb_fail(err, SB_EINPUT, "unknown command '%s'; did you mean %s?", name,
                       suggestion.best_match);
    return sb_fail(err, SB_EINPUT, "unknown command '%s'; -help lists the commands", name);
}

sb_status sb_options_parse(int argc, char *const *argv, sb_invocation *invocation, sb_error *err) {
    *invocation = (sb_invocation){.action = SB_ACTION_PRINT, .name = "scatterblast"};
    const sb_command *command = argc > 0 ? sb_command_find(basename(argv[0])) : nullptr;
    invocation->is_blast_alias = command && !command->is_extension;
    if (invocation->is_blast_alias)
        return parse_command(command, argc - 1, argv + 1, invocation, err);

    if (argc < 2) return sb_fail(err, SB_EINPUT, "no command specified; -help lists the commands");
    command = sb_command_find(argv[1]);
    if (command) return parse_command(command, argc - 2, argv + 2, invocation, err);
    if (handle_help_request(nullptr, 1, argv + 1, &invocation->text)) return SB_OK;
    return reject_command(argv[1], err);
}

void sb_invocation_release(sb_invocation *invocation) {
    free(invocation->text.data);
    free(invocation->warnings.data);
    free(invocation->arguments.data);
    free(invocation->archive_options.data);
    for (size_t i = 0; i < invocation->imported_values.count; i++)
        free(invocation->imported_values.data[i]);
    free((void *)invocation->imported_values.data);
    for (size_t i = 0; i < invocation->temporary_fds.count; i++)
        close(invocation->temporary_fds.data[i]);
    free(invocation->temporary_fds.data);
    free(invocation->paths.data);
}

sb_status sb_options_select_isa(sb_isa *isa, sb_error *err) {
    const char *name = getenv("SCATTERBLAST_ISA");
    *isa = sb_isa_get_fastest();
    if (!name || !*name) return SB_OK;
    for (*isa = 0; *isa < SB_ISA_COUNT; ++*isa)
        if (sb_isa_is_supported(*isa) && !strcmp(name, sb_isa_get_name(*isa))) return SB_OK;
    sb_buffer expected = {};
    sb_put_text(&expected, "an instruction set that this CPU supports:");
    for (sb_isa candidate = 0; candidate < SB_ISA_COUNT; candidate++)
        if (sb_isa_is_supported(candidate))
            sb_put_format(&expected, " %s", sb_isa_get_name(candidate));
    return reject_value("SCATTERBLAST_ISA", name, &expected, err);
}

void sb_options_describe(const sb_search_options *options, sb_buffer *out) {
    const sb_invocation invocation = {.search = *options};
    sb_put_format(out, "program %s\nshown_subjects %d\n", options->scoring.program->name,
                  options->hits.max_reported_subjects);
    sb_option_list option_list =
        sb_command_list_options(sb_command_find(options->scoring.program->name));
    for (size_t i = 0; i < option_list.count; i++) {
        const sb_option *option = option_list.data[i].option;
        if (option->is_output_neutral) continue;
        sb_put_format(out, "%s ", option->name);
        option->type->print((const char *)&invocation + option->offset, out);
        sb_put_char(out, '\n');
    }
    free(option_list.data);
}
