#include "engine/protein/seed/seed_index.h"

#include <string.h>

/* An index entry is (bucket << CHUNK_BITS) | position within the chunk. */
constexpr int CHUNK_BITS = 18;
constexpr int CHUNK_LENGTH = 1 << CHUNK_BITS;

constexpr int STRIDE = SB_WORD_GROUP_COUNT + 1;
constexpr int BATCHES_PER_CHUNK = CHUNK_LENGTH / SB_WORD_CHUNK_SIZE;

/* Workspace for sorting the words of one chunk, which are listed in batches of SB_WORD_CHUNK_SIZE.
 */
typedef struct {
    size_t batch_starts[BATCHES_PER_CHUNK + 1]; /* offsets in `unsorted` */
    uint32_t unsorted[CHUNK_LENGTH + SB_WORD_CHUNK_SIZE], entries[CHUNK_LENGTH];
} chunk_words;

static int get_bucket_bits(const sb_seed_index *index) {
    return 4 * (index->plan->shape.weight - SB_WORD_GROUP_LETTERS);
}

void sb_seed_index_init(sb_seed_index *index, const sb_seed_plan *plan,
                        const sb_subject_block *subject_block, sb_page_buffer *buffer) {
    size_t chunk_count = (subject_block->length + CHUNK_LENGTH - 1) / CHUNK_LENGTH;
    /* Reserving an entry for every position is free: only pages that are written are allocated. */
    *index = (sb_seed_index){
        plan, subject_block, chunk_count,
        sb_page_buffer_reserve(buffer, subject_block->length * sizeof *index->entries),
        SB_NEW(uint32_t, chunk_count *STRIDE)};
}

void sb_seed_index_release(sb_seed_index *index) { free(index->group_starts); }

/* Lists the words at the first `length` positions of `chunk`, or at all if it has fewer. */
static void collect_words(const sb_seed_index *index, size_t chunk, size_t length,
                          uint16_t first_letter_mask, chunk_words *words) {
    const sb_word_kernels *kernels = sb_word_kernels_select(index->plan->model->isa);
    const uint8_t *residues = index->subject_block->residues + chunk * CHUNK_LENGTH;
    for (size_t batch = 0, first = 0; batch < BATCHES_PER_CHUNK;
         batch++, first += SB_WORD_CHUNK_SIZE) {
        size_t end = words->batch_starts[batch];
        if (first < length)
            end +=
                kernels->list_words(residues + first, SB_MIN(SB_WORD_CHUNK_SIZE, length - first),
                                    &index->plan->shape, first_letter_mask, words->unsorted + end);
        words->batch_starts[batch + 1] = end;
    }
}

static void sort_by_group(chunk_words *words, int bucket_bits, uint32_t first_entry,
                          uint32_t *starts) {
    uint32_t next[STRIDE] = {}, bucket_mask = (1U << bucket_bits) - 1;
    const uint32_t *unsorted = words->unsorted;
    for (size_t i = 0; i < words->batch_starts[BATCHES_PER_CHUNK]; i++)
        next[(unsorted[i] >> bucket_bits) % SB_WORD_GROUP_COUNT + 1]++;
    for (size_t group = 0; group < SB_WORD_GROUP_COUNT; group++) next[group + 1] += next[group];
    for (size_t group = 0; group <= SB_WORD_GROUP_COUNT; group++)
        starts[group] = first_entry + next[group];
    for (uint32_t batch = 0; batch < BATCHES_PER_CHUNK; batch++) {
        for (size_t i = words->batch_starts[batch], end = words->batch_starts[batch + 1]; i < end;
             i++) {
            const uint32_t word = unsorted[i],
                           position = batch * SB_WORD_CHUNK_SIZE + (word >> SB_WORD_KEY_BITS);
            words->entries[next[(word >> bucket_bits) % SB_WORD_GROUP_COUNT]++] =
                (word & bucket_mask) << CHUNK_BITS | position;
        }
    }
}

void sb_seed_index_fill(sb_seed_index *index, uint16_t first_letter_mask,
                        sb_parallel_context *parallel_context) {
    atomic_uint entry_count = 0;
#pragma omp parallel num_threads(parallel_context->thread_count)
    {
        chunk_words *words = sb_pages_alloc(sizeof *words);
#pragma omp for schedule(dynamic)
        for (size_t chunk = 0; chunk < index->chunk_count; chunk++) {
            size_t length = sb_parallel_should_continue(parallel_context, 0, 1)
                                ? index->subject_block->length - chunk * CHUNK_LENGTH
                                : 0;
            collect_words(index, chunk, length, first_letter_mask, words);
            uint32_t count = (uint32_t)words->batch_starts[BATCHES_PER_CHUNK],
                     first = atomic_fetch_add(&entry_count, count);
            sort_by_group(words, get_bucket_bits(index), first,
                          index->group_starts + chunk * STRIDE);
            memcpy(index->entries + first, words->entries, count * sizeof *index->entries);
        }
        sb_pages_free(words, sizeof *words);
    }
}

size_t sb_seed_index_get_group_size(const sb_seed_index *index, uint32_t group) {
    size_t size = 0;
    for (size_t i = group; i < index->chunk_count * STRIDE; i += STRIDE)
        size += index->group_starts[i + 1] - index->group_starts[i];
    return size;
}

typedef struct {
    const uint32_t *next, *end;
} entry_range;

/* Returns the entries of `group` in `chunk`. Prefetches those of the next chunk, because the ranges
 * are too short for the hardware prefetcher. */
static entry_range get_entry_range(const sb_seed_index *index, size_t chunk, uint32_t group) {
    const uint32_t *starts = index->group_starts + chunk * STRIDE + group;
    if (chunk + 4 < index->chunk_count) {
        __builtin_prefetch(starts + 4 * STRIDE);
        for (uint32_t i = starts[STRIDE]; i < starts[STRIDE + 1]; i += 16)
            __builtin_prefetch(index->entries + i);
    }
    return (entry_range){index->entries + starts[0], index->entries + starts[1]};
}

void sb_seed_index_sort_group(const sb_seed_index *index, uint32_t group, sb_buckets *buckets) {
    size_t bucket_count = (size_t)1 << get_bucket_bits(index);
    uint32_t *starts = memset(buckets->starts, 0, (bucket_count + 2) * sizeof *starts);
    for (size_t chunk = 0; chunk < index->chunk_count; chunk++)
        for (entry_range range = get_entry_range(index, chunk, group); range.next < range.end;
             range.next++)
            starts[(*range.next >> CHUNK_BITS) + 2]++;
    for (size_t b = 0; b < bucket_count; b++) starts[b + 2] += starts[b + 1];

    buckets->positions.count = starts[bucket_count + 1];
    uint32_t *positions = SB_RESERVE(buckets->positions, buckets->positions.count);
    for (uint32_t chunk = 0; chunk < index->chunk_count; chunk++) {
        for (entry_range range = get_entry_range(index, chunk, group); range.next < range.end;
             range.next++) {
            uint32_t *slot = positions + starts[(*range.next >> CHUNK_BITS) + 1]++;
            *slot = chunk << CHUNK_BITS | *range.next % CHUNK_LENGTH;
            __builtin_prefetch(slot + 16, 1);
        }
    }
}
