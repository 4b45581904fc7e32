/* Schedules the traceback stage over threads, and keeps the best hits of each query. */
#include "engine/base/spillable.h"
#include "engine/hits/filter.h"
#include "engine/search/search_state.h"

/* Small enough that one query's subjects are spread over all threads, and that progress is reported
 * often. */
constexpr int ENTRIES_PER_TASK = 128;
/* A longer list is aligned in database order, so that released pages are not mapped again. */
constexpr int MIN_SEQUENTIAL_COUNT = 1 << 14;
constexpr int MAX_HIT_CHUNK_BYTES = 1 << 19; /* per thread, outside spillable memory */

typedef struct {
    size_t query_index;
    sb_preliminary_entry *entries;
    size_t entry_count;
    sb_buffer hits;
} traceback_task;

typedef SB_ARRAY(traceback_task) traceback_tasks;

static bool is_selected(const sb_search *search, size_t query_index,
                        const sb_traceback_selection *selection,
                        const sb_preliminary_entry *entry) {
    if (!entry->hsps || sb_hit_key_compare(&entry->key, &selection->last_preliminary) > 0)
        return false;
    if (isinf(selection->last_reported.evalue)) return true;
    sb_spillable_touch(entry->hsps, entry->hsp_count * sizeof(sb_hsp));
    const sb_hit_key best_key = search->method->cutoffs->predict_best_key(
        search->state, &search->batch->queries[query_index], entry);
    return sb_hit_key_compare(&best_key, &selection->last_reported) <= 0;
}

/* Moves the selected entries of a query to the front of its list, and returns their number. */
static size_t select_entries(sb_search *search, size_t query_index,
                             const sb_traceback_selection *selection) {
    const sb_preliminary_hit_list *list = &search->hit_lists[query_index];
    sb_preliminary_entry *entries = list->entries.data;
    size_t selected_count = 0;
    for (size_t i = 0; i < list->entries.count; i++) {
        const sb_preliminary_entry entry = entries[i];
        sb_spillable_touch(&entries[i], sizeof entry);
        if (!is_selected(search, query_index, selection, &entry)) continue;
        entries[i] = entries[selected_count];
        entries[selected_count++] = entry;
    }
    if (selected_count >= MIN_SEQUENTIAL_COUNT)
        sb_spillable_sort(entries, selected_count, sizeof *entries, sb_compare_entry_oids);
    return selected_count;
}

static void add_traceback_tasks(sb_search *search, size_t query_index, size_t entry_count,
                                traceback_tasks *tasks) {
    search->context.counts.final_pairs += entry_count;
    sb_preliminary_entry *entries = search->hit_lists[query_index].entries.data;
    if (entry_count && search->hits[query_index].count) /* an empty task holds the earlier hits */
        SB_PUSH(*tasks, (traceback_task){.hits = sb_search_take_hits(search, query_index)});
    for (size_t start = 0, end = 1; start < entry_count; start = end++) {
        while (end < SB_MIN(start + ENTRIES_PER_TASK, entry_count) && entries[start].hsp_count &&
               entries[end].hsp_count)
            end++;
        sb_spillable_touch(entries + start, (end - start) * sizeof *entries);
        SB_PUSH(*tasks, (traceback_task){.query_index = query_index,
                                         .entries = entries + start,
                                         .entry_count = end - start});
    }
}

static size_t estimate_hit_size(const sb_hit_options *options, const sb_preliminary_entry *entry) {
    sb_bytes header =
        sb_volume_get_sequence_header(entry->volume, sb_get_entry_subject_index(entry));
    sb_spillable_touch(header.data, 0);
    size_t size = header.size;
    for (const sb_hsp *hsp = entry->hsps; hsp < entry->hsps + entry->hsp_count; hsp++) {
        size += sizeof(sb_alignment);
        if (options->needs_subject_sequences)
            size += (size_t)(hsp->subject_end - hsp->subject_start);
    }
    sb_spillable_touch(entry->hsps, entry->hsp_count * sizeof(sb_hsp));
    return size;
}

/* Aligns the first entries of `task`, up to about MAX_HIT_CHUNK_BYTES of hits, and removes them
 * from it. A pair whose traceback is already complete is the only entry of its task. */
static void run_traceback_chunk(sb_search *search, traceback_task *task) {
    const sb_hit_options *options = &search->context.parameters->hits.options;
    const sb_query *query = &search->batch->queries[task->query_index];
    sb_preliminary_entry *first = task->entries;
    sb_buffer hits = {};
    size_t entry_count = 1;
    if (first->hsp_count) {
        for (size_t size = estimate_hit_size(options, first);
             entry_count < task->entry_count && size < MAX_HIT_CHUNK_BYTES; entry_count++)
            size += estimate_hit_size(options, first + entry_count);
        search->traceback_method->run_traceback_stage(search->traceback_state, query, first,
                                                      entry_count, &hits);
    } else if (first->hit) {
        hits = (sb_buffer){(char *)first->hit, first->hit->size, first->hit->size};
        first->hit = nullptr;
    }
    sb_filter_hit_records(&search->context.parameters->model.options, options, query, &hits);
    if (first->hsp_count) sb_spillable_adopt(&hits);
    sb_spillable_touch(first, entry_count * sizeof *first);
    for (sb_preliminary_entry *entry = first; entry < first + entry_count; entry++) {
        sb_spillable_free(entry->hsps);
        *entry = (sb_preliminary_entry){entry->key, .volume = entry->volume};
    }
    sb_spillable_move(&task->hits, &hits);
    task->entries += entry_count;
    task->entry_count -= entry_count;
}

/* A hit record's sort key and location. Sorting these does not read the records, which may be in a
 * temporary file. */
typedef struct {
    sb_hit_key key;
    const char *record;
    size_t size;
} hit_ref;

/* Moves the best hits of one query's `tasks` to `out`, sorted by hit key. */
static void gather_hits(const sb_search *search, traceback_task *tasks, size_t task_count,
                        sb_buffer *out) {
    SB_ARRAY(hit_ref) refs = {};
    for (const traceback_task *task = tasks; task < tasks + task_count; task++)
        for (size_t offset = 0; offset < task->hits.count;) {
            const sb_hit *hit = (const sb_hit *)(task->hits.data + offset);
            sb_spillable_touch(hit, sizeof *hit);
            SB_SPILLABLE_PUSH(refs, (hit_ref){hit->key, (const char *)hit, hit->size});
            offset += hit->size;
        }
    if (task_count == 1 && refs.count == 1) { /* avoids copying a possibly huge hit */
        sb_spillable_move(out, &tasks->hits);
    } else if (refs.count) {
        sb_spillable_sort(refs.data, refs.count, sizeof *refs.data, sb_compare_hit_keys);
        size_t kept_count = SB_MIN(refs.count, search->context.parameters->hits.final_limit),
               size = 0;
        for (const hit_ref *ref = refs.data; ref < refs.data + kept_count; ref++) {
            sb_spillable_touch(ref, sizeof *ref);
            size += ref->size;
        }
        SB_SPILLABLE_RESERVE(*out, out->count + size);
        for (const hit_ref *ref = refs.data; ref < refs.data + kept_count; ref++) {
            sb_spillable_touch(ref, sizeof *ref);
            sb_spillable_append(out, ref->record, ref->size);
        }
    }
    sb_spillable_free(refs.data);
    for (size_t i = 0; i < task_count; i++) sb_spillable_free(tasks[i].hits.data);
}

void sb_search_run_traceback_stage(sb_search *search, size_t first_query, size_t query_count,
                                   const sb_traceback_selection *selections) {
    sb_search_begin_stage(search, 1);
    SB_AUTO_FREE size_t *selected_counts = SB_NEW(size_t, query_count);
#pragma omp parallel for schedule(dynamic, 8) num_threads(search->context.parallel.thread_count)
    for (size_t i = 0; i < query_count; i++)
        selected_counts[i] = select_entries(search, first_query + i, &selections[i]);
    traceback_tasks tasks = {};
    SB_RESERVE(tasks, query_count);
    size_t *first_task = SB_NEW(size_t, query_count + 1);
    for (size_t i = 0; i < query_count; i++) {
        add_traceback_tasks(search, first_query + i, selected_counts[i], &tasks);
        first_task[i + 1] = tasks.count;
    }
#pragma omp parallel num_threads(search->context.parallel.thread_count)
    {
#pragma omp for schedule(dynamic)
        for (size_t i = 0; i < tasks.count; i++)
            while (tasks.data[i].entry_count &&
                   sb_parallel_should_continue(&search->context.parallel, i, tasks.count))
                run_traceback_chunk(search, &tasks.data[i]);
#pragma omp for schedule(dynamic)
        for (size_t i = 0; i < query_count; i++)
            gather_hits(search, tasks.data + first_task[i], first_task[i + 1] - first_task[i],
                        &search->hits[first_query + i]);
    }
    free(first_task);
    free(tasks.data);
}
