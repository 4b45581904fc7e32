#include "engine/base/log.h"

#include "engine/base/file.h"

#include <string.h>
#include <unistd.h>

void sb_print_warnings(FILE *log, const char *lines) {
    while (log && *lines) {
        size_t length = strcspn(lines, "\n");
        fprintf(log, "scatterblast: warning: %.*s\n", (int)length, lines);
        lines += length + (lines[length] == '\n');
    }
}

void sb_print_error(const sb_error *err) {
    char line[sizeof err->text + 32];
    char *end = stpcpy(stpcpy(stpcpy(line, "scatterblast: error: "), err->text), "\n");
    sb_write_all(STDERR_FILENO, line, (size_t)(end - line));
}
