/* best_hit DATABASE PROTEIN...: prints the best alignment of each protein.
 *
 *     cc best_hit.c $(pkg-config --cflags --libs scatterblast) -o best_hit */
#include <scatterblast.h>
#include <stdio.h>

static void print_alignment(const scatterblast_alignment *alignment, void *out) {
    fprintf(out, "protein %zu: %s, %.1f bits, E %.2g\n  %s\n  %s\n", alignment->query + 1,
            alignment->subject_id, alignment->bits, alignment->evalue, alignment->query_row,
            alignment->subject_row);
}

int main(int argc, const char **argv) {
    if (argc < 3) {
        fputs("usage: best_hit DATABASE PROTEIN...\n", stderr);
        return 1;
    }
    const char *arguments[] = {"blastp", "-db", argv[1], "-max_target_seqs=1", "-max_hsps=1", NULL};
    scatterblast *search;
    scatterblast_error error;
    int status = scatterblast_open(arguments, &search, &error);
    if (status == 0)
        status = scatterblast_search(search, argv + 2, (size_t)argc - 2, print_alignment, stdout,
                                     &error);
    if (status != 0) fprintf(stderr, "%s\n", error.text);
    scatterblast_close(search);
    return status;
}
