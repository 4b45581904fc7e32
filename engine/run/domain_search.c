#include "engine/run/domain_search.h"

#include "engine/base/spillable.h"
#include "engine/domain/domain_pssm.h"

static const sb_program rpsblast = {"rpsblast", SB_SEQUENCE_PROTEIN, SB_SEQUENCE_PROTEIN,
                                    .has_profile_subjects = true};

/* As in BLAST+, these are rpsblast's defaults, whatever the options of the sequence search. */
static sb_search_options create_domain_options(const sb_search_options *options) {
    return (sb_search_options){.input = {.query_loc = options->input.query_loc,
                                         .lcase_masking = options->input.lcase_masking},
                               .database.db = options->psi.rpsdb,
                               .scoring = {.program = &rpsblast,
                                           .xdrop_ungap = 7,
                                           .xdrop_gap = 15,
                                           .xdrop_gap_final = 25,
                                           .evalue = options->psi.domain_inclusion_evalue,
                                           .composition = SB_COMPOSITION_SCALE},
                               .seeding.window_size = 40,
                               .hits = {.max_target_seqs = 500, .max_reported_subjects = 500}};
}

sb_status sb_domain_search_open(sb_domain_search *search, const sb_search_options *options,
                                sb_isa isa, sb_error *err) {
    search->options = create_domain_options(options);
    const sb_database_request request = {
        .db = options->psi.rpsdb, .profiles = SB_PROFILES_OBSERVATIONS, .protein = true};
    SB_TRY(sb_database_open(&request, &search->database, err));
    SB_TRY(sb_database_get_fragment(search->database, 0, 1, 1, &search->fragment, err));
    return sb_search_setup_init(&search->setup, &search->options,
                                sb_database_get_info(search->database), isa, err);
}

void sb_domain_search_release(sb_domain_search *search) {
    sb_search_setup_release(&search->setup);
    free(search->fragment.data);
    sb_database_close(search->database);
}

typedef struct {
    const sb_session_config *outer;
    sb_iterations *iterations;
    size_t first_query; /* the index in deltablast's batch of the domain search's first query */
} search_state;

static void build_pssms(void *opaque, size_t first_query, size_t query_count, sb_buffer *records) {
    const search_state *state = opaque;
    const sb_search_setup *setup = state->outer->setup;
    const sb_batch *batch = sb_iterations_get_batch(state->iterations);
#pragma omp parallel for schedule(dynamic) num_threads(state->outer->resources->thread_count)
    for (size_t i = 0; i < query_count; i++) {
        const size_t query_index = state->first_query + first_query + i;
        const sb_context *context = batch->queries[query_index].contexts;
        if (!context->searchable) continue;
        sb_hit_list hits = sb_hit_list_create_index(&records[i]);
        SB_AUTO_FREE sb_pssm *pssm = sb_compute_domain_pssm(
            setup->domains->database, &hits, setup->options->psi.domain_inclusion_evalue, context,
            &setup->parameters.model);
        if (pssm) sb_iterations_set_initial_pssm(state->iterations, query_index, pssm);
        sb_spillable_free(hits.data);
    }
}

static bool report_progress(void *opaque, double) {
    const search_state *state = opaque;
    const sb_fragment *fragment = &state->outer->setup->domains->fragment;
    const sb_session_callbacks *callbacks = &state->outer->callbacks;
    for (size_t i = 0; i < fragment->count; i++)
        if (sb_is_near_memory_limit(&state->outer->resources->memory))
            sb_volume_release_pages(&fragment->data[i]);
    return callbacks->report_progress(callbacks->state, 0);
}

static void report_failure(void *opaque, sb_status status, const sb_error *err) {
    const sb_session_callbacks *callbacks = &((const search_state *)opaque)->outer->callbacks;
    callbacks->report_failure(callbacks->state, status, err);
}

/* Returns how many leading `sequences` are within `limits`: at least 1. */
static size_t count_batch_queries(const sb_sequence *sequences, size_t count,
                                  sb_batch_limits limits) {
    size_t query_count = 0;
    for (size_t letter_count = 0;
         query_count < SB_MIN(count, limits.max_queries) && letter_count < limits.max_letters;)
        letter_count += sequences[query_count++].length;
    return SB_MAX(query_count, 1);
}

void sb_domain_search_run(const sb_session_config *outer, const sb_sequence *sequences,
                          sb_iterations *iterations) {
    const sb_domain_search *search = outer->setup->domains;
    const sb_item_range owned =
        sb_comm_get_owned_range(&outer->group, sb_iterations_get_batch(iterations)->count);
    sb_signal_state signal_state = {.database = search->database};
    sb_resources resources = *outer->resources;
    resources.signal_state = &signal_state;
    resources.memory.search /= 2; /* the outer session keeps its indexes between batches */
    const sb_batch_limits limits = sb_session_get_batch_limits(&search->setup, &resources.memory);
    search_state state = {outer, iterations, owned.first};
    sb_session *session = sb_session_create(
        (sb_session_config){&search->setup,
                            &resources,
                            &search->fragment,
                            {.size = 1},
                            {.size = 1},
                            outer->statistics,
                            {build_pssms, report_progress, report_failure, &state}});
    while (state.first_query < owned.end) {
        const sb_sequence *first = sequences + state.first_query;
        sb_batch batch;
        sb_batch_init(&batch, &search->setup.parameters.model, &search->setup.input, first,
                      count_batch_queries(first, owned.end - state.first_query, limits),
                      resources.thread_count);
        sb_session_search_batch(session, &batch);
        state.first_query += batch.count;
        sb_batch_release(&batch);
    }
    sb_session_destroy(session);
    sb_iterations_share_initial_pssms(iterations);
}
