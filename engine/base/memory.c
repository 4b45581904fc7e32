#include "engine/base/memory.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

constexpr int HUGE_PAGE_SIZE = 2 << 20;

static void (*exit_hook)(void);

void sb_set_exit_hook(void (*hook)(void)) { exit_hook = hook; }

void sb_exit_with_error(sb_status status, const char *format, ...) {
    static atomic_flag is_reported = ATOMIC_FLAG_INIT;
    if (atomic_flag_test_and_set(&is_reported))
        for (;;) pause(); /* another thread is terminating the process */
    sb_error err;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(err.text, sizeof err.text, format, arguments);
    va_end(arguments);
    if (exit_hook) exit_hook();
    fprintf(stderr, "scatterblast: error: %s\n", err.text);
    _exit((int)status);
}

void *sb_check_allocation(void *memory, size_t count, size_t item_size) {
    if (memory) return memory;
    sb_exit_with_error(SB_EMEMORY, "out of memory: %.0f more bytes were needed",
                       (double)count * (double)item_size);
}

void *sb_alloc(size_t count, size_t item_size) {
    return sb_check_allocation(calloc(count ? count : 1, item_size), count, item_size);
}

char *sb_copy_string(const char *text, size_t length) {
    return memcpy(sb_alloc(length + 1, 1), text, length);
}

void *sb_array_grow(void *items, size_t *capacity, size_t min_capacity, size_t item_size) {
    size_t grown_capacity = *capacity + *capacity / 2 + 4;
    *capacity = SB_MAX(min_capacity, grown_capacity);
    return sb_check_allocation(reallocarray(items, *capacity, item_size), *capacity, item_size);
}

/* Linux aligns a mapping for huge pages only when its length is a multiple of one. */
static size_t get_mapped_size(size_t size) {
    return size < HUGE_PAGE_SIZE ? size + 1
                                 : (size + HUGE_PAGE_SIZE - 1) / HUGE_PAGE_SIZE * HUGE_PAGE_SIZE;
}

void *sb_pages_alloc(size_t size) {
    size_t mapping_size = get_mapped_size(size);
    void *pages =
        mmap(nullptr, mapping_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    pages = sb_check_allocation(pages == MAP_FAILED ? nullptr : pages, mapping_size, 1);
    if (mapping_size >= HUGE_PAGE_SIZE) madvise(pages, mapping_size, MADV_HUGEPAGE);
    return pages;
}

void sb_pages_free(void *pages, size_t size) {
    if (pages) munmap(pages, get_mapped_size(size));
}

/* Allocates 1/16 more than `size`, so that a slightly larger request needs no new mapping.
 * Untouched pages use no memory. */
void *sb_page_buffer_reserve(sb_page_buffer *buffer, size_t size) {
    if (buffer->data && size <= buffer->size) return buffer->data;
    sb_page_buffer_release(buffer);
    buffer->size = size + size / 1024 * 64;
    return buffer->data = sb_pages_alloc(buffer->size);
}

void sb_page_buffer_release(sb_page_buffer *buffer) {
    sb_pages_free(buffer->data, buffer->size);
    *buffer = (sb_page_buffer){};
}
