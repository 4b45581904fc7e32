#include "engine/db/search_path.h"

#include "engine/base/path.h"
#include "engine/db/list_file.h"

#include <stdio.h>
#include <strings.h>
#include <unistd.h>

constexpr int MAX_INHERITANCE_DEPTH = 4;

/* The relevant entries of one NCBI configuration file; nullptr if absent. */
typedef struct {
    enum { SECTION_OTHER, SECTION_BLAST, SECTION_NCBI } section;
    char *blastdb, *inherits;
} configuration;

static void append_directories(sb_buffer *directories, sb_bytes additional) {
    if (!additional.size) return;
    sb_put_char(directories, ':');
    sb_put_bytes(directories, additional.data, additional.size);
}

static bool equals_ignoring_case(sb_bytes text, const char *name) {
    return text.size == strlen(name) && !strncasecmp((const char *)text.data, name, text.size);
}

static const char *read_setting(void *state, sb_bytes line) {
    configuration *file = state;
    if (line.data[0] == '[') {
        sb_bytes_take_prefix(&line, 1);
        sb_bytes name = sb_bytes_trim(sb_bytes_split(&line, ']'));
        file->section = equals_ignoring_case(name, "BLAST")  ? SECTION_BLAST
                        : equals_ignoring_case(name, "NCBI") ? SECTION_NCBI
                                                             : SECTION_OTHER;
        return nullptr;
    }
    sb_bytes key = sb_bytes_trim(sb_bytes_split(&line, '=')), value = sb_bytes_trim(line);
    char **entry =
        file->section == SECTION_BLAST && equals_ignoring_case(key, "BLASTDB")    ? &file->blastdb
        : file->section == SECTION_NCBI && equals_ignoring_case(key, ".Inherits") ? &file->inherits
                                                                                  : nullptr;
    if (!entry) return nullptr;
    free(*entry);
    *entry = sb_bytes_copy_string(value.size && value.data[0] == '"' ? sb_bytes_take_token(&value)
                                                                     : value);
    return nullptr;
}

/* Returns the file's BLASTDB entry, or that of the first inherited file that has one, or
 * nullptr. */
static char *read_blastdb_entry(const char *path, int depth) {
    configuration file = {};
    sb_error ignored_error;
    bool is_valid =
        sb_is_file(path) && sb_list_file_read(path, read_setting, &file, &ignored_error) == SB_OK;
    sb_bytes names = sb_bytes_from_string(is_valid && file.inherits ? file.inherits : "");
    while (names.size && !file.blastdb && depth < MAX_INHERITANCE_DEPTH) {
        SB_AUTO_FREE char *inherited_path =
            sb_path_join(sb_path_get_directory(path), sb_bytes_trim(sb_bytes_split(&names, ',')));
        file.blastdb = read_blastdb_entry(inherited_path, depth + 1);
    }
    free(file.inherits);
    return file.blastdb;
}

/* Returns the path of the first readable file `name` in the ':'-separated `directories`, or
 * nullptr. */
static char *find_in_directories(sb_bytes directories, const char *name) {
    while (directories.size) {
        sb_bytes directory = sb_bytes_split(&directories, ':');
        char *path = sb_path_join(directory, sb_bytes_from_string(name));
        if (directory.size && sb_is_file(path) && access(path, R_OK) == 0) return path;
        free(path);
    }
    return nullptr;
}

static sb_bytes get_environment_variable(const char *name) {
    const char *value = getenv(name);
    return sb_bytes_from_string(value ? value : "");
}

static void add_default_configuration_directories(sb_buffer *directories) {
    if (!getenv("NCBI_DONT_USE_LOCAL_CONFIG")) {
        append_directories(directories, sb_bytes_from_string("."));
        append_directories(directories, get_environment_variable("HOME"));
    }
    append_directories(directories, get_environment_variable("NCBI"));
    append_directories(directories, sb_bytes_from_string("/etc"));
}

/* NCBI_CONFIG_PATH replaces the default directories; an empty element expands to them. */
static char *find_ncbirc(void) {
    if (getenv("NCBI_DONT_USE_NCBIRC")) return nullptr;
    const char *variable = getenv("NCBI_CONFIG_PATH");
    if (variable && !*variable) return nullptr;
    SB_AUTO_FREE sb_buffer elements = {}, directories = {};
    sb_put_format(&elements, "%s:", variable ? variable : "");
    for (sb_bytes rest = sb_bytes_from_buffer(&elements); rest.size;) {
        sb_bytes element = sb_bytes_split(&rest, ':');
        append_directories(&directories, element);
        if (!element.size) add_default_configuration_directories(&directories);
    }
    return find_in_directories(sb_bytes_from_buffer(&directories), ".ncbirc");
}

/* Returns the configured BLASTDB from the first source that defines it, in BLAST+'s order, or
 * nullptr. */
static char *read_configured_directories(void) {
    const char *variable = getenv("NCBI_CONFIG__BLAST__BLASTDB");
    if (variable) return sb_copy_string(variable, strlen(variable));
    const char *overrides = getenv("NCBI_CONFIG_OVERRIDES");
    char *value = overrides ? read_blastdb_entry(overrides, 0) : nullptr;
    SB_AUTO_FREE char *ncbirc = value ? nullptr : find_ncbirc();
    if (ncbirc) value = read_blastdb_entry(ncbirc, 0);
    return value;
}

char *sb_build_search_path(const char *override_directory) {
    if (override_directory) return sb_copy_string(override_directory, strlen(override_directory));
    SB_AUTO_FREE char *configured = read_configured_directories();
    sb_buffer directories = {};
    sb_put_char(&directories, '.');
    append_directories(&directories, get_environment_variable("BLASTDB"));
    append_directories(&directories, sb_bytes_from_string(configured ? configured : ""));
    sb_put_char(&directories, '\0');
    return directories.data;
}

char *sb_find_in_search_path(const char *name) {
    SB_AUTO_FREE char *directories = sb_build_search_path(nullptr);
    char *path = find_in_directories(sb_bytes_from_string(directories), name);
    return path ? path : sb_copy_string(name, strlen(name));
}

char *sb_build_database_path(const char *base_path, bool protein, const char *extension) {
    sb_buffer path = {};
    const char *prefix = *extension == '.' ? "" : protein ? ".p" : ".n";
    sb_put_format(&path, "%s%s%s", base_path, prefix, extension);
    return path.data;
}

bool sb_database_file_exists(const char *base_path, bool protein, const char *extension) {
    SB_AUTO_FREE char *path = sb_build_database_path(base_path, protein, extension);
    return sb_is_file(path);
}

void sb_put_volume_suffix(sb_buffer *path, size_t volume_index, size_t volume_count) {
    const int width = SB_MAX(2, snprintf(nullptr, 0, "%zu", volume_count - 1));
    sb_put_format(path, ".%0*zu", width, volume_index);
}
