/* The option and command tables, which drive parsing, help, man pages and shell completion.
 *
 * To add an option, add a field to its options structure and a row to search_option_table.c or
 * tool_option_table.c; if BLAST+ has the option, also remove it from unsupported_options.c. To add
 * a command, add a row to commands.c. */
#pragma once

#include "engine/cli/options.h"

#include <stddef.h>

/* Bit masks for sets of commands. */
constexpr int SB_BLASTP = 1 << 0;
constexpr int SB_BLASTX = 1 << 1;
constexpr int SB_BLASTN = 1 << 2;
constexpr int SB_TBLASTN = 1 << 3;
constexpr int SB_TBLASTX = 1 << 4;
constexpr int SB_PSIBLAST = 1 << 5;
constexpr int SB_MAKEBLASTDB = 1 << 6;
constexpr int SB_BLASTDBCMD = 1 << 7;
constexpr int SB_SERVE = 1 << 8;
constexpr int SB_ALIASTOOL = 1 << 12;
constexpr int SB_BLASTDBCHECK = 1 << 13;
constexpr int SB_DUSTMASKER = 1 << 14;
constexpr int SB_SEGMASKER = 1 << 15;
constexpr int SB_BLAST_FORMATTER = 1 << 16;
constexpr int SB_RPSBLAST = 1 << 17;
constexpr int SB_RPSTBLASTN = 1 << 18;
constexpr int SB_DELTABLAST = 1 << 19;
constexpr int SB_MAKEPROFILEDB = 1 << 20;
constexpr int SB_ITERATIVE_COMMANDS = SB_PSIBLAST | SB_DELTABLAST;
constexpr int SB_MATRIX_COMMANDS =
    SB_BLASTP | SB_BLASTX | SB_TBLASTN | SB_TBLASTX | SB_ITERATIVE_COMMANDS;
/* The searches whose subjects are sequences, and those whose subjects are PSSMs. */
constexpr int SB_SEQUENCE_COMMANDS = SB_MATRIX_COMMANDS | SB_BLASTN;
constexpr int SB_RPS_COMMANDS = SB_RPSBLAST | SB_RPSTBLASTN;
constexpr int SB_SEARCH_COMMANDS = SB_SEQUENCE_COMMANDS | SB_RPS_COMMANDS;
constexpr int SB_MASKER_COMMANDS = SB_DUSTMASKER | SB_SEGMASKER;
constexpr int SB_REPORT_COMMANDS = SB_SEARCH_COMMANDS | SB_BLAST_FORMATTER;
constexpr int SB_GAPPED_COMMANDS = SB_SEQUENCE_COMMANDS & ~SB_TBLASTX;

/* How a type of value is parsed into its field, and printed from it. */
typedef struct {
    const char *metavar;     /* shown in help; nullptr if the option takes no value */
    const char *description; /* completes "it must be ..." in error messages */
    bool (*parse)(const sb_option *option, const char *text, void *field);
    void (*print)(const void *field, sb_buffer *out);
} sb_option_type;

extern const sb_option_type sb_flag_type, /* bool; takes no value */
    sb_boolean_type,                      /* bool */
    sb_int_type,                          /* int, from min to max */
    sb_int64_type,                        /* int64_t, from min to max */
    sb_real_type,                         /* double, from min to max */
    sb_size_type,                         /* int64_t bytes, from min to max: 2G, 500MB */
    sb_string_type,                       /* const char * */
    sb_path_type,                         /* const char *; completed as a file name */
    sb_choice_type,                       /* enum: the index in `choices` */
    sb_keyword_type,                      /* const char *: one of `choices` */
    sb_ignored_type,                      /* no field: accepts `choices`, or else anything */
    sb_gencode_type,                      /* int */
    sb_composition_type,                  /* sb_composition_mode */
    sb_scaling_type,                      /* the same, up to SB_COMPOSITION_SCALE */
    sb_location_type,                     /* sb_range32 */
    sb_seg_type,                          /* sb_seg_options */
    sb_dust_type;                         /* sb_dust_options */

/* One command-line option. `choices`, `excludes` and `depends_on` are space-separated lists. */
struct sb_option {
    const char *name;
    unsigned commands;
    const sb_option_type *type;
    size_t offset; /* of the field in sb_invocation */
    const char *help;
    const char *default_value; /* a task's or matrix's default overrides it; nullptr: zero */
    double min, max;           /* max == 0 with min >= 0 means no upper limit */
    bool is_open_range;        /* the range excludes min and max */
    const char *choices;       /* for the choice, keyword and ignored types */
    const char *excludes;      /* incompatible options; list each pair on one side only */
    const char *depends_on;    /* options that must be specified with this one */
    bool required;
    bool is_output_neutral; /* cannot change the output, so it may differ on -resume */
    bool is_extension;      /* not a BLAST+ option */
};

/* The options under one heading of the help text. */
typedef struct {
    const char *heading;
    const sb_option *options;
    size_t count;
} sb_option_group;

#define SB_OPTION_GROUP(heading, options) {heading, options, countof(options)}

/* Each array ends with a group whose heading is nullptr. */
extern const sb_option_group sb_search_option_groups[], sb_tool_option_groups[],
    sb_masker_option_groups[];

typedef struct {
    sb_program program; /* only the name is set unless the command is a search */
    unsigned mask;
    sb_action action;
    const char *summary;
    bool is_extension; /* not a BLAST+ program */
} sb_command;

extern const sb_command sb_commands[]; /* ends with an entry whose name is nullptr */
const sb_command *sb_command_find(const char *name);

/* Parses invocation->arguments, which match options of `command`, and applies the defaults. */
sb_status sb_options_resolve(const sb_command *command, sb_invocation *invocation, sb_error *err);

/* An option of a command, and its help heading. A list of these is in help order. */
typedef struct {
    const sb_option *option;
    const char *heading;
} sb_option_entry;

typedef SB_ARRAY(sb_option_entry) sb_option_list;

sb_option_list sb_command_list_options(const sb_command *command); /* the caller frees .data */
const sb_option *sb_option_find(const sb_option_list *options, const char *name);

/* Appends the values that `option` accepts, such as "an integer from 0 to 4", to `out`. */
void sb_option_describe_values(const sb_option *option, sb_buffer *out);

/* BLAST+ options that are recognized, and rejected with `reason`. */
typedef struct {
    const char *names;
    unsigned commands;
    const char *reason;
} sb_unsupported_option;

extern const sb_unsupported_option sb_unsupported_options[]; /* ends with a zeroed entry */
const sb_unsupported_option *sb_unsupported_option_find(const sb_command *command,
                                                        const char *name);
