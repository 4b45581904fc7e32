/* An allocator for results of unpredictable size: hit lists, messages and report text. A block is
 * on the heap while the process is within its heap limit, and otherwise in a mapped temporary file,
 * whose pages are released as the caller iterates over them.
 *
 * Resize and free such a block only with these functions. All except sb_spillable_configure are
 * thread-safe. If the temporary file cannot be written, the process exits with SB_EOUTPUT. */
#pragma once

#include "engine/base/buffer.h"

#include <stdint.h>

typedef struct {
    const char *directory; /* for the temporary files; borrowed */
    size_t heap_bytes;     /* limit on the total size of heap blocks */
    size_t mapped_bytes;   /* limit on the resident pages of the temporary files */
    /* Optional. Called from any thread when `mapped_bytes` is exceeded, to release the pages of
     * other mappings too. */
    void (*release_other_pages)(const void *state);
    const void *state;
} sb_spillable_limits;

/* Before this call, or if limits.directory is nullptr, every block is an ordinary heap block. */
void sb_spillable_configure(sb_spillable_limits new_limits);

SB_NONNULL void *sb_spillable_allocate(size_t size); /* uninitialized, aligned to 16 bytes */
void sb_spillable_free(void *block);                 /* accepts nullptr */

/* Spillable versions of SB_RESERVE and SB_PUSH. Reallocation preserves only the first `count`
 * items. */
SB_NONNULL void *sb_spillable_reserve(void *items, size_t count, size_t *capacity,
                                      size_t min_capacity, size_t item_size);
#define SB_SPILLABLE_RESERVE(array, min_capacity)                                                  \
    ((array).data =                                                                                \
         sb_spillable_reserve((array).data, (array).count, &(array).capacity, min_capacity,        \
                              sizeof *(array).data)) /* NOLINT(bugprone-sizeof-expression) */
#define SB_SPILLABLE_PUSH(array, ...)                                                              \
    (SB_SPILLABLE_RESERVE(array, (array).count + 1), (array).data[(array).count] = (__VA_ARGS__),  \
     sb_spillable_touch(&(array).data[(array).count++], 1))

void sb_spillable_append(sb_buffer *buffer, const void *bytes, size_t size);

/* Appends `source`, another spillable buffer, and empties it. No copy is made if `buffer` is empty.
 */
void sb_spillable_move(sb_buffer *buffer, sb_buffer *source);

/* Convert an ordinary buffer to a spillable buffer, and back. */
void sb_spillable_adopt(sb_buffer *buffer);
void sb_spillable_detach(sb_buffer *buffer);

/* Enforces mapped_bytes: a loop over spillable memory calls it for each range that it accesses, of
 * at most sb_spillable_get_chunk_size() bytes. Any address is accepted, and pointers stay valid. */
void sb_spillable_touch(const void *address, size_t size);
size_t sb_spillable_get_chunk_size(void);

/* Versions of qsort and sb_compute_hash(0, ...) that respect the limits. `compare` must be a total
 * order, and must call sb_spillable_touch for any other spillable memory that it reads. */
void sb_spillable_sort(void *items, size_t count, size_t item_size,
                       int (*compare)(const void *, const void *));
uint64_t sb_spillable_compute_hash(const void *bytes, size_t size);
