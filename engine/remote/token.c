#include "engine/remote/token.h"

#include "engine/base/file.h"
#include "engine/base/log.h"

#include <errno.h>
#include <fcntl.h>
#include <pwd.h>
#include <sodium.h>
#include <sys/stat.h>
#include <unistd.h>

constexpr int MAX_TOKEN_LENGTH = 256;
constexpr int PRIVATE_MODE = S_IRUSR | S_IWUSR;

static sb_status report_read_error(const char *path, sb_error *err) {
    return sb_fail(err, SB_EINPUT, "cannot read token file %s: %s", path, strerror(errno));
}

static sb_status read_token(FILE *file, const char *path, sb_token *token, sb_error *err) {
    char line[MAX_TOKEN_LENGTH + 2];
    size_t length = fgets(line, sizeof line, file) ? strcspn(line, "\r\n") : 0;
    if (!length || length > MAX_TOKEN_LENGTH)
        return sb_fail(err, SB_EINPUT, "%s:1: the token must be a line of 1 to %d bytes", path,
                       MAX_TOKEN_LENGTH);
    crypto_generichash(token->key, sizeof token->key, (const uint8_t *)line, length, nullptr, 0);
    return SB_OK;
}

/* Makes a world-accessible token file private instead of rejecting it, because a shell redirection
 * creates files with mode 0644. Group-only access is assumed to be deliberate, and is kept. */
static void restrict_permissions(int fd, const char *path) {
    struct stat status;
    if (fstat(fd, &status) || !S_ISREG(status.st_mode) || !(status.st_mode & (S_IROTH | S_IWOTH)))
        return;
    bool is_private = status.st_uid == geteuid() && !fchmod(fd, status.st_mode & PRIVATE_MODE);
    sb_error warning;
    sb_error_set(&warning, "-token_file %s %s", path,
                 is_private ? "was accessible to all users, and is now private to its owner"
                            : "is accessible to all users, and its mode cannot be changed");
    sb_print_warnings(stderr, warning.text);
}

static sb_status load_explicit_file(const char *path, bool is_server, sb_token *token,
                                    sb_error *err) {
    FILE *file = fopen(path, "re");
    if (!file) return report_read_error(path, err);
    sb_status status = read_token(file, path, token, err);
    if (status == SB_OK && is_server) restrict_permissions(fileno(file), path);
    fclose(file);
    return status;
}

/* Rejects a file that another user owns or can access, because its token may not be secret. */
static sb_status load_private_file(const char *path, sb_token *token, sb_error *err) {
    int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    FILE *file = fd < 0 ? nullptr : fdopen(fd, "r");
    if (!file) return report_read_error(path, err);
    struct stat info;
    bool is_private =
        !fstat(fd, &info) && info.st_uid == geteuid() && !(info.st_mode & (S_IRWXG | S_IRWXO));
    sb_status status = SB_EINPUT;
    if (is_private)
        status = read_token(file, path, token, err);
    else
        sb_error_set(err,
                     "token file %s must have owner %u and mode 0600; delete it and restart the "
                     "servers, or specify -token_file",
                     path, geteuid());
    fclose(file);
    return status;
}

/* link() publishes a complete file and never replaces one, also on NFS, so servers that start at
 * the same time all get the same token. */
static bool create_token_file(const char *path) {
    uint8_t secret[SB_KEY_SIZE];
    char line[2 * sizeof secret + 1];
    randombytes_buf(secret, sizeof secret);
    sodium_bin2hex(line, sizeof line, secret, sizeof secret);
    line[sizeof line - 1] = '\n';
    sb_buffer temporary_path = {};
    sb_put_format(&temporary_path, "%s.XXXXXX", path);
    int fd = mkostemp(temporary_path.data, O_CLOEXEC);
    bool exists = fd >= 0 && !fchmod(fd, PRIVATE_MODE) && sb_write_all(fd, line, sizeof line) &&
                  !fsync(fd) && (!link(temporary_path.data, path) || errno == EEXIST);
    if (fd >= 0) {
        close(fd);
        unlink(temporary_path.data);
    }
    free(temporary_path.data);
    return exists;
}

static bool is_owned_directory(const char *path) {
    struct stat status;
    return path && !stat(path, &status) && S_ISDIR(status.st_mode) && status.st_uid == geteuid();
}

/* Returns nullptr unless the effective user owns the directory: sudo may leave another user's HOME
 * set. */
static const char *find_home_directory(void) {
    const char *home = getenv("HOME");
    if (!home || !*home) {
        const struct passwd *user = getpwuid(geteuid());
        home = user ? user->pw_dir : nullptr;
    }
    return is_owned_directory(home) ? home : nullptr;
}

static bool find_or_create_file(const char *path, bool is_server) {
    struct stat status;
    return !lstat(path, &status) || (is_server && create_token_file(path));
}

static sb_status load_default_file(bool is_server, sb_token *token, sb_error *err) {
    const char *home = find_home_directory();
    sb_buffer home_path = {}, fallback_path = {};
    if (home) sb_put_format(&home_path, "%s/.scatterblast-token", home);
    sb_put_format(&fallback_path, "%s/scatterblast-%u.token", sb_get_temporary_directory(nullptr),
                  geteuid());
    sb_status status;
    if (home && find_or_create_file(home_path.data, is_server))
        status = load_private_file(home_path.data, token, err);
    else if (find_or_create_file(fallback_path.data, is_server))
        status = load_private_file(fallback_path.data, token, err);
    else
        status = sb_fail(err, SB_EINPUT, "cannot %s token file %s%s%s; specify -token_file",
                         is_server ? "create" : "find", sb_buffer_get_string(&home_path),
                         home ? " or " : "", fallback_path.data);
    free(home_path.data);
    free(fallback_path.data);
    return status;
}

static sb_status load_token(const char *path, bool is_server, sb_token *token, sb_error *err) {
    if (sodium_init() < 0) return sb_fail(err, SB_EENGINE, "cannot initialize libsodium");
    return path ? load_explicit_file(path, is_server, token, err)
                : load_default_file(is_server, token, err);
}

sb_status sb_token_load_for_client(const char *path, sb_token *token, sb_error *err) {
    return load_token(path, false, token, err);
}

sb_status sb_token_load_for_server(const char *path, sb_token *token, sb_error *err) {
    return load_token(path, true, token, err);
}
