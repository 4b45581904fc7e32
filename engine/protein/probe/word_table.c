#include "engine/protein/probe/word_table.h"

#include "engine/protein/seed/thresholds.h"

#include <omp.h>

constexpr uint32_t SEGMENT_LENGTH = SB_MATCH_WINDOW_LENGTH;
constexpr uint32_t MIN_OPEN_FRAME_LENGTH = 20; /* residues between stop codons */
constexpr int MIN_DISTINCT_LETTERS = 3;
constexpr int RECENT_WORD_BITS = 12;
constexpr int MIN_SLOT_BITS = 12;
constexpr size_t MAX_WORDS_PER_SLOT = 4;
constexpr size_t PREFETCH_DISTANCE = 16;

bool sb_is_probed_query(const sb_search_parameters *parameters, const sb_query *query) {
    return query->context_count && !query->contexts->is_long &&
           sb_select_seeding_kind(parameters, query) == SB_SEEDING_SPACED;
}

typedef SB_ARRAY(sb_probe_word) word_list;

/* One thread's workspace. */
typedef struct {
    const sb_seed_plan *plan;
    sb_probe_table *table;
    word_list words;
    uint32_t query_start, omitted_count;
    /* A lossy set of the current query's words. Entries of other queries count as empty. */
    struct {
        uint32_t hash, query_start;
    } recent[1 << RECENT_WORD_BITS];
} word_collector;

static bool is_low_complexity(uint64_t history, int shape) {
    uint32_t letters = 0;
    for (uint64_t offsets = sb_extract_probe_word(UINT64_MAX, shape); offsets;
         offsets >>= 4, history >>= 4)
        letters |= (uint32_t)(offsets & 1) << (history & 15);
    return __builtin_popcount(letters) < MIN_DISTINCT_LETTERS;
}

/* A repeated word is omitted, because two repeats would match in a quadratic number of windows. */
static bool add_word(word_collector *collector, uint64_t history, int shape, uint32_t position) {
    const uint32_t hash = sb_hash_probe_word(sb_extract_probe_word(history, shape));
    typeof(*collector->recent) *recent = &collector->recent[hash >> (32 - RECENT_WORD_BITS)];
    if ((recent->hash == hash && recent->query_start == collector->query_start) ||
        is_low_complexity(history, shape))
        return false;
    recent->hash = hash;
    recent->query_start = collector->query_start;
    SB_PUSH(collector->words, (sb_probe_word){hash, position - SB_PROBE_WINDOW_OFFSET});
    return true;
}

/* Adds the words of positions [start, end) of `context`, which is stored at `offset`. */
static void add_words(word_collector *collector, const sb_context *context, uint32_t offset,
                      uint32_t start, uint32_t end) {
    uint64_t history = 0;
    uint32_t standard_count = 0, unmasked_count = 0; /* consecutive residues up to i */
    for (uint32_t i = start; i < end; i++) {
        const uint8_t residue = collector->table->residues[offset + i];
        history = history << 4 | (residue & 15);
        standard_count = residue == SB_UNMATCHED_RESIDUE ? 0 : standard_count + 1;
        unmasked_count = context->masked[i] ? 0 : unmasked_count + 1;
        if (standard_count < SB_PROBE_WORD_SPAN) continue;
        if (unmasked_count < SB_PROBE_WORD_SPAN || !add_word(collector, history, 0, offset + i)) {
            collector->omitted_count++;
            continue;
        }
        for (int shape = 1; shape < SB_PROBE_SHAPE_COUNT; shape++)
            add_word(collector, history, shape, offset + i);
    }
}

static void add_context(word_collector *collector, const sb_context *context, uint32_t offset) {
    for (uint32_t i = 0; i < context->length; i++) {
        const uint8_t residue = collector->plan->residue_encoding[context->residues[i]];
        collector->table->residues[offset + i] =
            residue == SB_REDUCED_OTHER ? SB_UNMATCHED_RESIDUE : residue;
    }
    for (uint32_t start = 0, end; start < context->length; start = end + 1) {
        end = sb_context_find_stop_codon(context, start);
        if (end - start >= SB_MIN(MIN_OPEN_FRAME_LENGTH, context->length))
            add_words(collector, context, offset, start, end);
    }
}

/* Returns the first position of each query, and the end of the last. */
static uint32_t *assign_query_starts(const sb_seed_plan *plan, const sb_batch *batch,
                                     int thread_count) {
    uint32_t *starts = SB_NEW(uint32_t, batch->count + 1);
#pragma omp parallel for schedule(static) num_threads(thread_count)
    for (size_t q = 0; q < batch->count; q++) {
        const sb_query *query = &batch->queries[q];
        if (!sb_is_probed_query(plan->parameters, query)) continue;
        for (uint8_t c = 0; c < query->context_count; c++)
            starts[q + 1] += query->contexts[c].length + SB_SEQUENCE_SPACING;
    }
    starts[0] = SEGMENT_LENGTH;
    for (size_t q = 0; q < batch->count; q++)
        starts[q + 1] = starts[q] + ((starts[q + 1] + SEGMENT_LENGTH - 1) & -SEGMENT_LENGTH);
    return starts;
}

static void collect_words(sb_probe_table *table, const sb_seed_plan *plan, const sb_batch *batch,
                          const uint32_t *starts, int thread_count, word_list *lists,
                          uint32_t *omitted_counts) {
#pragma omp parallel num_threads(thread_count)
    {
        SB_AUTO_FREE word_collector *collector = SB_NEW(word_collector, 1);
        collector->plan = plan;
        collector->table = table;
#pragma omp for schedule(dynamic, 16)
        for (size_t q = 0; q < batch->count; q++) {
            const sb_context *context = batch->queries[q].contexts,
                             *end = context + batch->queries[q].context_count;
            if (starts[q] == starts[q + 1]) continue;
            for (uint32_t offset = starts[q]; offset < starts[q + 1]; offset += SEGMENT_LENGTH)
                table->segment_queries[offset / SEGMENT_LENGTH] = (uint32_t)q;
            collector->query_start = starts[q];
            collector->omitted_count = 0;
            for (uint32_t offset = starts[q]; context < end;
                 offset += context++->length + SB_SEQUENCE_SPACING)
                if (context->searchable) add_context(collector, context, offset);
            omitted_counts[q] = collector->omitted_count;
        }
        lists[omp_get_thread_num()] = collector->words;
    }
}

static size_t get_slot_count(const sb_probe_table *table) {
    return (size_t)1 << (32 - table->slot_shift);
}

/* One pass of a counting sort, over the words of the slots that the calling thread owns. The first
 * pass counts them in first_word; the second stores them before first_word, and decrements it. */
static void distribute_words(sb_probe_table *table, const word_list *lists, int list_count,
                             bool is_counting) {
    const uint64_t thread = (uint64_t)omp_get_thread_num(),
                   thread_count = (uint64_t)omp_get_num_threads();
    const int shift = table->slot_shift;
    for (const word_list *list = lists; list < lists + list_count; list++) {
        for (size_t i = 0; i < list->count; i++) {
            const sb_probe_word word = list->data[i];
            if (i + PREFETCH_DISTANCE < list->count)
                __builtin_prefetch(table->slots +
                                   (list->data[i + PREFETCH_DISTANCE].hash >> shift));
            if ((word.hash >> shift) * thread_count >> (32 - shift) != thread) continue;
            sb_probe_slot *slot = &table->slots[word.hash >> shift];
            if (is_counting) {
                slot->first_word++;
                slot->hash_mask |= 1U << (word.hash >> (shift - SB_PROBE_SLOT_BITS) & 31);
            } else {
                table->words[--slot->first_word] = word;
            }
        }
    }
}

static void sort_words(sb_probe_table *table, const word_list *lists, int thread_count) {
    for (int i = 0; i < thread_count; i++) table->word_count += lists[i].count;
    table->slot_shift = 32 - MIN_SLOT_BITS;
    while (get_slot_count(table) * MAX_WORDS_PER_SLOT < table->word_count) table->slot_shift--;
    table->slots = sb_pages_alloc((get_slot_count(table) + 1) * sizeof *table->slots);
    table->words = sb_pages_alloc((table->word_count + 1) * sizeof *table->words);
#pragma omp parallel num_threads(thread_count)
    distribute_words(table, lists, thread_count, true);
    for (size_t slot = 0; slot < get_slot_count(table); slot++)
        table->slots[slot + 1].first_word += table->slots[slot].first_word;
#pragma omp parallel num_threads(thread_count)
    distribute_words(table, lists, thread_count, false);
}

void sb_probe_table_init(sb_probe_table *table, const sb_seed_plan *plan, const sb_batch *batch,
                         int thread_count, uint32_t *omitted_counts) {
    SB_AUTO_FREE uint32_t *starts = assign_query_starts(plan, batch, thread_count);
    *table = (sb_probe_table){.segment_count = starts[batch->count] / SEGMENT_LENGTH + 1};
    const size_t position_count = table->segment_count * SEGMENT_LENGTH;
    table->residues = memset(sb_pages_alloc(position_count), SB_UNMATCHED_RESIDUE, position_count);
    table->segment_queries = SB_NEW(uint32_t, table->segment_count);
    SB_AUTO_FREE word_list *lists = SB_NEW(word_list, (size_t)thread_count);
    collect_words(table, plan, batch, starts, thread_count, lists, omitted_counts);
    sort_words(table, lists, thread_count);
    for (int i = 0; i < thread_count; i++) free(lists[i].data);
}

void sb_probe_table_release(sb_probe_table *table) {
    sb_pages_free(table->slots, (get_slot_count(table) + 1) * sizeof *table->slots);
    sb_pages_free(table->words, (table->word_count + 1) * sizeof *table->words);
    sb_pages_free(table->residues, table->segment_count * SEGMENT_LENGTH);
    free(table->segment_queries);
}
