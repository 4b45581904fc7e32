/* scatterblast.h: BLAST searches from your own program.
 *
 * Build with `pkg-config --cflags --libs scatterblast`. Each handle searches in a child process,
 * so running out of memory is an error, not the end of your process. The child's executable is
 * installed beside the library. It uses OpenMP threads, but not MPI, and prints nothing. */
#ifndef SCATTERBLAST_H
#define SCATTERBLAST_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Functions return one of the command's exit statuses, and store the error message in `text`. */
enum {
    SCATTERBLAST_OK = 0,
    SCATTERBLAST_INPUT_ERROR = 1, /* an invalid option, query or sequence id */
    SCATTERBLAST_DATABASE_ERROR = 2,
    SCATTERBLAST_ENGINE_ERROR = 3,
    SCATTERBLAST_OUT_OF_MEMORY = 4,
    SCATTERBLAST_OUTPUT_ERROR = 6,
    SCATTERBLAST_CANCELLED = 75
};

typedef struct {
    char text[1024];
} scatterblast_error;

/* A handle: an open database and its search options. One thread at a time may use it; separate
 * handles are independent. It stays usable after an error or a cancellation. */
typedef struct scatterblast scatterblast;

/* `arguments` is a NULL-terminated array of a program name and its options, such as
 * {"blastp", "-db", "sprot", NULL}, and must outlive the handle. The options for query and output
 * files, output formats and MPI ranks are rejected. -num_threads defaults to 1, or to all CPUs if
 * the array starts with "scatterblast". On failure *out is NULL. */
int scatterblast_open(const char *const *arguments, scatterblast **out, scatterblast_error *error);
void scatterblast_close(scatterblast *handle); /* accepts NULL; ends an unfinished operation */

/* The fields are those of the tabular report: positions are 1-based and inclusive, and
 * start > end on a reverse strand. The strings are valid until the receiver returns. */
typedef struct {
    size_t query;           /* index of the query, from 0 */
    const char *subject_id; /* saccver */
    const char *subject_title;
    int64_t subject_length;
    int64_t query_start, query_end, subject_start, subject_end;
    int query_frame, subject_frame; /* 0 for a protein */
    int32_t score;
    double bits, evalue;
    uint32_t columns, identities, gap_columns;
    const char *query_row, *subject_row; /* the aligned letters, with - for gaps */
    const char *query_id;                /* qaccver */
    int64_t query_length;
    double percent_identity;
    uint32_t mismatches, gap_opens, positives;
    uint32_t query_coverage; /* qcovs, in percent */
    uint32_t subject_index;  /* in the database, from 0 */
    uint32_t subject_taxid;  /* 0 if unknown */
    uint32_t iteration;      /* of psiblast and deltablast, from 1; otherwise 0 */
} scatterblast_alignment;

typedef void (*scatterblast_receiver)(const scatterblast_alignment *alignment, void *context);

/* Searches with `count` query `sequences`, each a string of residue letters without a defline.
 * Calls `receive` for each alignment, on the calling thread and in report order. One call with many
 * queries is much faster than one call per query. */
int scatterblast_search(scatterblast *handle, const char *const *sequences, size_t count,
                        scatterblast_receiver receive, void *context, scatterblast_error *error);

/* Builds a database. `arguments` is like {"makeblastdb", "-in", "a.faa", "-dbtype", "prot", NULL}.
 */
int scatterblast_make_database(const char *const *arguments, scatterblast_error *error);

typedef struct {
    const char *id; /* as for blastdbcmd -entry, or NULL to use `index` */
    uint32_t index; /* an alignment's subject_index */
    /* As in an alignment: start > end selects the reverse complement. Both 0 select everything. */
    int64_t start, end;
} scatterblast_location;

typedef struct {
    const char *id, *title, *letters;
} scatterblast_sequence;

/* Reads a sequence of the database. Its strings are valid until the next call on `handle`. Fails
 * while the handle has an unfinished operation, so a receiver needs a second handle. */
int scatterblast_fetch(scatterblast *handle, const scatterblast_location *location,
                       scatterblast_sequence *out, scatterblast_error *error);

/* Returns the lines that the command would print to standard error during the handle's last
 * finished operation. They are valid until the next call on `handle`. */
const char *scatterblast_get_warnings(const scatterblast *handle);

const char *scatterblast_version(void);

/* Asynchronous operations, for query ids and files, progress and cancellation. scatterblast_start
 * and scatterblast_submit begin an operation; scatterblast_wait or scatterblast_poll completes it.
 */

typedef enum {
    SCATTERBLAST_SEARCH,              /* as scatterblast_open */
    SCATTERBLAST_SEARCH_WITHOUT_ROWS, /* faster: query_row and subject_row are empty */
    SCATTERBLAST_MAKE_DATABASE        /* as scatterblast_make_database */
} scatterblast_mode;

/* Creates a handle, which starts to open or build its database. Its relative paths start at
 * `directory`, or at the current directory if that is NULL. On failure *out is NULL. */
int scatterblast_start(const char *const *arguments, scatterblast_mode mode, const char *directory,
                       scatterblast **out, scatterblast_error *error);

/* Either `path`, or `count` sequences. With -in_pssm or -in_msa, neither. */
typedef struct {
    const char *path; /* a file as for -query, or NULL */
    const char *const *sequences;
    const char *const *deflines; /* each an id and an optional title, without '>'; or NULL */
    size_t count;
} scatterblast_queries;

/* Starts a search. The handle does not retain `queries`. */
int scatterblast_submit(scatterblast *handle, const scatterblast_queries *queries,
                        scatterblast_error *error);

/* Receives an estimate from 0 to 1 that never decreases. A nonzero result cancels the operation. */
typedef int (*scatterblast_progress)(double fraction_done, void *context);

/* Completes the operation. Calls `receive` as scatterblast_search does, and `progress` at least
 * every 50 ms, both on the calling thread. Either may be NULL. */
int scatterblast_wait(scatterblast *handle, scatterblast_receiver receive,
                      scatterblast_progress progress, void *context, scatterblast_error *error);

/* The pointers are valid until the next call on the handle. */
typedef struct {
    const scatterblast_alignment *alignments;
    size_t count;
    /* The storage of their strings, for bindings that convert all at once: query_id, subject_id,
     * subject_title, query_row and subject_row of each alignment, each with its NUL. */
    const char *text;
    size_t text_size;
    double fraction_done;
    int is_finished;
} scatterblast_update;

/* Waits for the operation's next alignments, for at most 50 ms or until a signal handler runs. An
 * error finishes the operation. */
int scatterblast_poll(scatterblast *handle, scatterblast_update *out, scatterblast_error *error);

/* Makes the unfinished operation, if any, fail with SCATTERBLAST_CANCELLED. Any thread or signal
 * handler may call it. */
void scatterblast_cancel(scatterblast *handle);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
