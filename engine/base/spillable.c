#include "engine/base/spillable.h"

#include "engine/base/file.h"
#include "engine/base/hash.h"

#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

constexpr int SEGMENT_SIZE = 16 << 20;
constexpr int MAX_SHARED_BLOCK_SIZE =
    SEGMENT_SIZE / 8; /* a larger block gets a dedicated segment */
constexpr int ALIGNMENT = 16;
constexpr int FAULT_AROUND_SIZE = 64 << 10; /* bytes that Linux maps on one read fault */
constexpr int CHECK_INTERVAL = 512
                               << 10; /* bytes touched between two readings of the resident size */
constexpr int RECENT_RANGE_COUNT = 16;

/* One mapped, unlinked file. Blocks are allocated in sequence; the last free deletes the file. */
typedef struct {
    char *start;
    size_t size, used_size, block_count;
} segment;

static sb_spillable_limits limits = {.mapped_bytes = SIZE_MAX / 2};
static atomic_llong heap_bytes;
static atomic_bool has_segments;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER; /* guards the variables below */
static SB_ARRAY(segment) segments;
static size_t baseline_bytes; /* resident file-backed bytes outside the segments */
static int statm_fd = -1;

void sb_spillable_configure(sb_spillable_limits new_limits) { limits = new_limits; }

size_t sb_spillable_get_chunk_size(void) { return limits.mapped_bytes / 4; }

/* Returns the process's resident file-backed bytes, or SIZE_MAX if /proc is unavailable. */
static size_t read_resident_file_bytes(void) {
    if (statm_fd < 0) statm_fd = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    char line[256] = "", *field = line;
    if (pread(statm_fd, line, sizeof line - 1, 0) <= 0) return SIZE_MAX;
    size_t page_count = 0;
    for (int i = 0; i < 3; i++) page_count = strtoull(field, &field, 10);
    return page_count * (size_t)sysconf(_SC_PAGESIZE);
}

static void limit_mapped_pages(void) {
    pthread_mutex_lock(&mutex);
    size_t resident_bytes = read_resident_file_bytes();
    baseline_bytes = SB_MIN(baseline_bytes, resident_bytes);
    if (resident_bytes == SIZE_MAX || resident_bytes - baseline_bytes > limits.mapped_bytes) {
        for (size_t i = 0; i < segments.count; i++)
            madvise(segments.data[i].start, segments.data[i].size, MADV_DONTNEED);
        if (limits.release_other_pages) limits.release_other_pages(limits.state);
        baseline_bytes = read_resident_file_bytes();
    }
    pthread_mutex_unlock(&mutex);
}

void sb_spillable_touch(const void *address, size_t size) {
    static thread_local uintptr_t recent_ranges[RECENT_RANGE_COUNT];
    static thread_local size_t touched_bytes;
    if (!atomic_load_explicit(&has_segments, memory_order_relaxed)) return;
    uintptr_t range = (uintptr_t)address / FAULT_AROUND_SIZE;
    uintptr_t *slot = &recent_ranges[range % RECENT_RANGE_COUNT];
    touched_bytes += size + (*slot == range ? 0 : FAULT_AROUND_SIZE);
    *slot = range;
    if (touched_bytes < CHECK_INTERVAL) return;
    touched_bytes = 0;
    limit_mapped_pages();
}

/* The disk space is reserved here, since a full disk would otherwise raise SIGBUS. */
static segment create_segment(size_t size) {
    sb_error err;
    int fd;
    if (sb_create_temporary_file(limits.directory, &fd, &err) != SB_OK)
        sb_exit_with_error(SB_EOUTPUT, "%s", err.text);
    int error_number = posix_fallocate(fd, 0, (off_t)size);
    if (error_number)
        sb_exit_with_error(SB_EOUTPUT, "cannot write results beyond -max_memory to %s: %s",
                           limits.directory, strerror(error_number));
    char *start = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    sb_check_allocation(start == MAP_FAILED ? nullptr : start, size, 1);
    close(fd);
    madvise(start, size, MADV_RANDOM); /* with readahead, one fault can map a 2 MB folio */
    return (segment){.start = start, .size = size};
}

static void *allocate_in_file(size_t size) {
    size = (size / ALIGNMENT + 1) * ALIGNMENT;
    pthread_mutex_lock(&mutex);
    size_t index = segments.count;
    while (index && segments.data[index - 1].size - segments.data[index - 1].used_size < size)
        index--;
    if (!index || size > MAX_SHARED_BLOCK_SIZE) {
        SB_PUSH(segments, create_segment(size > MAX_SHARED_BLOCK_SIZE ? size : SEGMENT_SIZE));
        index = segments.count;
    }
    segment *owner = &segments.data[index - 1];
    char *block = owner->start + owner->used_size;
    owner->used_size += size;
    owner->block_count++;
    has_segments = true;
    pthread_mutex_unlock(&mutex);
    return block;
}

/* Returns the segment that contains `block`, or nullptr for a heap block. The caller holds
 * `mutex`. */
static segment *find_segment(const void *block) {
    for (size_t i = segments.count; i-- > 0;)
        if ((uintptr_t)block - (uintptr_t)segments.data[i].start < segments.data[i].size)
            return &segments.data[i];
    return nullptr;
}

static bool is_in_file(const void *block) {
    if (!has_segments) return false;
    pthread_mutex_lock(&mutex);
    bool found = find_segment(block);
    pthread_mutex_unlock(&mutex);
    return found;
}

static void free_in_file(void *block) {
    pthread_mutex_lock(&mutex);
    segment *owner = find_segment(block);
    if (!--owner->block_count) {
        munmap(owner->start, owner->size);
        *owner = segments.data[--segments.count];
        has_segments = segments.count > 0;
    }
    pthread_mutex_unlock(&mutex);
}

static long long get_heap_size(void *block) {
    return block ? (long long)(malloc_usable_size(block) + sizeof(size_t)) : 0;
}

static bool is_within_heap_limit(long long added_bytes) {
    return !limits.directory || heap_bytes + added_bytes <= (long long)limits.heap_bytes;
}

static void copy_bytes(char *target, const char *source, size_t size) {
    for (size_t offset = 0, length; offset < size; offset += length) {
        length = SB_MIN(size - offset, sb_spillable_get_chunk_size());
        memcpy(target + offset, source + offset, length);
        sb_spillable_touch(source + offset, length);
        sb_spillable_touch(target + offset, length);
    }
}

static void *resize_block(void *block, size_t used_size, size_t size) {
    bool was_in_file = block && is_in_file(block);
    long long old_heap_size = was_in_file ? 0 : get_heap_size(block);
    if (!was_in_file && is_within_heap_limit((long long)size - old_heap_size)) {
        block = sb_check_allocation(realloc(block, SB_MAX(size, 1)), size, 1);
        heap_bytes += get_heap_size(block) - old_heap_size;
        return block;
    }
    void *moved = allocate_in_file(size);
    if (block) copy_bytes(moved, block, used_size);
    sb_spillable_free(block);
    return moved;
}

void *sb_spillable_allocate(size_t size) { return resize_block(nullptr, 0, size); }

void sb_spillable_free(void *block) {
    if (!block) return;
    if (is_in_file(block)) {
        free_in_file(block);
    } else {
        heap_bytes -= get_heap_size(block);
        free(block);
    }
}

void *sb_spillable_reserve(void *items, size_t count, size_t *capacity, size_t min_capacity,
                           size_t item_size) {
    if (items && min_capacity <= *capacity) return items;
    *capacity = SB_MAX(min_capacity, *capacity + *capacity / 2 + 4);
    return resize_block(items, count * item_size, *capacity * item_size);
}

void sb_spillable_append(sb_buffer *buffer, const void *bytes, size_t size) {
    if (!size) return;
    SB_SPILLABLE_RESERVE(*buffer, buffer->count + size);
    copy_bytes(buffer->data + buffer->count, bytes, size);
    buffer->count += size;
}

void sb_spillable_move(sb_buffer *buffer, sb_buffer *source) {
    if (buffer->data) {
        sb_spillable_append(buffer, source->data, source->count);
        sb_spillable_free(source->data);
    } else {
        *buffer = *source;
    }
    *source = (sb_buffer){};
}

void sb_spillable_adopt(sb_buffer *buffer) {
    heap_bytes += get_heap_size(buffer->data);
    if (!buffer->data || is_within_heap_limit(0)) return;
    buffer->capacity = buffer->count;
    buffer->data = resize_block(buffer->data, buffer->count, buffer->count);
}

void sb_spillable_detach(sb_buffer *buffer) {
    if (!is_in_file(buffer->data)) {
        heap_bytes -= get_heap_size(buffer->data);
        return;
    }
    sb_buffer copy = {};
    copy_bytes(sb_buffer_extend(&copy, buffer->count), buffer->data, buffer->count);
    free_in_file(buffer->data);
    *buffer = copy;
}

static void swap_items(char *a, char *b, size_t item_size) {
    for (size_t i = 0; i < item_size; i++) {
        char byte = a[i];
        a[i] = b[i];
        b[i] = byte;
    }
}

/* Hoare partition with the first item as the pivot. Returns the pivot's final index. */
static size_t partition_items(char *items, size_t count, size_t item_size,
                              int (*compare)(const void *, const void *)) {
    char *low = items + item_size, *high = items + (count - 1) * item_size;
    while (low <= high) {
        sb_spillable_touch(low, 0);
        sb_spillable_touch(high, 0);
        if (compare(low, items) < 0) {
            low += item_size;
        } else if (compare(high, items) > 0) {
            high -= item_size;
        } else {
            swap_items(low, high, item_size);
            low += item_size;
            high -= item_size;
        }
    }
    swap_items(items, high, item_size);
    return (size_t)(high - items) / item_size;
}

/* qsort allocates a copy of its array, so the array is first partitioned in place into chunks. */
void sb_spillable_sort(void *items, size_t count, size_t item_size,
                       int (*compare)(const void *, const void *)) {
    char *start = items;
    while (count > 1 && count * item_size > sb_spillable_get_chunk_size()) {
        swap_items(start, start + sb_compute_hash(0, &count, sizeof count) % count * item_size,
                   item_size);
        size_t pivot_index = partition_items(start, count, item_size, compare);
        sb_spillable_sort(start, pivot_index, item_size, compare);
        start += (pivot_index + 1) * item_size;
        count -= pivot_index + 1;
    }
    if (count > 1) qsort(start, count, item_size, compare);
    sb_spillable_touch(start, count * item_size);
}

uint64_t sb_spillable_compute_hash(const void *bytes, size_t size) {
    if (size <= sb_spillable_get_chunk_size()) return sb_compute_hash(0, bytes, size);
    sb_hasher *hasher = sb_hasher_create(0);
    for (size_t offset = 0, length; offset < size; offset += length) {
        length = SB_MIN(size - offset, sb_spillable_get_chunk_size());
        sb_hasher_update(hasher, (const char *)bytes + offset, length);
        sb_spillable_touch((const char *)bytes + offset, length);
    }
    return sb_hasher_finalize(hasher);
}
