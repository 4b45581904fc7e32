/* Allocation and dynamic arrays. No function here returns nullptr: if an allocation fails, the
 * process prints one message and exits with SB_EMEMORY. */
#pragma once

#include "engine/base/status.h"

#include <stdcountof.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#define SB_NONNULL __attribute__((returns_nonnull))

/* SB_MIN and SB_MAX evaluate each argument once, and are not constant expressions. Two arguments of
 * one type are not promoted to int. */
#define SB_COMMON_TYPE(a, b) typeof(_Generic((a), typeof_unqual(b): (a), default: true ? (a) : (b)))
#define SB_SELECT(a, relation, b)                                                                  \
    ({                                                                                             \
        const SB_COMMON_TYPE(a, b) left_ = (a), right_ = (b);                                      \
        (typeof(left_))(left_ relation right_ ? left_ : right_);                                   \
    })
#define SB_MIN(a, b) SB_SELECT(a, <, b)
#define SB_MAX(a, b) SB_SELECT(a, >, b)
#define SB_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

SB_NONNULL void *sb_alloc(size_t count, size_t item_size); /* zeroed; release with free() */
SB_NONNULL char *sb_copy_string(const char *text, size_t length);
#define SB_NEW(type, count) ((type *)sb_alloc(count, sizeof(type)))

/* Returns `memory`, the result of allocating `count` items of `item_size` bytes. Exits with
 * SB_EMEMORY if it is nullptr. */
SB_NONNULL void *sb_check_allocation(void *memory, size_t count, size_t item_size);

/* Prints the message and exits with `status`. For allocators, which cannot return an error. */
[[noreturn]] void sb_exit_with_error(sb_status status, const char *format, ...) SB_PRINTF(2);

/* Sets the function that sb_exit_with_error calls before it prints, so that only one rank of a
 * multi-process program reports the error. Call it before starting threads. */
void sb_set_exit_hook(void (*hook)(void));

/* Frees a local variable when it goes out of scope: a pointer from sb_alloc, or an SB_ARRAY, whose
 * first member is one. The variable needs an initializer, and no goto may jump over it.
 *     SB_AUTO_FREE sb_buffer path = {};
 *     SB_AUTO_FREE int *scores = SB_NEW(int, count); */
#define SB_AUTO_FREE [[gnu::cleanup(sb_free_variable)]]
static inline void sb_free_variable(const void *variable) {
    void *memory;
    memcpy(&memory, variable, sizeof memory);
    free(memory);
}

/* Maps `size` zeroed bytes, with huge pages from 2 MiB up. For tables with random access. */
SB_NONNULL void *sb_pages_alloc(size_t size);
void sb_pages_free(void *pages, size_t size); /* accepts nullptr */

/* A memory mapping that is reused across tasks, because page faults on a new one can cost more than
 * the task. A zero-initialized buffer is empty. */
typedef struct {
    void *data;
    size_t size;
} sb_page_buffer;

/* Returns at least `size` bytes. Their contents are unspecified. */
SB_NONNULL void *sb_page_buffer_reserve(sb_page_buffer *buffer, size_t size);
void sb_page_buffer_release(sb_page_buffer *buffer); /* leaves `buffer` empty */

/* A dynamic array. A zero-initialized array is empty; release it with free(array.data). */
#define SB_ARRAY(type)                                                                             \
    struct {                                                                                       \
        type *data; /* NOLINT(bugprone-macro-parentheses) */                                       \
        size_t count, capacity;                                                                    \
    }

SB_NONNULL void *sb_array_grow(void *items, size_t *capacity, size_t min_capacity,
                               size_t item_size);
static inline SB_NONNULL void *sb_array_reserve(void *items, size_t *capacity, size_t min_capacity,
                                                size_t item_size) {
    return items && min_capacity <= *capacity
               ? items
               : sb_array_grow(items, capacity, min_capacity, item_size);
}

/* Ensures capacity for `min_capacity` items and returns array.data. New items are uninitialized. */
#define SB_RESERVE(array, min_capacity)                                                            \
    ((array).data =                                                                                \
         sb_array_reserve((array).data, &(array).capacity, min_capacity,                           \
                          sizeof *(array).data)) /* NOLINT(bugprone-sizeof-expression) */
#define SB_PUSH(array, ...)                                                                        \
    (SB_RESERVE(array, (array).count + 1), (array).data[(array).count] = (__VA_ARGS__),            \
     (void)(array).count++)
