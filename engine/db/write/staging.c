#include "engine/db/write/staging.h"

#include "engine/base/file.h"
#include "engine/base/path.h"
#include "engine/db/alias.h"
#include "engine/db/lmdb.h"
#include "engine/db/metadata.h"
#include "engine/db/profile_files.h"
#include "engine/db/search_path.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

/* Files are removed only if the one with the last extension exists, which proves that they are
 * BLAST's: x.pdb alone is more likely a protein structure. */
static const char version_5_extensions[] = "db-lock js " SB_VERSION_5_EXTENSIONS;

static const char *get_volume_extensions(const sb_staging *staging) {
    return staging->has_profiles ? SB_PROFILE_EXTENSIONS " " SB_VOLUME_EXTENSIONS
                                 : SB_VOLUME_EXTENSIONS;
}

/* Returns a descriptor that the caller closes. On a file system without flock, stale staging
 * directories are not cleaned up. */
static int lock_directory(const char *path, int operation, bool *is_locked) {
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool success = fd >= 0 && flock(fd, operation) == 0;
    if (is_locked) *is_locked = success;
    return fd;
}

static char *get_parent_directory(const char *database_path) {
    return sb_path_join(sb_path_get_directory(database_path), sb_bytes_from_string("."));
}

static void create_directories(char *path) {
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0777); /* a failure is reported by create_staging_directory */
        *slash = '/';
    }
}

static sb_status create_staging_directory(sb_staging *staging, sb_error *err) {
    sb_buffer path = {};
    sb_put_format(&path, "%s.%cstaging-XXXXXX", staging->database_path,
                  staging->protein ? 'p' : 'n');
    if (!mkdtemp(path.data)) {
        sb_status status = sb_set_write_error(staging->database_path, SB_EOUTPUT, err);
        free(path.data);
        return status;
    }
    staging->directory = path.data;
    staging->lock_fd = lock_directory(path.data, LOCK_EX, nullptr);
    chmod(path.data, 0755); /* after a kill, the alias file may point readers here */
    return SB_OK;
}

sb_status sb_staging_check_name(const char *database_path, sb_error *err) {
    const char *base_name = sb_path_get_basename(database_path);
    if (*base_name && !strpbrk(base_name, "\"\n")) return SB_OK;
    return sb_fail(err, SB_EINPUT, "-out must end in a name without double quotes, got '%s'",
                   database_path);
}

sb_status sb_staging_open(sb_staging *staging, const char *database_path, bool protein,
                          sb_error *err) {
    *staging = (sb_staging){.database_path = database_path, .protein = protein};
    SB_AUTO_FREE char *parent = get_parent_directory(database_path);
    create_directories(parent);
    int parent_lock_fd = lock_directory(parent, LOCK_EX, nullptr);
    sb_status status = create_staging_directory(staging, err);
    close(parent_lock_fd);
    return status;
}

static void remove_directory(const char *path) {
    DIR *directory = opendir(path);
    if (!directory) return;
    const int fd = dirfd(directory);
    for (struct dirent *entry; fd >= 0 && (entry = readdir(directory));)
        unlinkat(fd, entry->d_name, 0);
    closedir(directory);
    rmdir(path);
}

void sb_staging_close(sb_staging *staging) {
    if (!staging->directory) return;
    if (!staging->is_referenced) remove_directory(staging->directory);
    close(staging->lock_fd);
    free(staging->directory);
}

/* Returns a volume's path without extension. */
static char *format_final_path(const sb_staging *staging, size_t volume_index) {
    sb_buffer name = {};
    sb_put_format(&name, "%s", staging->database_path);
    if (staging->volume_count > 1 && volume_index != SB_WHOLE_DATABASE)
        sb_put_volume_suffix(&name, volume_index, staging->volume_count);
    return name.data;
}

/* A volume's final name depends on the number of volumes, so it has this one until the last. */
static char *format_provisional_path(const sb_staging *staging, size_t volume_index) {
    sb_buffer name = {};
    sb_put_format(&name, "%s/%06zu", staging->directory, volume_index);
    return name.data;
}

char *sb_staging_format_path(const sb_staging *staging, size_t volume_index) {
    if (!staging->volume_count) return format_provisional_path(staging, volume_index);
    SB_AUTO_FREE char *final_path = format_final_path(staging, volume_index);
    return sb_path_join(sb_bytes_from_string(staging->directory),
                        sb_bytes_from_string(sb_path_get_basename(final_path)));
}

sb_status sb_staging_check_lmdb_path(const sb_staging *staging, sb_error *err) {
    SB_AUTO_FREE char *path =
        sb_build_database_path(staging->database_path, staging->protein, "db");
    if (!sb_is_file(path) ||
        sb_database_file_exists(staging->database_path, staging->protein, "tf"))
        return SB_OK;
    sb_file_set files = {};
    sb_bytes file = {};
    const bool is_replaceable = sb_file_set_map_file(&files, path, &file, err) == SB_OK &&
                                (!file.size || sb_lmdb_has_magic_number(file));
    sb_file_set_release(&files);
    if (is_replaceable) return SB_OK;
    return sb_fail(err, SB_EOUTPUT,
                   "%s is not part of a BLAST database and would be overwritten; specify another "
                   "-out, or -blastdb_version 4",
                   path);
}

static sb_status write_buffer(const sb_staging *staging, size_t volume_index, const char *extension,
                              const char *mode, sb_buffer *bytes, sb_error *err) {
    SB_AUTO_FREE char *name = sb_staging_format_path(staging, volume_index);
    SB_AUTO_FREE char *path = sb_build_database_path(name, staging->protein, extension);
    FILE *file = fopen(path, mode);
    bool is_written = file && (!bytes->count || fwrite(bytes->data, bytes->count, 1, file) == 1);
    if (file && fclose(file) != 0) is_written = false;
    sb_status status =
        is_written ? SB_OK : sb_set_write_error(staging->database_path, SB_EOUTPUT, err);
    bytes->count = 0;
    return status;
}

sb_status sb_staging_flush_buffer(const sb_staging *staging, size_t volume_index,
                                  const char *extension, sb_buffer *bytes, sb_error *err) {
    return write_buffer(staging, volume_index, extension, "abe", bytes, err);
}

sb_status sb_staging_overwrite_start(const sb_staging *staging, size_t volume_index,
                                     const char *extension, sb_buffer *bytes, sb_error *err) {
    return write_buffer(staging, volume_index, extension, "r+be", bytes, err);
}

static char *format_file_path(const sb_staging *staging, const char *name, sb_bytes extension) {
    SB_AUTO_FREE char *extension_string = sb_bytes_copy_string(extension);
    return sb_build_database_path(name, staging->protein, extension_string);
}

static void remove_files(const sb_staging *staging, const char *name, const char *extensions) {
    if (!sb_database_file_exists(name, staging->protein, strrchr(extensions, ' ') + 1)) return;
    for (sb_bytes rest = sb_bytes_from_string(extensions); rest.size;) {
        SB_AUTO_FREE char *path = format_file_path(staging, name, sb_bytes_take_token(&rest));
        unlink(path);
    }
}

/* Removes only the `names` of the form DATABASE.NN: the old alias file may also list independent
 * databases. */
static void remove_numbered_volumes(const sb_staging *staging, sb_bytes names) {
    sb_bytes base_name = sb_bytes_from_string(sb_path_get_basename(staging->database_path));
    for (sb_bytes name; (name = sb_bytes_take_token(&names)).size;) {
        sb_bytes number = name;
        if (name.size < base_name.size + 3 ||
            !sb_bytes_equal(sb_bytes_take_prefix(&number, base_name.size), base_name) ||
            *sb_bytes_take_prefix(&number, 1).data != '.' || sb_bytes_parse_decimal(number) < 0)
            continue;
        SB_AUTO_FREE char *path = sb_path_join(sb_path_get_directory(staging->database_path), name);
        remove_files(staging, path, get_volume_extensions(staging));
    }
}

/* Stages an alias file with `extension` that lists the staged or the final volume paths. */
static sb_status write_alias(const sb_staging *staging, bool use_staged_paths, const char *title,
                             const char *extension, sb_error *err) {
    SB_AUTO_FREE sb_buffer text = {};
    sb_put_format(&text, "TITLE %.*s\nDBLIST", (int)strcspn(title, "\r\n"), title);
    for (size_t i = 0; i < staging->volume_count; i++) {
        SB_AUTO_FREE char *name =
            (use_staged_paths ? sb_staging_format_path : format_final_path)(staging, i);
        const char *relative_path = name + sb_path_get_directory(staging->database_path).size;
        sb_put_format(&text, strpbrk(relative_path, " \t") ? " \"%s\"" : " %s", relative_path);
    }
    sb_put_char(&text, '\n');
    return sb_staging_flush_buffer(staging, SB_WHOLE_DATABASE, extension, &text, err);
}

static sb_status install_alias(const sb_staging *staging, const char *extension, const char *path,
                               sb_error *err) {
    SB_AUTO_FREE char *name = sb_staging_format_path(staging, SB_WHOLE_DATABASE);
    SB_AUTO_FREE char *staged_path = sb_build_database_path(name, staging->protein, extension);
    return rename(staged_path, path) == 0 ? SB_OK : sb_set_write_error(path, SB_EOUTPUT, err);
}

/* Gives the files of source_path that have one of `extensions` the name destination_path. */
static sb_status transfer_files(const sb_staging *staging, const char *source_path,
                                const char *destination_path, const char *extensions,
                                bool keep_source, sb_error *err) {
    for (sb_bytes extension; sb_read_token(&extensions, &extension);) {
        SB_AUTO_FREE char *source = format_file_path(staging, source_path, extension),
                          *destination = format_file_path(staging, destination_path, extension);
        /* link fails if the file system has no hard links or `destination` exists. */
        if (sb_is_file(source) && (!keep_source || link(source, destination) != 0) &&
            rename(source, destination) != 0)
            return sb_set_write_error(destination, SB_EOUTPUT, err);
    }
    return SB_OK;
}

sb_status sb_staging_name_volumes(sb_staging *staging, size_t volume_count, const char *title,
                                  sb_error *err) {
    staging->volume_count = volume_count;
    for (size_t i = 0; i < volume_count; i++) {
        SB_AUTO_FREE char *old_path = format_provisional_path(staging, i),
                          *new_path = sb_staging_format_path(staging, i);
        SB_TRY(transfer_files(staging, old_path, new_path, get_volume_extensions(staging), false,
                              err));
    }
    return volume_count > 1 ? write_alias(staging, false, title, "al", err) : SB_OK;
}

static sb_status link_files(const sb_staging *staging, size_t volume_index, const char *extensions,
                            sb_error *err) {
    SB_AUTO_FREE char *staged_path = sb_staging_format_path(staging, volume_index),
                      *final_path = format_final_path(staging, volume_index);
    remove_files(staging, final_path, extensions);
    return transfer_files(staging, staged_path, final_path, extensions, true, err);
}

/* An alias file takes precedence over a volume of the same name, so an alias of the staged volumes
 * keeps the database consistent while the final paths are a mix of old and new files. */
static sb_status replace_database(sb_staging *staging, const char *title, const char *alias_path,
                                  sb_bytes old_names, sb_error *err) {
    SB_TRY(write_alias(staging, true, title, "al-staged", err));
    SB_TRY(install_alias(staging, "al-staged", alias_path, err));
    staging->is_referenced = true;
    remove_numbered_volumes(staging, old_names);
    remove_files(staging, staging->database_path, get_volume_extensions(staging));
    SB_TRY(link_files(staging, SB_WHOLE_DATABASE, version_5_extensions, err));
    for (size_t i = 0; i < staging->volume_count; i++)
        SB_TRY(link_files(staging, i, get_volume_extensions(staging), err));
    if (staging->volume_count > 1)
        SB_TRY(install_alias(staging, "al", alias_path, err));
    else if (unlink(alias_path) != 0)
        return sb_set_write_error(alias_path, SB_EOUTPUT, err);
    staging->is_referenced = false;
    return SB_OK;
}

static void remove_stale_directories(const sb_staging *staging, const char *parent) {
    const char *staging_name = sb_path_get_basename(staging->directory);
    DIR *directory = opendir(parent);
    if (!directory) return;
    for (struct dirent *entry; (entry = readdir(directory));) {
        if (strlen(entry->d_name) != strlen(staging_name) ||
            strncmp(entry->d_name, staging_name, strlen(staging_name) - strlen("XXXXXX")) != 0)
            continue;
        SB_AUTO_FREE char *path =
            sb_path_join(sb_bytes_from_string(parent), sb_bytes_from_string(entry->d_name));
        bool is_stale = false;
        int lock_fd = lock_directory(path, LOCK_EX | LOCK_NB, &is_stale);
        if (is_stale) remove_directory(path);
        close(lock_fd);
    }
    closedir(directory);
}

sb_status sb_staging_publish(sb_staging *staging, const char *title, sb_error *err) {
    SB_AUTO_FREE char *parent = get_parent_directory(staging->database_path);
    SB_AUTO_FREE char *alias_path =
        sb_build_database_path(staging->database_path, staging->protein, "al");
    int parent_lock_fd = lock_directory(parent, LOCK_EX, nullptr);
    sb_file_set files = {};
    sb_bytes text;
    sb_alias old_alias = {};
    if (sb_file_set_map_file(&files, alias_path, &text, err) != SB_OK ||
        sb_alias_parse(text, alias_path, &old_alias, err) != SB_OK)
        old_alias = (sb_alias){};
    sb_status status =
        replace_database(staging, title, alias_path, old_alias.values[SB_ALIAS_DBLIST], err);
    if (status == SB_OK) remove_stale_directories(staging, parent);
    sb_file_set_release(&files);
    close(parent_lock_fd);
    return status;
}
