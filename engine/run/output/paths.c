#include "engine/run/output/paths.h"

#include "engine/base/file.h"
#include "engine/base/path.h"
#include "engine/format/query_files.h"
#include "engine/run/output/output.h"
#include "engine/run/output/pssm_file.h"

#include <dirent.h>
#include <errno.h>
#include <libgen.h>
#include <sys/stat.h>
#include <unistd.h>

/* The path "-" means descriptor `fd`. */
static bool is_regular_file(const char *path, int fd, struct stat *file_status) {
    return path && !(strcmp(path, "-") ? stat(path, file_status) : fstat(fd, file_status)) &&
           S_ISREG(file_status->st_mode);
}

static bool is_same_file(const char *output_path, const char *other, int other_fd) {
    struct stat a, b;
    return is_regular_file(output_path, STDOUT_FILENO, &a) &&
           is_regular_file(other, other_fd, &b) && sb_is_same_file(&a, &b);
}

static bool stat_parent_directory(const char *path, struct stat *file_status) {
    char *copy = sb_copy_string(path, strlen(path));
    bool exists = !stat(dirname(copy), file_status);
    free(copy);
    return exists;
}

/* Returns whether both paths have the same base name and parent directory. The file need not
 * exist. */
static bool is_same_directory_entry(const char *path, const char *other) {
    struct stat a, b;
    return !strcmp(sb_path_get_basename(path), sb_path_get_basename(other)) &&
           stat_parent_directory(path, &a) && stat_parent_directory(other, &b) &&
           sb_is_same_file(&a, &b);
}

static sb_status check_not_input(const sb_search_options *options, const sb_database *database,
                                 const char *path, sb_error *err) {
    const char *conflict = nullptr;
    if (is_same_file(path, options->input.query, STDIN_FILENO))
        conflict = "is the query file";
    else if (is_same_file(path, options->run.import_strategy, STDIN_FILENO))
        conflict = "is the imported search strategy";
    else if (is_same_file(path, options->database.token_file, STDIN_FILENO))
        conflict = "is the token file";
    else if (is_same_file(path, options->input.window_masker_db, STDIN_FILENO))
        conflict = "is the file of -window_masker_db";
    else if (database && strcmp(path, "-") != 0 && sb_database_has_file(database, path))
        conflict = "belongs to the database";
    if (!conflict) return SB_OK;
    return sb_fail(err, SB_EINPUT, "will not write to %s, which %s",
                   strcmp(path, "-") ? path : "standard output", conflict);
}

static sb_status check_writable(const char *path, sb_error *err) {
    struct stat file_status;
    if (!stat(path, &file_status) && S_ISDIR(file_status.st_mode)) {
        errno = EISDIR;
        return sb_set_write_error(path, SB_EINPUT, err);
    }
    char *copy = sb_copy_string(path, strlen(path));
    bool is_writable = !access(path, W_OK) || (errno == ENOENT && !access(dirname(copy), W_OK));
    sb_status status = is_writable ? SB_OK : sb_set_write_error(path, SB_EINPUT, err);
    free(copy);
    return status;
}

/* Returns whether `name` is the base name of a per-query file of -out, and if so stores that file's
 * path in query_path. */
static bool find_query_file(const sb_search_options *options, const char *name,
                            sb_buffer *query_path) {
    const char *suffix = strrchr(name, '_');
    const size_t number = suffix ? strtoull(suffix + 1, nullptr, 10) : 0;
    if (!number || !sb_format_has_query_files(&options->formatting.format)) return false;
    sb_build_query_file_path(&options->formatting.format, options->run.out, number, query_path);
    return !strcmp(sb_path_get_basename(sb_buffer_get_string(query_path)), name);
}

/* The query count of a pipe is unknown, so this checks the existing files of every number. */
static sb_status check_query_files(const sb_search_options *options, const sb_database *database,
                                   sb_error *err) {
    SB_AUTO_FREE char *copy = sb_copy_string(options->run.out, strlen(options->run.out));
    DIR *directory = opendir(dirname(copy));
    if (!directory && errno == EACCES)
        return sb_fail(err, SB_EINPUT, "cannot list the directory of -out %s: %s", options->run.out,
                       strerror(errno));
    if (!directory) return sb_set_write_error(options->run.out, SB_EOUTPUT, err);
    SB_AUTO_FREE sb_buffer path = {};
    sb_status status = SB_OK;
    for (const struct dirent *entry; status == SB_OK && (entry = readdir(directory));)
        if (find_query_file(options, entry->d_name, &path))
            status = check_not_input(options, database, path.data, err);
    closedir(directory);
    return status;
}

typedef struct {
    const char *option, *path;
} output_file;

/* The files that accompany an unfinished output; nullptr unless -out is a regular file. */
typedef struct {
    char *journal, *intermediate;
} auxiliary_paths;

/* Checks files[index] against the inputs and the files before it. It is written at the end of the
 * run, which is too late to report a mistyped path. */
static sb_status check_extra_output(const sb_search_options *options, const sb_database *database,
                                    const output_file *files, size_t index, sb_error *err) {
    const char *path = files[index].path;
    if (!path || !strcmp(path, "/dev/null")) return SB_OK;
    SB_TRY(check_not_input(options, database, path, err));
    for (const output_file *other = files; other < files + index; other++)
        if (other->path && (is_same_directory_entry(path, other->path) ||
                            is_same_file(path, other->path, STDOUT_FILENO)))
            return sb_fail(err, SB_EINPUT, "%s and %s name the same file, %s", files[index].option,
                           other->option, path);
    SB_AUTO_FREE sb_buffer query_path = {};
    if (find_query_file(options, sb_path_get_basename(path), &query_path) &&
        is_same_directory_entry(path, query_path.data))
        return sb_fail(err, SB_EINPUT, "%s and a per-query file of -out name the same file, %s",
                       files[index].option, path);
    return check_writable(path, err);
}

/* Checks -report and the PSSM files numbered `pssm_number`. */
static sb_status check_extra_outputs(const sb_search_options *options, const sb_database *database,
                                     const auxiliary_paths *auxiliary, uint32_t pssm_number,
                                     sb_error *err) {
    sb_buffer pssm_paths[SB_PSSM_FORMAT_COUNT] = {};
    for (sb_pssm_format form = 0; form < SB_PSSM_FORMAT_COUNT; form++)
        if (options->psi.out[form]) {
            sb_append_pssm_path(&pssm_paths[form], options, form, pssm_number);
            sb_put_char(&pssm_paths[form], 0);
        }
    const output_file files[] = {{"-out", options->run.out},
                                 {"the journal of -out", auxiliary->journal},
                                 {"the intermediate file of -out", auxiliary->intermediate},
                                 {"-report", options->run.report},
                                 {"-out_pssm", pssm_paths[SB_PSSM_ASN].data},
                                 {"-out_ascii_pssm", pssm_paths[SB_PSSM_ASCII].data}};
    sb_status status = SB_OK;
    for (size_t i = 3; i < countof(files) && status == SB_OK; i++)
        status = check_extra_output(options, database, files, i, err);
    for (sb_pssm_format form = 0; form < SB_PSSM_FORMAT_COUNT; form++) free(pssm_paths[form].data);
    return status;
}

static sb_status check_outputs(const sb_search_options *options, const sb_database *database,
                               const auxiliary_paths *auxiliary, sb_error *err) {
    SB_TRY(check_not_input(options, database, options->run.out, err));
    if (auxiliary->journal) SB_TRY(check_not_input(options, database, auxiliary->journal, err));
    if (auxiliary->intermediate)
        SB_TRY(check_not_input(options, database, auxiliary->intermediate, err));
    uint32_t pssm_count = options->psi.save_each ? sb_psi_get_max_iterations(&options->psi) + 1 : 1;
    for (uint32_t pssm_number = 1; pssm_number <= pssm_count; pssm_number++)
        SB_TRY(check_extra_outputs(options, database, auxiliary, pssm_number, err));
    if (sb_format_has_query_files(&options->formatting.format)) {
        if (auxiliary->journal) return check_query_files(options, database, err);
        return sb_fail(err, SB_EINPUT,
                       "-outfmt %d writes a file for each query, and requires "
                       "-out to name a regular file",
                       options->formatting.format.kind);
    }
    if (auxiliary->journal || (!options->run.resume && options->run.writer != SB_WRITER_PARALLEL))
        return SB_OK;
    return sb_fail(err, SB_EINPUT, "%s requires -out to name a regular file",
                   options->run.resume ? "-resume" : "-writer parallel");
}

sb_status sb_check_output_paths(const sb_search_options *options, const sb_database *database,
                                sb_error *err) {
    auxiliary_paths auxiliary = {};
    if (sb_output_is_file(options->run.out)) {
        auxiliary.journal = sb_journal_build_path(options->run.out);
        auxiliary.intermediate = sb_output_build_intermediate_path(options->run.out);
    }
    sb_status status = check_outputs(options, database, &auxiliary, err);
    free(auxiliary.journal);
    free(auxiliary.intermediate);
    return status;
}

sb_status sb_check_strategy_path(const sb_search_options *options, const sb_database *database,
                                 sb_error *err) {
    const output_file files[] = {{"-out", options->run.out},
                                 {"-export_search_strategy", options->run.export_strategy}};
    return strcmp(files[1].path, "-") ? check_extra_output(options, database, files, 1, err)
                                      : SB_OK;
}
