/* The parser and printer of each option type. */
#include "engine/base/bytes.h"
#include "engine/cli/option_table.h"
#include "engine/seq/translate.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <strings.h>

static bool has_max(const sb_option *option) { return option->max != 0 || option->min < 0; }

static bool is_in_range(const sb_option *option, double value) {
    double max = has_max(option) ? option->max : INFINITY;
    return option->is_open_range ? value > option->min && value < max
                                 : value >= option->min && value <= max;
}

static bool read_int64(const char **text, int64_t *value) {
    char *end;
    errno = 0;
    *value = strtoll(*text, &end, 10);
    bool found = end != *text && errno == 0;
    *text = end;
    return found;
}

static bool read_int(const char **text, int *value) {
    int64_t wide_value;
    bool fits = read_int64(text, &wide_value) && wide_value >= INT_MIN && wide_value <= INT_MAX;
    *value = fits ? (int)wide_value : 0;
    return fits;
}

static bool read_real(const char **text, double *value) {
    char *end;
    *value = strtod(*text, &end);
    bool found = end != *text && isfinite(*value);
    *text = end;
    return found;
}

static bool is_one_of(const char *text, const char *list) {
    sb_bytes token;
    while (sb_read_token(&list, &token))
        if (strlen(text) == token.size &&
            !strncasecmp(text, (const char *)token.data, strlen(text)))
            return true;
    return false;
}

static bool parse_boolean(const sb_option *option, const char *text, void *field) {
    (void)option;
    *(bool *)field = is_one_of(text, "true t yes y 1");
    return *(bool *)field || is_one_of(text, "false f no n 0");
}

static bool parse_int(const sb_option *option, const char *text, void *field) {
    return read_int(&text, field) && !*text && is_in_range(option, *(int *)field);
}

static bool parse_int64(const sb_option *option, const char *text, void *field) {
    return read_int64(&text, field) && !*text && is_in_range(option, (double)*(int64_t *)field);
}

static bool parse_real(const sb_option *option, const char *text, void *field) {
    return read_real(&text, field) && !*text && is_in_range(option, *(double *)field);
}

/* GB is a power of 1000, as in BLAST+; G and GiB are powers of 1024, as in Slurm. */
static bool parse_size(const sb_option *option, const char *text, void *field) {
    static const char prefixes[] = "KkMmGgTt";
    double bytes;
    if (!read_real(&text, &bytes)) return false;
    const char *prefix = *text ? strchr(prefixes, *text) : nullptr;
    if (prefix) {
        double multiplier = is_one_of(++text, "B") ? 1000 : 1024;
        for (ptrdiff_t i = (prefix - prefixes) / 2; i >= 0; i--) bytes *= multiplier;
    }
    if (*text && !is_one_of(text, prefix ? "B iB" : "B")) return false;
    if (!is_in_range(option, bytes) || bytes >= 0x1p62) return false;
    *(int64_t *)field = (int64_t)bytes;
    return true;
}

static bool parse_string(const sb_option *option, const char *text, void *field) {
    (void)option;
    *(const char **)field = text;
    return true;
}

static bool parse_path(const sb_option *option, const char *text, void *field) {
    return *text && parse_string(option, text, field);
}

static bool parse_choice(const sb_option *option, const char *text, void *field) {
    return (*(int *)field = sb_find_token_index(option->choices, text)) >= 0;
}

static bool parse_ignored(const sb_option *option, const char *text, void *field) {
    (void)field;
    return !option->choices || sb_find_token_index(option->choices, text) >= 0;
}

static bool parse_keyword(const sb_option *option, const char *text, void *field) {
    return parse_ignored(option, text, field) && parse_string(option, text, field);
}

static bool parse_gencode(const sb_option *option, const char *text, void *field) {
    return parse_int(option, text, field) && sb_genetic_code_exists(*(int *)field);
}

static bool parse_composition(const sb_option *option, const char *text, void *field) {
    static const char *const spellings[] = {"0 F false", "1", "2 D T true", "3"};
    (void)option;
    for (size_t mode = 0; mode < countof(spellings); mode++)
        if (is_one_of(text, spellings[mode])) {
            *(sb_composition_mode *)field = (sb_composition_mode)mode;
            return true;
        }
    return false;
}

static bool parse_scaling(const sb_option *, const char *text, void *field) {
    const bool is_on = is_one_of(text, "1 D T true");
    *(sb_composition_mode *)field = is_on ? SB_COMPOSITION_SCALE : SB_COMPOSITION_OFF;
    return is_on || is_one_of(text, "0 F false");
}

static bool parse_location(const sb_option *option, const char *text, void *field) {
    (void)option;
    int first, last;
    if (!read_int(&text, &first) || *text != '-') return false;
    text++;
    if (!read_int(&text, &last)) return false;
    if (*text || first < 1 || last <= first) return false;
    *(sb_range32 *)field = (sb_range32){first - 1, last};
    return true;
}

static bool parse_seg(const sb_option *option, const char *text, void *field) {
    (void)option;
    sb_seg_options *seg = field;
    *seg = SB_DEFAULT_SEG;
    seg->enabled = strcmp(text, "no") != 0;
    if (!seg->enabled || !strcmp(text, "yes")) return true;
    return read_int(&text, &seg->window) && read_real(&text, &seg->low_cutoff) &&
           read_real(&text, &seg->high_cutoff) && !*text && seg->window > 0 &&
           seg->low_cutoff >= 0 && seg->high_cutoff >= 0;
}

static bool parse_dust(const sb_option *option, const char *text, void *field) {
    (void)option;
    sb_dust_options *dust = field;
    *dust = SB_DEFAULT_DUST;
    dust->enabled = strcmp(text, "no") != 0;
    if (!dust->enabled || !strcmp(text, "yes")) return true;
    return read_int(&text, &dust->level) && read_int(&text, &dust->window) &&
           read_int(&text, &dust->linker) && !*text && dust->level >= 2 && dust->level <= 64 &&
           dust->window >= 8 && dust->window <= 64 && dust->linker >= 1 && dust->linker <= 32;
}

static void print_boolean(const void *field, sb_buffer *out) {
    sb_put_text(out, *(const bool *)field ? "true" : "false");
}

static void print_int(const void *field, sb_buffer *out) {
    sb_put_format(out, "%d", *(const int *)field);
}

static void print_int64(const void *field, sb_buffer *out) {
    sb_put_format(out, "%" PRId64, *(const int64_t *)field);
}

static void print_real(const void *field, sb_buffer *out) {
    sb_put_format(out, "%.17g", *(const double *)field);
}

/* The length prefix keeps the output unambiguous when the string contains a newline. */
static void print_string(const void *field, sb_buffer *out) {
    const char *text = *(const char *const *)field;
    if (text) sb_put_format(out, "%zu:%s", strlen(text), text);
}

static void print_nothing(const void *field, sb_buffer *out) {
    (void)field;
    (void)out;
}

static void print_location(const void *field, sb_buffer *out) {
    const sb_range32 *location = field;
    sb_put_format(out, "%d %d", location->start, location->end);
}

static void print_seg(const void *field, sb_buffer *out) {
    const sb_seg_options *seg = field;
    if (seg->enabled)
        sb_put_format(out, "%d %.17g %.17g", seg->window, seg->low_cutoff, seg->high_cutoff);
}

static void print_dust(const void *field, sb_buffer *out) {
    const sb_dust_options *dust = field;
    if (dust->enabled) sb_put_format(out, "%d %d %d", dust->level, dust->window, dust->linker);
}

const sb_option_type sb_flag_type = {nullptr, "true or false", parse_boolean, print_boolean};
const sb_option_type sb_boolean_type = {"BOOL", "true or false", parse_boolean, print_boolean};
const sb_option_type sb_int_type = {"N", "an integer", parse_int, print_int};
const sb_option_type sb_int64_type = {"N", "an integer", parse_int64, print_int64};
const sb_option_type sb_real_type = {"X", "a number", parse_real, print_real};
const sb_option_type sb_size_type = {"SIZE", "a size in bytes (such as 500M or 2GB)", parse_size,
                                     print_int64};
const sb_option_type sb_string_type = {"TEXT", "text", parse_string, print_string};
const sb_option_type sb_path_type = {"FILE", "a file name", parse_path, print_string};
const sb_option_type sb_choice_type = {"WORD", "one of", parse_choice, print_int};
const sb_option_type sb_keyword_type = {"WORD", "one of", parse_keyword, print_string};
const sb_option_type sb_ignored_type = {"WORD", "one of", parse_ignored, print_nothing};
const sb_option_type sb_gencode_type = {"N", "a genetic code: 1-6, 9-16, 21-31 or 33",
                                        parse_gencode, print_int};
const sb_option_type sb_composition_type = {"MODE", "0 (or F), 1, 2 (or T or D) or 3",
                                            parse_composition, print_int};
const sb_option_type sb_scaling_type = {"MODE", "0 (or F) or 1 (or T or D)", parse_scaling,
                                        print_int};
const sb_option_type sb_location_type = {
    "RANGE", "START-STOP, 1-based, with STOP greater than START", parse_location, print_location};
const sb_option_type sb_seg_type = {"SPEC", "yes, no or \"WINDOW LOW_CUT HIGH_CUT\"", parse_seg,
                                    print_seg};

const sb_option_type sb_dust_type = {
    "SPEC", "yes, no or \"LEVEL WINDOW LINKER\" (2-64, 8-64, 1-32)", parse_dust, print_dust};

static void put_range(const sb_option *option, sb_buffer *out) {
    if (has_max(option))
        sb_put_format(
            out, option->is_open_range ? " above %.15g and below %.15g" : " from %.15g to %.15g",
            option->min, option->max);
    else
        sb_put_format(out, option->is_open_range ? " above %.15g" : ", at least %.15g",
                      option->min);
}

void sb_option_describe_values(const sb_option *option, sb_buffer *out) {
    const sb_option_type *type = option->type;
    sb_put_text(out, type->description);
    if (option->choices) sb_put_format(out, ": %s", option->choices);
    if (type == &sb_int_type || type == &sb_int64_type || type == &sb_real_type ||
        type == &sb_size_type)
        put_range(option, out);
}
