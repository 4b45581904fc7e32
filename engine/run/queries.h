/* Reads the query file. A first pass validates and measures all queries before any output is
 * written. They are then read in packed batches, which contain no pointers and can be sent to other
 * ranks. The first pass buffers a pipe, and a file that is small or will be read out of order.
 *
 * In a single process, the first pass over a pipe is suspended when the writer pauses, so that the
 * queries so far are searched. sb_queries_read_ahead continues it. */
#pragma once

#include "engine/pssm/pssm.h"
#include "engine/run/options.h"
#include "engine/run/resources.h"
#include "engine/seq/sequence.h"

/* A position in the query file. The cost of a query is its length + 1, so that it is never 0;
 * `cost` is the sum over the preceding queries. */
typedef struct {
    uint64_t index, cost;
    uint64_t offset; /* in bytes of packed records */
} sb_query_cursor;

typedef struct {
    uint64_t count, cost;
    uint64_t hash; /* of titles and residues */
    uint32_t max_length;
    bool is_partial; /* the first pass is suspended, so more queries may follow */
} sb_query_totals;

/* A `stop` cursor for sb_queries_read_batch that sets no limit. */
#define SB_QUERIES_END ((sb_query_cursor){UINT64_MAX, UINT64_MAX, UINT64_MAX})

typedef struct sb_queries sb_queries;

/* Runs the first pass, and prints its warnings. On failure *out is nullptr. */
sb_status sb_queries_open(const sb_search_options *options, const sb_scoring_model *model,
                          const sb_resources *resources, sb_queries **out, sb_error *err);

/* Returns an empty set of queries, for sequences that are in memory. */
sb_queries *sb_queries_create(const sb_search_options *options);
sb_status sb_queries_add_sequence(sb_queries *queries, const sb_sequence *sequence, sb_error *err);

void sb_queries_close(sb_queries *queries); /* accepts nullptr */

sb_query_totals sb_queries_get_totals(const sb_queries *queries);

/* Continues a suspended first pass until it ends, a stop is requested, or there are queries after
 * `cursor` and either the writer pauses or they cost `batch_cost`. Frees those before `cursor`. */
sb_status sb_queries_read_ahead(sb_queries *queries, sb_query_cursor cursor, uint64_t batch_cost,
                                sb_error *err);

/* Advances `cursor` until any of its fields reaches that of `stop`; the last query may exceed
 * stop.cost or stop.offset. Appends the queries to `batch` unless it is nullptr. A cursor that
 * moves backward may cost another pass over the file, except with -schedule static. */
sb_status sb_queries_read_batch(sb_queries *queries, sb_query_cursor *cursor, sb_query_cursor stop,
                                sb_buffer *batch, sb_error *err);

typedef SB_ARRAY(sb_sequence) sb_sequences;

/* The sequences point into `batch`; the caller frees the result's data. */
sb_sequences sb_queries_unpack_batch(const sb_buffer *batch);

/* Returns a copy of the input PSSM of the batch's only query, or nullptr. The caller frees it. */
sb_pssm *sb_queries_copy_pssm(const sb_buffer *batch);
