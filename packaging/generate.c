/* Usage: generate DIRECTORY. Creates in DIRECTORY everything that is derived from the option
 * tables: the links named after BLAST+ programs, the man pages and the shell completion script. */
#include "packaging/generators.h"

#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* Writes `text` to `path` and clears it. Exits on failure. */
static void write_file(const char *path, sb_buffer *text) {
    FILE *file = fopen(path, "w");
    if (!file || fwrite(text->data, text->count, 1, file) != 1 || fclose(file) != 0)
        err(EXIT_FAILURE, "%s", path);
    text->count = 0;
}

static void check_result(int result, const char *path) {
    if (result != 0 && errno != EEXIST) err(EXIT_FAILURE, "%s", path);
}

int main(int argc, char **argv) {
    if (argc != 2) errx(EXIT_FAILURE, "usage: generate DIRECTORY");
    check_result(chdir(argv[1]), argv[1]);
    const char *const directories[] = {"blast-names", "man1", "completions"};
    for (size_t i = 0; i < countof(directories); i++)
        check_result(mkdir(directories[i], 0777), directories[i]);

    sb_buffer text = {};
    char path[128];
    for (const sb_command *command = sb_commands; command->program.name; command++) {
        snprintf(path, sizeof path, "blast-names/%s", command->program.name);
        if (!command->is_extension) check_result(symlink("../scatterblast", path), path);
        snprintf(path, sizeof path, "man1/scatterblast-%s.1", command->program.name);
        sb_put_command_man_page(&text, command);
        write_file(path, &text);
    }
    sb_put_main_man_page(&text);
    write_file("man1/scatterblast.1", &text);
    sb_put_completion_script(&text);
    write_file("completions/scatterblast", &text);
    free(text.data);
    return EXIT_SUCCESS;
}
