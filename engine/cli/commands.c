#include "engine/cli/option_table.h"

const sb_command sb_commands[] = {
    {{"blastn", SB_SEQUENCE_NUCLEOTIDE, .subject = SB_SEQUENCE_NUCLEOTIDE},
     SB_BLASTN,
     SB_ACTION_SEARCH,
     .summary = "search a nucleotide database with nucleotide queries"},
    {{"blastp", SB_SEQUENCE_PROTEIN, .subject = SB_SEQUENCE_PROTEIN},
     SB_BLASTP,
     SB_ACTION_SEARCH,
     .summary = "search a protein database with protein queries"},
    {{"blastx", SB_SEQUENCE_TRANSLATED, .subject = SB_SEQUENCE_PROTEIN},
     SB_BLASTX,
     SB_ACTION_SEARCH,
     .summary = "search a protein database with translated nucleotide queries"},
    {{"tblastn", SB_SEQUENCE_PROTEIN, .subject = SB_SEQUENCE_TRANSLATED},
     SB_TBLASTN,
     SB_ACTION_SEARCH,
     .summary = "search a translated nucleotide database with protein queries"},
    {{"tblastx", SB_SEQUENCE_TRANSLATED, .subject = SB_SEQUENCE_TRANSLATED},
     SB_TBLASTX,
     SB_ACTION_SEARCH,
     .summary = "search a translated nucleotide database with translated queries"},
    {{"psiblast", SB_SEQUENCE_PROTEIN, SB_SEQUENCE_PROTEIN, .is_iterative = true},
     SB_PSIBLAST,
     SB_ACTION_SEARCH,
     .summary = "search a protein database iteratively, with a PSSM built from the previous hits"},
    {{"deltablast", SB_SEQUENCE_PROTEIN, SB_SEQUENCE_PROTEIN, .is_iterative = true,
      .has_domain_search = true},
     SB_DELTABLAST,
     SB_ACTION_SEARCH,
     .summary = "search a protein database with a PSSM built from the query's domains"},
    {{"rpsblast", SB_SEQUENCE_PROTEIN, SB_SEQUENCE_PROTEIN, .has_profile_subjects = true},
     SB_RPSBLAST,
     SB_ACTION_SEARCH,
     .summary = "search a profile database with protein queries"},
    {{"rpstblastn", SB_SEQUENCE_TRANSLATED, SB_SEQUENCE_PROTEIN, .has_profile_subjects = true},
     SB_RPSTBLASTN,
     SB_ACTION_SEARCH,
     .summary = "search a profile database with translated nucleotide queries"},
    {{.name = "blast_formatter"},
     SB_BLAST_FORMATTER,
     SB_ACTION_BLAST_FORMATTER,
     .summary = "write the results in an archive (-outfmt 11) in any output format"},
    {{.name = "makeblastdb"},
     SB_MAKEBLASTDB,
     SB_ACTION_MAKEBLASTDB,
     .summary = "create a BLAST database from FASTA files"},
    {{.name = "makeprofiledb"},
     SB_MAKEPROFILEDB,
     SB_ACTION_MAKEPROFILEDB,
     .summary = "create a profile database from PSSM files"},
    {{.name = "blastdbcmd"},
     SB_BLASTDBCMD,
     SB_ACTION_BLASTDBCMD,
     .summary = "describe a BLAST database, or print its sequences"},
    {{.name = "blastdb_aliastool"},
     SB_ALIASTOOL,
     SB_ACTION_ALIASTOOL,
     .summary = "combine databases or select a subset in an alias, or convert an ID list"},
    {{.name = "blastdbcheck"},
     SB_BLASTDBCHECK,
     SB_ACTION_BLASTDBCHECK,
     .summary = "check BLAST databases for corruption"},
    {{.name = "dustmasker"},
     SB_DUSTMASKER,
     SB_ACTION_DUSTMASKER,
     .summary = "find low-complexity regions in nucleotide sequences"},
    {{.name = "segmasker"},
     SB_SEGMASKER,
     SB_ACTION_SEGMASKER,
     .summary = "find low-complexity regions in protein sequences"},
    {{.name = "serve"},
     SB_SERVE,
     SB_ACTION_SERVE,
     .summary = "serve a database from memory to searches that use -db_servers",
     .is_extension = true},
    {.mask = 0},
};

const sb_command *sb_command_find(const char *name) {
    for (const sb_command *command = sb_commands; command->program.name; command++)
        if (!strcmp(command->program.name, name)) return command;
    return nullptr;
}

/* The options of every command. One with the same name in the command's own table replaces it. */
static const sb_option common_options[] = {
    {"logfile", .type = &sb_path_type, .offset = offsetof(sb_invocation, logfile),
     .is_output_neutral = true,
     .help = "Append warnings and errors to this file. - is standard error."},
    {"dryrun", .type = &sb_flag_type, .offset = offsetof(sb_invocation, only_checks_syntax),
     .is_output_neutral = true,
     .help = "Check the syntax of the options and exit, without opening any input or output."},
};

sb_option_list sb_command_list_options(const sb_command *command) {
    sb_option_list list = {};
    const sb_option_group *group = command->mask & SB_REPORT_COMMANDS   ? sb_search_option_groups
                                   : command->mask & SB_MASKER_COMMANDS ? sb_masker_option_groups
                                                                        : sb_tool_option_groups;
    for (; group->heading; group++)
        for (size_t i = 0; i < group->count; i++)
            if (group->options[i].commands & command->mask)
                SB_PUSH(list, (sb_option_entry){&group->options[i], group->heading});
    for (const sb_option *option = common_options;
         option < common_options + countof(common_options); option++)
        if (!sb_option_find(&list, option->name))
            SB_PUSH(list, (sb_option_entry){option, "Every command"});
    return list;
}

const sb_option *sb_option_find(const sb_option_list *options, const char *name) {
    for (size_t i = 0; i < options->count; i++)
        if (!strcmp(options->data[i].option->name, name)) return options->data[i].option;
    return nullptr;
}
