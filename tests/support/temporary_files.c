#include "tests/support/temporary_files.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char *temporary_directory;

static void abort_unless(int condition, const char *message) {
    if (condition) return;
    perror(message);
    abort();
}

static int remove_entry(const char *path, const struct stat *status, int type,
                        struct FTW *walk_state) {
    (void)status, (void)type, (void)walk_state;
    return remove(path);
}

static void remove_directory(void) {
    nftw(temporary_directory, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void enter_temporary_directory(void) {
    const char *parent = getenv("TMPDIR");
    abort_unless(
        asprintf(&temporary_directory, "%s/scatterblast-XXXXXX", parent ? parent : "/tmp") > 0 &&
            mkdtemp(temporary_directory) && chdir(temporary_directory) == 0,
        "temporary directory");
    atexit(remove_directory);
}

const char *sb_test_write_file(const char *name, const void *bytes, size_t size) {
    if (!temporary_directory) enter_temporary_directory();
    unlink(name); /* an earlier file of this name may still be mapped */
    FILE *file = fopen(name, "wb");
    abort_unless(file && (!size || fwrite(bytes, size, 1, file) == 1) && fclose(file) == 0, name);
    return name;
}

const char *sb_test_write_text_file(const char *name, const char *text) {
    return sb_test_write_file(name, text, strlen(text));
}
