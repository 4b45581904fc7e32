#include "engine/run/plan.h"

#include "engine/base/file.h"
#include "engine/protein/seed/plan.h"
#include "engine/run/output/paths.h"
#include "engine/run/session.h"

#include <inttypes.h>

static const char *const phase_names[SB_PHASE_COUNT] = {
    "start", "load", "wait", "prepare", "score", "merge", "align", "format", "write"};

static const char *const counter_names[SB_COUNTER_COUNT] = {
    "source_bytes",         "broadcast_sent_bytes", "broadcast_received_bytes", "merge_sent_bytes",
    "merge_received_bytes", "formatted_bytes",      "peak_memory_bytes",        "batches",
    "query_letters",        "scored_pairs",         "final_alignments"};

/* Converts `limits` to a batch cost (queries.h), assuming queries of the mean length. */
static uint64_t compute_max_batch_cost(sb_batch_limits limits, sb_query_totals queries) {
    double count_limited_cost =
        (double)limits.max_queries * (double)queries.cost / (double)(queries.count + 1);
    bool is_letter_limited =
        queries.count <= limits.max_queries || (double)limits.max_letters < count_limited_cost;
    return SB_MAX(is_letter_limited ? limits.max_letters : (uint64_t)count_limited_cost, 1);
}

sb_plan sb_plan_compute(const sb_search_setup *setup, const sb_resources *resources, int rank_count,
                        sb_query_totals queries) {
    sb_batch_limits limits = sb_session_get_batch_limits(setup, &resources->memory);
    constexpr uint64_t MAX_EXPECTED_SUBJECTS = 1000; /* few queries fill a longer list */
    const uint64_t list_length = SB_MIN(setup->parameters.hits.final_limit, MAX_EXPECTED_SUBJECTS);
    sb_workload workload = {
        .database = setup->database_info,
        .queries = queries,
        .costs = sb_search_estimate_costs(&setup->parameters, resources->memory.search),
        .max_batch_cost = compute_max_batch_cost(limits, queries),
        .thread_count = resources->thread_count,
        .max_subjects_per_query = SB_MIN(list_length, setup->database_info->sequence_count)};
    sb_layout layout = sb_layout_choose(setup->options, rank_count, &workload);
    return (sb_plan){
        .layout = layout,
        .queries = queries,
        .memory_limit = resources->memory.limit,
        .thread_count = resources->thread_count,
        .batch_sizes = {sb_layout_estimate_batch_cost(layout, &workload), workload.max_batch_cost},
        .max_batch_queries = SB_MAX(limits.max_queries, 1)};
}

typedef struct {
    const char *name;
    const char *text; /* nullptr if the value is `number` */
    uint64_t number;
} plan_field;

static void append_plan_fields(const sb_plan *plan, const sb_search_setup *setup, bool is_json,
                               sb_buffer *out) {
    static const char *const load_mode_names[] = {"auto", "broadcast", "all"};
    const sb_search_options *options = setup->options;
    const sb_database_info *database = setup->database_info;
    sb_layout layout = plan->layout;
    const bool uses_seeds = !options->seeding.exact &&
                            !options->scoring.program->has_profile_subjects &&
                            !sb_is_nucleotide_search(&setup->parameters.model);
    const plan_field fields[] = {
        {"program", .text = options->scoring.program->name},
        {"ranks", .number = (uint64_t)layout.rank_count},
        {"fragments", .number = (uint64_t)layout.fragment_count},
        {"crew", .number = (uint64_t)layout.subgroup_size},
        {"groups", .number = (uint64_t)layout.group_count},
        {"idle_ranks", .number = (uint64_t)(layout.rank_count -
                                            layout.group_count * sb_layout_get_group_size(layout))},
        {"master", .text = layout.has_dedicated_master ? "dedicated" : "shared"},
        {"schedule", .text = options->run.schedule == SB_SCHEDULE_STATIC ? "static" : "dynamic"},
        {"source", .text = options->database.db_servers   ? "servers"
                           : options->database.db_mirrors ? "mirrors"
                                                          : "files"},
        {"db_load", .text = load_mode_names[options->database.db_load]},
        {"writer", .text = options->run.writer == SB_WRITER_PARALLEL ? "parallel" : "single"},
        {"threads", .number = (uint64_t)plan->thread_count},
        {"instruction_set", .text = sb_isa_get_name(setup->parameters.model.isa)},
        {"seed_weight",
         .number =
             uses_seeds ? (uint64_t)sb_select_seed_shape(&setup->parameters.model).weight : 0},
        {"max_memory_bytes", .number = plan->memory_limit},
        {"database_sequences", .number = database->sequence_count},
        {"database_letters", .number = database->letter_count},
        {"fragment_letters", .number = database->stored_letter_count /
                                       (uint64_t)sb_layout_count_distinct_fragments(layout)},
        {"queries", .number = plan->queries.count},
        {"query_letters", .number = plan->queries.cost - plan->queries.count},
        {"largest_batch_letters", .number = SB_MIN(plan->batch_sizes.max_cost, plan->queries.cost)},
    };
    for (size_t i = 0; i < countof(fields); i++) {
        sb_put_format(out, is_json ? "  \"%s\": " : "%-22s", fields[i].name);
        if (fields[i].text)
            sb_put_format(out, is_json ? "\"%s\"" : "%s", fields[i].text);
        else
            sb_put_format(out, "%" PRIu64, fields[i].number);
        sb_put_text(out, is_json ? ",\n" : "\n");
    }
}

static sb_status print_plan(const sb_plan *plan, const sb_search_setup *setup, sb_error *err) {
    sb_buffer text = {};
    append_plan_fields(plan, setup, false, &text);
    sb_status status = sb_write_stdout(&text, err);
    free(text.data);
    return status;
}

sb_status sb_plan_init(const sb_search_setup *setup, const sb_resources *resources, int rank_count,
                       sb_queries **queries, sb_plan *plan, sb_error *err) {
    SB_TRY(sb_check_output_paths(setup->options, resources->signal_state->database, err));
    SB_TRY(sb_queries_open(setup->options, &setup->parameters.model, resources, queries, err));
    *plan = sb_plan_compute(setup, resources, rank_count, sb_queries_get_totals(*queries));
    return setup->options->run.dry_run ? print_plan(plan, setup, err) : SB_OK;
}

/* Formats integers only, so that the decimal point does not depend on the locale. */
static void append_seconds(const char *name, double seconds, sb_buffer *out) {
    uint64_t microseconds = (uint64_t)(seconds * 1e6);
    sb_put_format(out, "\"%s\": %" PRIu64 ".%06" PRIu64, name, microseconds / 1000000,
                  microseconds % 1000000);
}

static void append_statistics(const sb_run_statistics *statistics, sb_buffer *out) {
    double total = 0;
    sb_put_text(out, "\"seconds\": {");
    for (int phase = 0; phase < SB_PHASE_COUNT; phase++) {
        append_seconds(phase_names[phase], statistics->seconds[phase], out);
        sb_put_text(out, ", ");
        total += statistics->seconds[phase];
    }
    append_seconds("total", total, out);
    sb_put_char(out, '}');
    for (int i = 0; i < SB_COUNTER_COUNT; i++)
        sb_put_format(out, ", \"%s\": %" PRIu64, counter_names[i], statistics->counters[i]);
}

sb_status sb_plan_write_report(const sb_plan *plan, const sb_search_setup *setup,
                               const sb_run_statistics *rank_statistics, sb_error *err) {
    const char *path = setup->options->run.report;
    if (!path) return SB_OK;
    sb_buffer text = {};
    sb_put_text(&text, "{\n");
    append_plan_fields(plan, setup, true, &text);
    sb_put_text(&text, "  \"by_rank\": [");
    for (int rank = 0; rank < plan->layout.rank_count; rank++) {
        sb_put_format(&text, "%s\n    {\"rank\": %d, \"group\": %d, \"fragment\": %d, ",
                      rank ? "," : "", rank, sb_layout_get_group_index(plan->layout, rank),
                      sb_layout_get_fragment_index(plan->layout, rank));
        append_statistics(&rank_statistics[rank], &text);
        sb_put_char(&text, '}');
    }
    sb_put_text(&text, "\n  ]\n}\n");
    sb_status status = sb_write_file(path, &text, err);
    free(text.data);
    return status;
}
