/* Parses a command line into an action and its options. Parsing prints nothing and reads no file
 * except a search strategy, so every rank can run it and get the same result. */
#pragma once

#include "engine/base/buffer.h"
#include "engine/cli/aliastool.h"
#include "engine/cli/blastdbcheck.h"
#include "engine/cli/blastdbcmd.h"
#include "engine/cli/makeblastdb.h"
#include "engine/cli/makeprofiledb.h"
#include "engine/cli/masker.h"
#include "engine/remote/server_options.h"
#include "engine/run/options.h"
#include "kernels/simd/isa.h"

typedef enum {
    SB_ACTION_PRINT, /* help or version: write `text` to standard output */
    SB_ACTION_SEARCH,
    SB_ACTION_BLAST_FORMATTER,
    SB_ACTION_MAKEBLASTDB,
    SB_ACTION_MAKEPROFILEDB,
    SB_ACTION_BLASTDBCMD,
    SB_ACTION_ALIASTOOL,
    SB_ACTION_BLASTDBCHECK,
    SB_ACTION_DUSTMASKER,
    SB_ACTION_SEGMASKER,
    SB_ACTION_SERVE,
} sb_action;

typedef struct sb_option sb_option; /* see option_table.h */

typedef struct {
    const sb_option *option;
    const char *value;
} sb_argument;

typedef SB_ARRAY(sb_argument) sb_arguments;

typedef struct {
    sb_action action;
    const char *name;    /* for messages: the command, or "scatterblast" if none */
    bool is_blast_alias; /* invoked through a link named after a BLAST+ program */
    sb_buffer text;      /* to print, or the storage of search.canonical_text */
    sb_buffer warnings;  /* lines for standard error; only those that BLAST+ also prints */
    const char *logfile;
    SB_ARRAY(const char *) paths; /* the values of the other file options */
    bool only_checks_syntax;      /* -dryrun */
    sb_arguments arguments;
    /* Owned storage for the arguments that come from an archive or a search strategy. */
    SB_ARRAY(char *) imported_values;
    SB_ARRAY(int) temporary_fds;
    sb_buffer archive_options; /* the storage of search.formatting.archive_options */
    sb_search_options search;
    sb_makeblastdb_options makeblastdb;
    sb_makeprofiledb_options makeprofiledb;
    sb_blastdbcmd_options blastdbcmd;
    sb_aliastool_options aliastool;
    sb_blastdbcheck_options blastdbcheck;
    sb_masker_options masker;
    sb_serve_options serve;
} sb_invocation;

/* Parses main's arguments; `invocation` borrows `argv`. The command is the base name of argv[0] if
 * that names a BLAST+ program, else argv[1]. Returns SB_EINPUT for an invalid option, with `name`
 * and `is_blast_alias` still set. The caller calls sb_invocation_release, also on failure. */
sb_status sb_options_parse(int argc, char *const *argv, sb_invocation *invocation, sb_error *err);
void sb_invocation_release(sb_invocation *invocation);

/* Sets *isa to the instruction set that SCATTERBLAST_ISA names, or to the fastest if that is unset
 * or empty. Returns SB_EINPUT if the name is unknown or this CPU does not support it. */
sb_status sb_options_select_isa(sb_isa *isa, sb_error *err);

/* Appends a "name value" line for every option that can change the output. Equivalent command lines
 * produce the same text. The contents of the files that options name are not included. */
void sb_options_describe(const sb_search_options *options, sb_buffer *out);
