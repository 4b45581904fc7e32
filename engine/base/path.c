#include "engine/base/path.h"

#include <unistd.h>

bool sb_is_same_file(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

bool sb_is_file(const char *path) {
    struct stat file_info;
    return stat(path, &file_info) == 0 && !S_ISDIR(file_info.st_mode);
}

char *sb_path_join(sb_bytes directory, sb_bytes path) {
    sb_buffer joined = {};
    if (directory.size && !sb_bytes_equal_string(directory, ".") &&
        !(path.size && path.data[0] == '/')) {
        sb_put_bytes(&joined, directory.data, directory.size);
        if (directory.data[directory.size - 1] != '/') sb_put_char(&joined, '/');
    }
    sb_put_bytes(&joined, path.data, path.size);
    sb_put_char(&joined, '\0');
    return joined.data;
}

const char *sb_path_get_basename(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

sb_bytes sb_path_get_directory(const char *path) {
    return (sb_bytes){(const uint8_t *)path, (size_t)(sb_path_get_basename(path) - path)};
}

char *sb_path_make_absolute(const char *path) {
    SB_AUTO_FREE char *working_directory = getcwd(nullptr, 0);
    return sb_path_join(sb_bytes_from_string(working_directory ? working_directory : ""),
                        sb_bytes_from_string(path));
}

char *sb_path_resolve_directory(const char *path) {
    SB_AUTO_FREE char *directory =
        sb_path_join(sb_path_get_directory(path), sb_bytes_from_string("."));
    SB_AUTO_FREE char *resolved = realpath(directory, nullptr);
    return sb_path_join(sb_bytes_from_string(resolved ? resolved : directory),
                        sb_bytes_from_string(sb_path_get_basename(path)));
}
