#include "engine/cli/tasks.h"

#include <strings.h>

#define BLASTN_TASK(name, separation, word, reward, penalty, open, extend, ungapped_xdrop,         \
                    gapped_xdrop, ...)                                                             \
    {                                                                                              \
        name, SB_BLASTN, .min_diagonal_separation = separation, .defaults = {                      \
            {"word_size", word},                                                                   \
            {"reward", reward},                                                                    \
            {"penalty", penalty},                                                                  \
            {"gapopen", open},                                                                     \
            {"gapextend", extend},                                                                 \
            {"xdrop_ungap", ungapped_xdrop},                                                       \
            {"xdrop_gap", gapped_xdrop},                                                           \
            {"xdrop_gap_final", "100"},                                                            \
            {"soft_masking", "true"},                                                              \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    }

const sb_task sb_tasks[] = {
    BLASTN_TASK("megablast", 6, "28", "1", "-2", "0", "0", "0", "25", {"window_size", "0"}),
    BLASTN_TASK("dc-megablast", 6, "11", "2", "-3", "5", "2", "20", "30", {"no_greedy", "true"},
                {"window_size", "40"}, {"template_type", "coding"}, {"template_length", "18"}),
    BLASTN_TASK("blastn", 50, "11", "2", "-3", "5", "2", "20", "30", {"no_greedy", "true"},
                {"window_size", "0"}),
    BLASTN_TASK("blastn-short", 50, "7", "1", "-3", "5", "2", "20", "30", {"no_greedy", "true"},
                {"window_size", "0"}, {"evalue", "1000"}, {"dust", "no"}),
    BLASTN_TASK("rmblastn", 50, "11", "1", "-3", "5", "2", "20", "30", {"no_greedy", "true"},
                {"window_size", "0"}),
    {"blastp", SB_BLASTP, .defaults = {{0}}},
    {"blastp-short", SB_BLASTP,
     .defaults = {{"matrix", "PAM30"}, {"word_size", "2"}, {"evalue", "20000"}}},
    {"blastp-fast", SB_BLASTP,
     .defaults = {{"word_size", "5"}, {"threshold", "20"}, {"sensitivity", "high"}}},
    {"psiblast", SB_PSIBLAST, .defaults = {{0}}},
    {"deltablast", SB_DELTABLAST, .defaults = {{0}}},
    {"rpsblast", SB_RPSBLAST, .defaults = {{"window_size", "40"}}},
    {"rpstblastn", SB_RPSTBLASTN, .defaults = {{"window_size", "40"}}},
    {"blastx", SB_BLASTX, .defaults = {{"seg", "yes"}, {"sum_stats", "true"}}},
    {"blastx-fast", SB_BLASTX,
     .defaults = {{"seg", "yes"},
                  {"sum_stats", "true"},
                  {"word_size", "5"},
                  {"threshold", "20"},
                  {"sensitivity", "high"}}},
    {"tblastn", SB_TBLASTN, .defaults = {{"seg", "yes"}, {"sum_stats", "true"}}},
    {"tblastn-fast", SB_TBLASTN,
     .defaults = {{"seg", "yes"}, {"sum_stats", "true"}, {"word_size", "5"}, {"threshold", "20"}}},
    {"tblastx", SB_TBLASTX,
     .defaults = {{"seg", "yes"},
                  {"sum_stats", "true"},
                  {"ungapped", "true"},
                  {"gapopen", "11"},
                  {"gapextend", "1"}}},
    {0},
};

typedef struct {
    const char *name, *gap_open, *gap_extend, *window_size;
    const char *threshold[3]; /* untranslated, translated query, translated subjects */
} matrix_defaults;

static const matrix_defaults matrices[] = {
    {"BLOSUM62", "11", "1", "40", {"11", "12", "13"}},
    {"BLOSUM45", "14", "2", "60", {"14", "15", "16"}},
    {"BLOSUM50", "13", "2", "40", {"11", "12", "13"}},
    {"BLOSUM80", "10", "1", "25", {"12", "13", "14"}},
    {"BLOSUM90", "10", "1", "40", {"11", "12", "13"}},
    {"PAM30", "9", "1", "15", {"16", "17", "18"}},
    {"PAM70", "10", "1", "20", {"14", "15", "16"}},
    {"PAM250", "15", "2", "40", {"11", "12", "13"}},
    {"IDENTITY", "15", "2", "40", {"27", "28", "29"}},
};

const sb_task *sb_task_find(const sb_command *command, const char *name) {
    for (const sb_task *task = sb_tasks; task->name; task++)
        if (task->command_mask == command->mask && (!name || !strcmp(task->name, name)))
            return task;
    return nullptr;
}

void sb_task_list_names(const sb_command *command, sb_buffer *out) {
    const sb_task *first = sb_task_find(command, nullptr);
    for (const sb_task *task = first; task->name; task++)
        if (task->command_mask == command->mask)
            sb_put_format(out, "%s%s", task == first ? "" : " ", task->name);
}

const char *sb_task_find_default(const sb_task *task, const char *name) {
    if (!strcmp(name, "task")) return task->name;
    for (size_t i = 0; i < SB_MAX_TASK_DEFAULTS && task->defaults[i].name; i++)
        if (!strcmp(task->defaults[i].name, name)) return task->defaults[i].value;
    return nullptr;
}

/* An unknown `matrix` gets the BLOSUM62 defaults here, and is rejected when the scoring model is
 * built. */
static const char *find_matrix_default(const char *matrix, unsigned command_mask,
                                       const char *name) {
    const matrix_defaults *row = &matrices[0];
    for (size_t i = 0; matrix && i < countof(matrices); i++)
        if (!strcasecmp(matrices[i].name, matrix)) row = &matrices[i];
    if (!strcmp(name, "gapopen")) return row->gap_open;
    if (!strcmp(name, "gapextend")) return row->gap_extend;
    if (!strcmp(name, "window_size")) return row->window_size;
    if (!strcmp(name, "threshold"))
        return row
            ->threshold[command_mask & (SB_TBLASTN | SB_TBLASTX) ? 2 : command_mask == SB_BLASTX];
    return nullptr;
}

int sb_get_matrix_default(const char *matrix, const char *name) {
    return (int)strtol(find_matrix_default(matrix, SB_BLASTP, name), nullptr, 10);
}

bool sb_is_seeding_strict(const sb_search_options *options, unsigned command_mask) {
    const int default_window_size = sb_get_matrix_default(options->scoring.matrix, "window_size");
    return options->seeding.word_size > 3 ||
           (options->seeding.window_size && options->seeding.window_size < default_window_size) ||
           options->seeding.threshold >
               strtod(find_matrix_default(options->scoring.matrix, command_mask, "threshold"),
                      nullptr);
}

const char *sb_option_resolve_default(const sb_task *task, const char *matrix,
                                      const sb_option *option) {
    const char *value = task ? sb_task_find_default(task, option->name) : nullptr;
    if (!value && task && task->command_mask & SB_MATRIX_COMMANDS)
        value = find_matrix_default(matrix ? matrix : sb_task_find_default(task, "matrix"),
                                    task->command_mask, option->name);
    return value ? value : option->default_value;
}
