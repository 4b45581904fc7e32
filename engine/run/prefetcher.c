#include "engine/run/prefetcher.h"

#include "engine/base/clock.h"

#include <math.h>
#include <pthread.h>

constexpr size_t MAX_READ_AHEAD_BYTES = 1 << 19;

struct sb_prefetcher {
    sb_record_source *read_record;
    void *source;
    pthread_t thread;
    sb_buffer record; /* used by the background thread only */

    pthread_mutex_t mutex; /* protects the fields below */
    pthread_cond_t has_changed;
    sb_buffer records;
    bool has_ended;
    sb_status status;
    sb_error error;
};

static bool is_full(const sb_prefetcher *prefetcher) {
    return prefetcher->records.count >= MAX_READ_AHEAD_BYTES;
}

/* Returns false if the input has ended, or the consumer has ended it. */
static bool publish_record(sb_prefetcher *prefetcher, sb_status status, const sb_error *err) {
    pthread_mutex_lock(&prefetcher->mutex);
    prefetcher->status = status;
    if (status != SB_OK) prefetcher->error = *err;
    if (status != SB_OK || !prefetcher->record.count)
        prefetcher->has_ended = true;
    else
        sb_put_bytes(&prefetcher->records, prefetcher->record.data, prefetcher->record.count);
    if (prefetcher->has_ended || is_full(prefetcher)) pthread_cond_signal(&prefetcher->has_changed);
    while (!prefetcher->has_ended && is_full(prefetcher))
        pthread_cond_wait(&prefetcher->has_changed, &prefetcher->mutex);
    const bool should_continue = !prefetcher->has_ended;
    pthread_mutex_unlock(&prefetcher->mutex);
    return should_continue;
}

static void *read_records(void *state) {
    sb_prefetcher *prefetcher = state;
    sb_status status;
    sb_error err;
    do {
        pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, nullptr);
        status = prefetcher->read_record(prefetcher->source, &prefetcher->record, &err);
        pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, nullptr);
    } while (publish_record(prefetcher, status, &err));
    return nullptr;
}

sb_status sb_prefetcher_start(sb_record_source *read_record, void *source, sb_prefetcher **out,
                              sb_error *err) {
    sb_prefetcher *prefetcher = *out = SB_NEW(sb_prefetcher, 1);
    *prefetcher = (sb_prefetcher){read_record, source, .mutex = PTHREAD_MUTEX_INITIALIZER,
                                  .has_changed = PTHREAD_COND_INITIALIZER};
    const int error_number = pthread_create(&prefetcher->thread, nullptr, read_records, prefetcher);
    if (!error_number) return SB_OK;
    free(prefetcher);
    *out = nullptr;
    return sb_fail(err, SB_EMEMORY, "cannot create a thread to read the input: %s",
                   strerror(error_number));
}

void sb_prefetcher_destroy(sb_prefetcher *prefetcher) {
    if (!prefetcher) return;
    pthread_mutex_lock(&prefetcher->mutex);
    const bool may_be_reading = !prefetcher->has_ended;
    prefetcher->has_ended = true;
    pthread_cond_signal(&prefetcher->has_changed);
    pthread_mutex_unlock(&prefetcher->mutex);
    if (may_be_reading) pthread_cancel(prefetcher->thread);
    pthread_join(prefetcher->thread, nullptr);
    free(prefetcher->record.data);
    free(prefetcher->records.data);
    free(prefetcher);
}

sb_status sb_prefetcher_take_records(sb_prefetcher *prefetcher, double timeout, sb_buffer *records,
                                     bool *has_ended, sb_error *err) {
    double seconds;
    const double fraction = modf(sb_get_monotonic_time() + timeout, &seconds);
    const struct timespec deadline = {(time_t)seconds, (long)(fraction * 1e9)};
    pthread_mutex_lock(&prefetcher->mutex);
    for (int wait_error = 0; !wait_error && !prefetcher->has_ended && !is_full(prefetcher);)
        wait_error = pthread_cond_clockwait(&prefetcher->has_changed, &prefetcher->mutex,
                                            CLOCK_MONOTONIC, &deadline);
    const sb_buffer emptied = {records->data, 0, records->capacity};
    *records = prefetcher->records;
    prefetcher->records = emptied;
    *has_ended = prefetcher->has_ended;
    const sb_status status = prefetcher->status;
    if (status != SB_OK) *err = prefetcher->error;
    pthread_cond_signal(&prefetcher->has_changed);
    pthread_mutex_unlock(&prefetcher->mutex);
    return status;
}
