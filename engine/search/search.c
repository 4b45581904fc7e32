#include "engine/base/spillable.h"
#include "engine/search/search_state.h"

static const sb_search_method *select_method(const sb_search_parameters *parameters) {
    if (parameters->seeding.exact) return &sb_exact_method;
    if (parameters->model.options.program->has_profile_subjects) return &sb_domain_method;
    return sb_is_nucleotide_search(&parameters->model) ? &sb_nucleotide_method : &sb_protein_method;
}

sb_batch_limits sb_search_get_batch_limits(const sb_search_parameters *parameters,
                                           size_t memory_limit) {
    return select_method(parameters)->get_batch_limits(parameters, memory_limit);
}

size_t sb_search_get_list_memory(const sb_search_parameters *parameters, size_t memory_limit) {
    return memory_limit / 8 * select_method(parameters)->list_memory_eighths;
}

sb_search_costs sb_search_estimate_costs(const sb_search_parameters *parameters,
                                         size_t memory_limit) {
    return select_method(parameters)->estimate_costs(parameters, memory_limit);
}

sb_search *sb_search_create(const sb_search_parameters *parameters, const sb_fragment *fragment,
                            sb_search_resources resources) {
    sb_search *search = SB_NEW(sb_search, 1);
    search->context = (sb_search_context){parameters, fragment, resources.memory_limit,
                                          .parallel = {.thread_count = resources.thread_count,
                                                       .report_progress = resources.report_progress,
                                                       .progress_state = resources.progress_state,
                                                       .subgroup = resources.subgroup}};
    search->method = select_method(parameters);
    search->state = search->method->create_state(&search->context);
    search->traceback_method =
        parameters->model.options.use_sw_traceback ? &sb_exact_method : search->method;
    search->traceback_state = search->traceback_method == search->method
                                  ? search->state
                                  : search->traceback_method->create_state(&search->context);
    return search;
}

static void release_batch(sb_search *search) {
#pragma omp parallel for schedule(dynamic, 8)                                                      \
    num_threads(search->context.parallel.thread_count) if (search->query_count > 8)
    for (size_t i = 0; i < search->query_count; i++) {
        if (search->estimate_lists) sb_estimate_list_release(&search->estimate_lists[i]);
        sb_preliminary_hit_list_release(&search->hit_lists[i]);
        sb_spillable_free(search->hits[i].data);
    }
    free(search->estimate_lists);
    free(search->min_scores);
    free(search->hit_lists);
    free(search->hits);
}

void sb_search_destroy(sb_search *search) {
    if (!search) return;
    if (search->traceback_method != search->method)
        search->traceback_method->destroy_state(search->traceback_state);
    search->method->destroy_state(search->state);
    release_batch(search);
    free(search);
}

void sb_search_begin_batch(sb_search *search, const sb_batch *batch) {
    release_batch(search);
    const sb_search_parameters *parameters = search->context.parameters;
    const bool has_probe = parameters->probe.is_enabled;
    search->batch = batch;
    search->query_count = batch->count;
    search->estimate_lists = has_probe ? SB_NEW(sb_estimate_list, batch->count) : nullptr;
    search->context.min_scores = search->min_scores =
        has_probe ? SB_NEW(int32_t, batch->count) : nullptr;
    search->hit_lists = SB_NEW(sb_preliminary_hit_list, batch->count);
    search->hits = SB_NEW(sb_buffer, batch->count);
    const size_t limit = sb_has_hit_list_filter(&parameters->hits.options)
                             ? UINT32_MAX
                             : parameters->hits.preliminary_limit;
    for (size_t i = 0; i < batch->count; i++) {
        if (has_probe) sb_estimate_list_init(&search->estimate_lists[i]);
        sb_preliminary_hit_list_init(&search->hit_lists[i], limit);
    }
    atomic_store(&search->context.parallel.is_cancelled, false);
}

void sb_search_run_preliminary_stage(sb_search *search) {
    sb_search_begin_stage(search, 0);
    search->method->run_preliminary_stage(search->state, search->batch, search->hit_lists);
#pragma omp parallel for schedule(dynamic, 8) num_threads(search->context.parallel.thread_count)
    for (size_t i = 0; i < search->query_count; i++)
        sb_preliminary_hit_list_truncate(&search->hit_lists[i]);
}

/* For a pair whose traceback is already complete, culling uses its final HSPs. */
static size_t count_hsps(const sb_preliminary_entry *entry) {
    return entry->hsp_count || !entry->hit ? entry->hsp_count : entry->hit->alignment_count;
}

static sb_hsp *get_hsp(const sb_preliminary_entry *entry, size_t index) {
    sb_hsp *hsp = entry->hsp_count ? &entry->hsps[index] : &entry->hit->alignments[index].hsp;
    sb_spillable_touch(hsp, sizeof *hsp);
    return hsp;
}

void sb_search_export_hits(sb_search *search, size_t query_index, sb_buffer *records) {
    sb_preliminary_hit_list *list = &search->hit_lists[query_index];
    if (!list->entries.count) return;
    sb_spillable_sort(list->entries.data, list->entries.count, sizeof(sb_preliminary_entry),
                      sb_compare_entry_oids);
    for (size_t i = 0; i < list->entries.count; i++) {
        const sb_preliminary_entry *entry = &list->entries.data[i];
        sb_spillable_touch(entry, sizeof *entry);
        const sb_preliminary_hit header = {{.oid = ~entry->key.oid}, count_hsps(entry)};
        if (header.hsp_count) sb_spillable_append(records, &header, sizeof header);
        for (size_t j = 0; j < header.hsp_count; j++)
            sb_spillable_append(records, get_hsp(entry, j), sizeof(sb_hsp));
    }
}

/* Marks the HSPs of `entry` that are not in `ids` as culled, and returns whether any remains.
 * Culled HSPs are removed, except in an -ungapped search, where the E-values of linked sets need
 * them, and in a completed hit. */
static bool cull_entry(const sb_scoring_options *options, sb_preliminary_entry *entry,
                       uint32_t query_index, const sb_hsp_id *ids, size_t id_count) {
    const bool removes_hsps = entry->hsp_count && !options->ungapped;
    const size_t hsp_count = count_hsps(entry);
    size_t kept_count = 0;
    entry->key = (sb_hit_key){INFINITY, 0, entry->key.oid};
    for (uint32_t i = 0; i < hsp_count; i++) {
        sb_hsp *hsp = get_hsp(entry, i);
        const sb_hsp_id id = {query_index, entry->key.oid, i};
        hsp->is_culled = !id_count || !bsearch(&id, ids, id_count, sizeof id, sb_compare_hsp_ids);
        if (hsp->is_culled) continue;
        entry->key.evalue = SB_MIN(entry->key.evalue, hsp->evalue);
        entry->key.score = SB_MAX(entry->key.score, hsp->score);
        if (removes_hsps) entry->hsps[kept_count] = *hsp;
        kept_count++;
    }
    if (removes_hsps) entry->hsp_count = kept_count;
    return kept_count > 0;
}

void sb_search_retain_hsps(sb_search *search, size_t query_index, const sb_hsp_id *ids,
                           size_t id_count) {
    const sb_search_parameters *parameters = search->context.parameters;
    sb_preliminary_hit_list *list = &search->hit_lists[query_index];
    size_t kept_count = 0;
    for (size_t i = 0; i < list->entries.count; i++) {
        sb_preliminary_entry entry = list->entries.data[i];
        sb_spillable_touch(&list->entries.data[i], sizeof entry);
        if (cull_entry(&parameters->model.options, &entry, (uint32_t)query_index, ids, id_count))
            list->entries.data[kept_count++] = entry;
        else
            sb_spillable_free(entry.hsps);
    }
    list->entries.count = kept_count;
    list->limit = parameters->hits.traceback_limit;
    sb_preliminary_hit_list_truncate(list);
}

sb_list_limits sb_search_get_list_limits(const sb_search_parameters *parameters,
                                         sb_search_stage stage) {
    const sb_hit_parameters *hits = &parameters->hits;
    switch (stage) {
    case SB_STAGE_PROBE: return parameters->probe.limits;
    case SB_STAGE_PRELIMINARY:
        return (sb_list_limits){sb_get_leading_count(hits), hits->traceback_limit};
    default: return (sb_list_limits){hits->final_limit, hits->final_limit};
    }
}

static void append_key(sb_buffer *keys, const sb_hit_key *key) {
    sb_spillable_touch(key, sizeof *key);
    sb_spillable_append(keys, key, sizeof *key);
}

void sb_search_export_keys(const sb_search *search, sb_search_stage stage, size_t query_index,
                           sb_buffer *keys) {
    if (stage == SB_STAGE_PROBE) {
        const sb_estimate_list *list = &search->estimate_lists[query_index];
        for (size_t i = 0; i < list->entries.count; i++) {
            sb_spillable_touch(&list->entries.data[i], sizeof(sb_estimate));
            const sb_hit_key key = sb_estimate_to_key(list->entries.data[i]);
            append_key(keys, &key);
        }
    } else if (stage == SB_STAGE_PRELIMINARY) {
        const sb_preliminary_hit_list *list = &search->hit_lists[query_index];
        for (size_t i = 0; i < list->entries.count; i++)
            append_key(keys, &list->entries.data[i].key);
    } else {
        const sb_buffer *hits = &search->hits[query_index];
        for (size_t offset = 0; offset < hits->count;) {
            const sb_hit *hit = (const sb_hit *)(hits->data + offset);
            append_key(keys, &hit->key);
            offset += hit->size;
        }
    }
}

sb_buffer sb_search_take_hits(sb_search *search, size_t query_index) {
    const sb_buffer hits = search->hits[query_index];
    search->hits[query_index] = (sb_buffer){};
    return hits;
}

sb_search_counts sb_search_get_counts(const sb_search *search) { return search->context.counts; }
