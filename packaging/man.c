#include "engine/cli/help.h"
#include "packaging/generators.h"

#include <ctype.h>

/* Appends `text` as one line, escaped so that roff prints it literally. */
static void put_escaped_line(sb_buffer *out, const char *text) {
    if (*text == '.' || *text == '\'') sb_put_text(out, "\\&");
    for (; *text; text++) {
        if (*text == '-' || *text == '\\') sb_put_char(out, '\\');
        sb_put_char(out, *text);
    }
    sb_put_char(out, '\n');
}

static void put_page_header(sb_buffer *out, const char *command, const char *summary) {
    const char *separator = *command ? "\\-" : "";
    sb_put_format(out, ".TH SCATTERBLAST%s", separator);
    for (const char *cursor = command; *cursor; cursor++) sb_put_char(out, (char)toupper(*cursor));
    sb_put_format(out, " 1 \"\" \"scatterblast %s\"\n.nh\n.ad l\n.SH NAME\nscatterblast%s%s \\- ",
                  SB_VERSION, separator, command);
    put_escaped_line(out, summary);
    sb_put_format(out, ".SH SYNOPSIS\n.B scatterblast\n%s\n.RI [ OPTIONS ]\n",
                  *command ? command : ".I COMMAND");
}

static void put_option(sb_buffer *out, const sb_command *command, const sb_option *option) {
    const char *metavar = option->type->metavar;
    if (metavar)
        sb_put_format(out, ".TP\n.BI \\-%s \" %s\"\n", option->name, metavar);
    else
        sb_put_format(out, ".TP\n.B \\-%s\n", option->name);
    sb_buffer text = {};
    sb_help_format_option(command, option, &text);
    put_escaped_line(out, sb_buffer_get_string(&text));
    free(text.data);
}

void sb_put_command_man_page(sb_buffer *out, const sb_command *command) {
    put_page_header(out, command->program.name, command->summary);
    sb_put_text(out, ".SH OPTIONS\n.TP\n.BR \\-h \", \" \\-help \", \" \\-version\n"
                     "Print a synopsis, every option, or the version, and exit.\n");
    sb_option_list options = sb_command_list_options(command);
    for (size_t i = 0; i < options.count; i++) {
        if (i == 0 || options.data[i].heading != options.data[i - 1].heading)
            sb_put_format(out, ".SS %s\n", options.data[i].heading);
        put_option(out, command, options.data[i].option);
    }
    free(options.data);
    sb_put_text(out, ".SH SEE ALSO\n.BR scatterblast (1)\n");
}

void sb_put_main_man_page(sb_buffer *out) {
    put_page_header(out, "", "BLAST searches on SIMD kernels, threads and MPI ranks");
    sb_put_text(out,
                ".SH DESCRIPTION\n"
                "scatterblast accepts the options and databases of NCBI BLAST+ and writes its "
                "reports.\nStart a search under\n.BR mpirun (1)\n"
                "to distribute it: the output does not depend on the rank or thread count.\n"
                "Invoked through a link named after a BLAST+ program, it acts as that program and "
                "never initializes MPI.\n.SH COMMANDS\n");
    for (const sb_command *command = sb_commands; command->program.name; command++) {
        sb_put_format(out, ".TP\n.BR scatterblast\\-%s (1)\n", command->program.name);
        put_escaped_line(out, command->summary);
    }
    sb_put_text(out,
                ".SH ENVIRONMENT\n"
                ".TP\n.B BLASTDB\nColon-separated directories to search for databases.\n"
                ".TP\n.B OMP_NUM_THREADS\nThreads per rank, unless \\-num_threads is specified.\n"
                ".TP\n.B SCATTERBLAST_ISA\n"
                "Selects the kernels' instruction set: avx512, avx2, sse4, neon or portable.\n"
                ".TP\n.B SCATTERBLAST_MPI\n"
                "yes or no: whether to initialize MPI; overrides launcher detection.\n"
                ".SH EXIT STATUS\n"
                "0 success, with or without hits; 1 invalid option or query; 2 database error;\n"
                "3 engine error;\n"
                "4 out of memory; 5 network error; 6 output error; 75 stopped by SIGUSR1.\n");
}
