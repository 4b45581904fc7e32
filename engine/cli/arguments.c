#include "engine/cli/arguments.h"

#include "engine/base/bytes.h"

#include <ctype.h>
#include <stdio.h>

constexpr int MAX_NAME_LENGTH = 40;

/* Returns the Levenshtein distance between `input`, converted to lowercase, and `name`. */
static size_t compute_edit_distance(const char *input, const char *name) {
    size_t row[MAX_NAME_LENGTH + 1], length = strnlen(name, MAX_NAME_LENGTH);
    for (size_t j = 0; j <= length; j++) row[j] = j;
    for (; *input; input++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t substitution_cost = diagonal + (tolower((unsigned char)*input) != name[j - 1]);
            diagonal = row[j];
            row[j] = SB_MIN(substitution_cost, SB_MIN(row[j], row[j - 1]) + 1);
        }
    }
    return row[length];
}

void sb_suggestion_update(sb_suggestion *suggestion, const char *candidate) {
    size_t length = strlen(suggestion->input);
    size_t distance = compute_edit_distance(suggestion->input, candidate);
    bool is_abbreviation = length >= 3 && strstr(candidate, suggestion->input);
    if (distance > (length + 2) / 3 && !is_abbreviation) return;
    if (suggestion->best_match && distance >= suggestion->distance) return;
    suggestion->best_match = candidate;
    suggestion->distance = distance;
}

static const char *find_value(const sb_arguments *arguments, sb_bytes name) {
    for (size_t i = 0; i < arguments->count; i++)
        if (sb_bytes_equal_string(name, arguments->data[i].option->name))
            return arguments->data[i].value;
    return nullptr;
}

const char *sb_arguments_find_value(const sb_arguments *arguments, const char *name) {
    return find_value(arguments, sb_bytes_from_string(name));
}

static sb_status reject_option(const sb_command *command, const sb_option_list *options,
                               const char *name, sb_error *err) {
    const sb_unsupported_option *unsupported = sb_unsupported_option_find(command, name);
    if (unsupported)
        return sb_fail(err, SB_EINPUT, "-%s is not supported: %s", name, unsupported->reason);
    sb_suggestion suggestion = {.input = name};
    for (size_t i = 0; i < options->count; i++)
        sb_suggestion_update(&suggestion, options->data[i].option->name);
    if (suggestion.best_match)
        return sb_fail(err, SB_EINPUT, "unknown option -%s; did you mean -%s?", name,
                       suggestion.best_match);
    return sb_fail(err, SB_EINPUT, "unknown option -%s; -help lists the options", name);
}

/* Consumes "-name", "-name value" or "-name=value" from *argv, which ends at `end`. */
static sb_status match_argument(const sb_command *command, const sb_option_list *options,
                                char *const **argv, char *const *end, sb_arguments *arguments,
                                sb_error *err) {
    const char *token = *(*argv)++;
    if (token[0] != '-' || !token[1])
        return sb_fail(err, SB_EINPUT, "'%s' is not an option; quote a value that has spaces",
                       token);
    char name[2 * MAX_NAME_LENGTH];
    size_t length = strcspn(token, "=");
    snprintf(name, sizeof name, "%.*s", (int)length - 1, token + 1);
    const sb_option *option = sb_option_find(options, name);
    if (!option) return reject_option(command, options, name, err);
    if (sb_arguments_find_value(arguments, name))
        return sb_fail(err, SB_EINPUT, "-%s is specified twice", name);

    const char *value = "true";
    if (token[length]) {
        value = token + length + 1;
    } else if (option->type->metavar) {
        if (*argv == end) return sb_fail(err, SB_EINPUT, "-%s requires a value", name);
        value = *(*argv)++;
    }
    SB_PUSH(*arguments, (sb_argument){option, value});
    return SB_OK;
}

static sb_status check_constraints(const sb_option *option, const sb_arguments *arguments,
                                   sb_error *err) {
    if (!sb_arguments_find_value(arguments, option->name))
        return option->required ? sb_fail(err, SB_EINPUT, "-%s is required", option->name) : SB_OK;
    sb_bytes other;
    for (const char *list = option->excludes; sb_read_token(&list, &other);)
        if (find_value(arguments, other))
            return sb_fail(err, SB_EINPUT, "-%s cannot be used with -%.*s", option->name,
                           (int)other.size, other.data);
    for (const char *list = option->depends_on; sb_read_token(&list, &other);)
        if (!find_value(arguments, other))
            return sb_fail(err, SB_EINPUT, "-%s requires -%.*s", option->name, (int)other.size,
                           other.data);
    return SB_OK;
}

sb_status sb_arguments_match(const sb_command *command, int argc, char *const *argv,
                             sb_arguments *arguments, sb_error *err) {
    sb_option_list options = sb_command_list_options(command);
    sb_status status = SB_OK;
    for (char *const *end = argv + argc; status == SB_OK && argv < end;)
        status = match_argument(command, &options, &argv, end, arguments, err);
    for (size_t i = 0; status == SB_OK && i < options.count; i++)
        status = check_constraints(options.data[i].option, arguments, err);
    free(options.data);
    return status;
}
