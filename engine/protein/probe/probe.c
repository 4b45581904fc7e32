#include "engine/protein/probe/probe.h"

#include "engine/protein/seed/candidates.h"

constexpr size_t LETTERS_PER_TASK = 1 << 16;
constexpr size_t POSITIONS_PER_STEP = 512; /* enough to overlap the cache misses of a step */
constexpr size_t MAX_PENDING_WINDOWS = 2048;
constexpr size_t PREFETCH_DISTANCE = 12;
/* Of a window's columns, the word's seven included. About 1 in 1,000 random windows has as many. */
constexpr int MIN_WINDOW_MATCHES = 20;

typedef struct {
    sb_subject_ref subject;
    uint32_t end; /* in `residues` */
} stored_subject;

/* One thread's workspace. */
typedef struct {
    const sb_probe_table *table;
    const sb_seed_plan *plan;
    const sb_fragment *fragment;
    const sb_subgroup *subgroup;
    sb_estimate_list *lists;

    SB_ARRAY(uint8_t) residues;
    SB_ARRAY(stored_subject) subjects;
    const stored_subject *current; /* the subject of `identities` */
    uint64_t *identities;          /* per segment of the table: one bit for each position */
    uint32_t *estimates;           /* per query; all 0 between subjects */
    SB_ARRAY(uint32_t) marked_segments, marked_queries;

    size_t subject_word_count;
    sb_probe_word
        subject_words[POSITIONS_PER_STEP * (SB_PROBE_SHAPE_COUNT + 1) + PREFETCH_DISTANCE];
    size_t window_count;
    sb_seed_hit windows[MAX_PENDING_WINDOWS];
    uint64_t identity_masks[MAX_PENDING_WINDOWS];
} probe_worker;

/* Reports the estimates of the current subject, and clears them. */
static void finish_subject(probe_worker *worker) {
    for (size_t i = 0; i < worker->marked_segments.count; i++) {
        const uint32_t segment = worker->marked_segments.data[i],
                       query = worker->table->segment_queries[segment];
        if (!worker->estimates[query]) {
            SB_PUSH(worker->marked_queries, query);
            __builtin_prefetch(&worker->lists[query]);
        }
        worker->estimates[query] += (uint32_t)__builtin_popcountll(worker->identities[segment]);
        worker->identities[segment] = 0;
    }
    const sb_subject_ref subject = worker->current->subject;
    for (size_t i = 0; i < worker->marked_queries.count; i++) {
        const uint32_t query = worker->marked_queries.data[i];
        if (sb_subgroup_owns_pair(worker->subgroup, query,
                                  (uint32_t)(subject.volume - worker->fragment->data),
                                  subject.index))
            sb_estimate_list_add(
                &worker->lists[query], worker->plan->parameters->probe.limits,
                (sb_estimate){worker->estimates[query], subject.volume->first_oid + subject.index});
        worker->estimates[query] = 0;
    }
    worker->marked_segments.count = worker->marked_queries.count = 0;
}

static void mark_identities(probe_worker *worker, uint32_t segment, uint64_t mask) {
    if (!worker->identities[segment] && mask) SB_PUSH(worker->marked_segments, segment);
    worker->identities[segment] |= mask;
}

static void match_pending_windows(probe_worker *worker) {
    sb_window_match_kernels_select(worker->plan->model->isa)
        ->match_windows(worker->table->residues, worker->residues.data, worker->windows,
                        worker->window_count, MIN_WINDOW_MATCHES, worker->identity_masks);
    for (size_t i = 0; i < worker->window_count; i++) {
        const uint64_t mask = worker->identity_masks[i];
        if (!mask) continue;
        const sb_seed_hit window = worker->windows[i];
        for (; window.subject_position + SB_PROBE_WINDOW_OFFSET >= worker->current->end;
             worker->current++)
            finish_subject(worker);
        const uint32_t segment = window.query_position / SB_MATCH_WINDOW_LENGTH,
                       shift = window.query_position % SB_MATCH_WINDOW_LENGTH;
        mark_identities(worker, segment, mask << shift);
        mark_identities(worker, segment + 1, mask >> 1 >> (63 - shift));
    }
    worker->window_count = 0;
}

/* Lists the words that end in [start, end) and may be in the table. The loads of the table do not
 * depend on each other, so their cache misses overlap. */
static void list_subject_words(probe_worker *worker, uint32_t start, uint32_t end) {
    const sb_probe_slot *slots = worker->table->slots;
    const int shift = worker->table->slot_shift - SB_PROBE_SLOT_BITS;
    const uint8_t *residues = worker->residues.data;
    uint32_t hashes[POSITIONS_PER_STEP * SB_PROBE_SHAPE_COUNT], hash_count = 0;
    uint64_t history = 0;
    for (uint32_t i = start - SB_PROBE_WORD_SPAN; i < start; i++)
        history = history << 4 | (residues[i] & 15);
#pragma GCC unroll 2
    for (uint32_t i = start; i < end; i++) {
        history = history << 4 | (residues[i] & 15);
#pragma GCC unroll SB_PROBE_SHAPE_COUNT
        for (int shape = 0; shape < SB_PROBE_SHAPE_COUNT; shape++) {
            const uint32_t hash = sb_hash_probe_word(sb_extract_probe_word(history, shape));
            hashes[hash_count++] = hash;
            __builtin_prefetch(&slots[hash >> shift >> SB_PROBE_SLOT_BITS], 0, 2);
        }
    }
    sb_probe_word *out = worker->subject_words + worker->subject_word_count;
#pragma GCC unroll 4
    for (uint32_t i = 0; i < hash_count; i++) {
        const uint32_t bit = hashes[i] >> shift;
        *out =
            (sb_probe_word){hashes[i], start + i / SB_PROBE_SHAPE_COUNT - SB_PROBE_WINDOW_OFFSET};
        out += slots[bit >> SB_PROBE_SLOT_BITS].hash_mask >> (bit & 31) & 1;
    }
    worker->subject_word_count = (size_t)(out - worker->subject_words);
}

static void find_windows(probe_worker *worker) {
    const size_t word_count = worker->subject_word_count;
    worker->subject_word_count = 0;
    const sb_probe_slot *slots = worker->table->slots;
    const sb_probe_word *words = worker->table->words;
    const int shift = worker->table->slot_shift;
    size_t window_count = worker->window_count;
    for (size_t i = 0; i < word_count; i++) {
        const sb_probe_word word = worker->subject_words[i];
        const sb_probe_slot *slot = &slots[word.hash >> shift],
                            *upcoming =
                                &slots[worker->subject_words[i + PREFETCH_DISTANCE].hash >> shift];
        __builtin_prefetch(words + upcoming[0].first_word);
        __builtin_prefetch(words + upcoming[1].first_word);
        for (uint32_t k = slot[0].first_word, end = slot[1].first_word; k < end; k++) {
            worker->windows[window_count] = (sb_seed_hit){words[k].window_start, word.window_start};
            window_count += words[k].hash == word.hash;
            if (window_count < MAX_PENDING_WINDOWS) continue;
            worker->window_count = window_count;
            match_pending_windows(worker);
            window_count = 0;
        }
    }
    worker->window_count = window_count;
}

static void append_sentinels(probe_worker *worker, size_t count) {
    memset(SB_RESERVE(worker->residues, worker->residues.count + count) + worker->residues.count,
           SB_SENTINEL, count);
    worker->residues.count += count;
}

static void load_subjects(probe_worker *worker, sb_subject_range range) {
    worker->residues.count = worker->subjects.count = 0;
    append_sentinels(worker, SB_MATCH_WINDOW_LENGTH);
    for (; range.count; sb_subject_range_advance(&range)) {
        const sb_subject_ref subject = range.first;
        if (!sb_volume_is_selected(subject.volume, subject.index)) continue;
        const size_t start = worker->residues.count,
                     length = sb_volume_get_sequence_length(subject.volume, subject.index);
        sb_word_kernels_select(worker->plan->model->isa)
            ->encode_residues(sb_volume_get_sequence_data(subject.volume, subject.index), length,
                              worker->plan->residue_encoding,
                              SB_RESERVE(worker->residues, start + length) + start);
        worker->residues.count += length;
        SB_PUSH(worker->subjects, (stored_subject){subject, (uint32_t)worker->residues.count});
        append_sentinels(worker, SB_SEQUENCE_SPACING);
    }
}

static void probe_subjects(probe_worker *worker, sb_subject_range range) {
    load_subjects(worker, range);
    if (!worker->subjects.count) return;
    worker->current = worker->subjects.data;
    uint32_t start = SB_MATCH_WINDOW_LENGTH;
    for (const stored_subject *subject = worker->subjects.data;
         subject < worker->subjects.data + worker->subjects.count; subject++) {
        for (start += SB_PROBE_WORD_SPAN - 1; start < subject->end; start += POSITIONS_PER_STEP) {
            const uint32_t end = (uint32_t)SB_MIN(start + POSITIONS_PER_STEP, subject->end);
            list_subject_words(worker, start, end);
            if (worker->subject_word_count >= POSITIONS_PER_STEP) find_windows(worker);
        }
        start = subject->end + SB_SEQUENCE_SPACING;
    }
    find_windows(worker);
    match_pending_windows(worker);
    finish_subject(worker);
}

void sb_probe_fragment(const sb_probe_table *table, const sb_seed_plan *plan,
                       const sb_fragment *fragment, sb_parallel_context *parallel_context,
                       sb_estimate_list *lists, size_t query_count) {
    if (!table->word_count) return;
    SB_AUTO_FREE sb_subject_range_list ranges =
        sb_partition_subjects(fragment, LETTERS_PER_TASK, sb_get_stored_size, nullptr);
#pragma omp parallel num_threads(parallel_context->thread_count)
    {
        SB_AUTO_FREE probe_worker *worker = SB_NEW(probe_worker, 1);
        worker->table = table;
        worker->plan = plan;
        worker->fragment = fragment;
        worker->subgroup = &parallel_context->subgroup;
        worker->lists = lists;
        worker->identities = SB_NEW(uint64_t, table->segment_count);
        worker->estimates = SB_NEW(uint32_t, query_count);
#pragma omp for schedule(dynamic)
        for (size_t i = 0; i < ranges.count; i++)
            if (sb_parallel_should_continue(parallel_context, i, ranges.count))
                probe_subjects(worker, ranges.data[i]);
        free(worker->residues.data);
        free(worker->subjects.data);
        free(worker->identities);
        free(worker->estimates);
        free(worker->marked_segments.data);
        free(worker->marked_queries.data);
    }
}
