/* Status codes and error messages. The function that detects an error sets `err`, callers propagate
 * the status, and only main prints and exits. */
#pragma once

/* The values are BLAST+'s exit statuses. */
typedef enum [[nodiscard]] sb_status {
    SB_OK = 0,
    SB_EINPUT = 1, /* invalid option or query */
    SB_EDATABASE = 2,
    SB_EENGINE = 3,
    SB_EMEMORY = 4,
    SB_ENETWORK = 5,
    SB_EOUTPUT = 6,
    SB_ESTOPPED = 75, /* stopped on request; EX_TEMPFAIL, not a BLAST+ status */
} sb_status;

typedef struct {
    char text[1024];
} sb_error;

#define SB_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

#define SB_TRY(call)                                                                               \
    do {                                                                                           \
        sb_status status_ = (call);                                                                \
        if (status_ != SB_OK) return status_;                                                      \
    } while (0)

void sb_error_set(sb_error *err, const char *format, ...) SB_PRINTF(2);

/* Sets `err` and evaluates to `status`. A macro, so that static analyzers see the returned
 * value. */
#define sb_fail(err, status, ...) (sb_error_set(err, __VA_ARGS__), (status))
