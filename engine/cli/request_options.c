#include "engine/cli/request_options.h"

#include "engine/format/request.h"
#include "engine/format/seq_align.h"

#include <math.h>

typedef enum {
    ALWAYS,      /* written with its resolved value, because BLAST+'s default may differ */
    IF_NONZERO,  /* 0 means that the option is absent */
    SEARCH_ONLY, /* like IF_NONZERO, and not read from an archive, whose results already reflect it
                  */
} parameter_usage;

typedef struct {
    const char *parameter, *option, *type;
    parameter_usage usage;
} parameter_mapping;

static const parameter_mapping mappings[] = {
    {"EvalueThreshold", "evalue", "cutoff e-value", ALWAYS},
    {"MatrixName", "matrix", "string", ALWAYS},
    {"MatchReward", "reward", "integer", ALWAYS},
    {"MismatchPenalty", "penalty", "integer", ALWAYS},
    {"GapOpeningCost", "gapopen", "integer", ALWAYS},
    {"GapExtensionCost", "gapextend", "integer", ALWAYS},
    {"WordSize", "word_size", "integer", ALWAYS},
    {"WordThreshold", "threshold", "integer", ALWAYS},
    {"WindowSize", "window_size", "integer", ALWAYS},
    {"GapXDropoff", "xdrop_gap", "real", ALWAYS},
    {"GapXDropoffFinal", "xdrop_gap_final", "real", ALWAYS},
    {"MaskAtHash", "soft_masking", "boolean", ALWAYS},
    {"UngappedMode", "ungapped", "boolean", ALWAYS},
    {"CompositionBasedStats", "comp_based_stats", "integer", ALWAYS},
    {"SumStatistics", "sum_stats", "boolean", ALWAYS},
    {"QueryGeneticCode", "query_gencode", "integer", ALWAYS},
    {"DbGeneticCode", "db_gencode", "integer", ALWAYS},
    {"InclusionThreshold", "inclusion_ethresh", "real", ALWAYS},
    {"PseudoCountWeight", "pseudocount", "integer", ALWAYS},
    {"MBTemplateLength", "template_length", "integer", IF_NONZERO},
    {"DbLength", "dbsize", "big-integer", IF_NONZERO},
    {"EffectiveSearchSpace", "searchsp", "big-integer", IF_NONZERO},
    {"LongestIntronLength", "max_intron_length", "integer", SEARCH_ONLY},
    {"SmithWatermanMode", "use_sw_tback", "boolean", SEARCH_ONLY},
    {"DomainInclusionThreshold", "domain_inclusion_ethresh", "real", SEARCH_ONLY},
    {"GapTrigger", "gap_trigger", "real", SEARCH_ONLY},
    {"PercentIdentity", "perc_identity", "real", SEARCH_ONLY},
    {"QueryCovHspPerc", "qcov_hsp_perc", "real", SEARCH_ONLY},
    {"MaxHspsPerSubject", "max_hsps", "integer", SEARCH_ONLY},
    {"Culling", "culling_limit", "integer", SEARCH_ONLY},
    {"BestHitOverhang", "best_hit_overhang", "real", SEARCH_ONLY},
    {"BestHitScoreEdge", "best_hit_score_edge", "real", SEARCH_ONLY},
    {"UseSubjectBestHit", "subject_besthit", "boolean", SEARCH_ONLY},
};

/* The parameters that functions below convert. */
static const char other_parameters[] =
    "SegFiltering SegFilteringWindow SegFilteringLocut SegFilteringHicut DustFiltering "
    "DustFilteringLevel DustFilteringWindow DustFilteringLinker RequiredStart RequiredEnd "
    "HitlistSize MBTemplateType GapExtnAlgorithm GapTracebackAlgorithm StrandOption TaxidList "
    "NegativeTaxidList";

/* The options that are stored under SB_OPTION_PARAMETER_PREFIX. No other is read from a file, so it
 * cannot name an output or a server. */
static const char report_options[] = "parse_deflines no_taxid_expansion db_soft_mask db_hard_mask";
static const char search_only_options[] =
    "exact xdrop_ungap off_diagonal_range lcase_masking "
    "min_raw_gapped_score seqidlist negative_seqidlist window_masker_db";

static const sb_option *find_option(const sb_command *command, const char *name) {
    SB_AUTO_FREE sb_option_list options = sb_command_list_options(command);
    const sb_option *option = sb_option_find(&options, name);
    return option && option->type != &sb_ignored_type ? option : nullptr;
}

static void write_number(sb_writer *writer, const char *name, const char *type, double value) {
    sb_request_open_parameter(writer, name);
    if (!strcmp(type, "boolean"))
        sb_write_boolean(writer, type, value != 0);
    else if (!strcmp(type, "real") || strstr(type, "e-value"))
        sb_write_real(writer, type, value, SB_ASN_REAL_DIGITS);
    else
        sb_write_integer(writer, type, (int64_t)SB_MIN(value, 0x1p62));
    sb_request_close_parameter(writer);
}

static void write_text(sb_writer *writer, const char *name, const char *text) {
    sb_request_open_parameter(writer, name);
    sb_write_string(writer, "string", text);
    sb_request_close_parameter(writer);
}

static void write_mapped_option(sb_writer *writer, const parameter_mapping *mapping,
                                const sb_invocation *invocation) {
    const sb_option *option =
        find_option(sb_command_find(invocation->search.scoring.program->name), mapping->option);
    if (!option) return;
    const void *field = (const char *)invocation + option->offset;
    if (!strcmp(mapping->type, "string")) {
        write_text(writer, mapping->parameter, *(const char *const *)field);
        return;
    }
    SB_AUTO_FREE sb_buffer text = {};
    option->type->print(field, &text);
    const double value =
        !strcmp(sb_buffer_get_string(&text), "true") ? 1 : strtod(text.data, nullptr);
    if (value != 0 || mapping->usage == ALWAYS)
        write_number(writer, mapping->parameter, mapping->type, value);
}

static void write_filters(sb_writer *writer, const sb_search_options *options) {
    const sb_input_options *input = &options->input;
    if (options->scoring.program->query == SB_SEQUENCE_NUCLEOTIDE) {
        write_number(writer, "DustFiltering", "boolean", input->dust.enabled);
        if (!input->dust.enabled) return;
        write_number(writer, "DustFilteringLevel", "integer", input->dust.level);
        write_number(writer, "DustFilteringWindow", "integer", input->dust.window);
        write_number(writer, "DustFilteringLinker", "integer", input->dust.linker);
        return;
    }
    write_number(writer, "SegFiltering", "boolean", input->seg.enabled);
    if (!input->seg.enabled) return;
    write_number(writer, "SegFilteringWindow", "integer", input->seg.window);
    write_number(writer, "SegFilteringLocut", "real", input->seg.low_cutoff);
    write_number(writer, "SegFilteringHicut", "real", input->seg.high_cutoff);
}

static void write_taxids(sb_writer *writer, const char *name, const char *taxids) {
    if (!taxids) return;
    sb_request_open_parameter(writer, name);
    sb_writer_open_container(writer, "integer-list", SB_SEQUENCE_OF);
    for (sb_bytes rest = sb_bytes_from_string(taxids); rest.size;) {
        const int64_t taxid = sb_bytes_parse_decimal(sb_bytes_trim(sb_bytes_split(&rest, ',')));
        if (taxid >= 0) sb_write_integer(writer, nullptr, taxid);
    }
    sb_writer_close_container(writer, SB_SEQUENCE_OF);
    sb_request_close_parameter(writer);
}

void sb_request_write_search_options(sb_writer *writer, const sb_invocation *invocation) {
    const sb_search_options *options = &invocation->search;
    sb_writer_open_container(writer, "algorithm-options", SB_SEQUENCE_OF);
    for (size_t i = 0; i < countof(mappings); i++)
        write_mapped_option(writer, &mappings[i], invocation);
    write_filters(writer, options);
    write_number(writer, "HitlistSize", "integer", options->hits.max_reported_subjects);
    if (options->seeding.template_length)
        write_number(writer, "MBTemplateType", "integer", options->seeding.template_type);
    if (options->seeding.no_greedy) { /* 0 is dynamic programming */
        write_number(writer, "GapExtnAlgorithm", "integer", 0);
        write_number(writer, "GapTracebackAlgorithm", "integer", 0);
    }
    if (options->scoring.strand != SB_STRAND_BOTH) {
        sb_request_open_parameter(writer, "StrandOption");
        sb_write_verbatim(writer, "strand-type",
                          options->scoring.strand == SB_STRAND_PLUS ? "forward-strand"
                                                                    : "reverse-strand");
        sb_request_close_parameter(writer);
    }
    sb_writer_close_container(writer, SB_SEQUENCE_OF);
    sb_writer_open_container(writer, "program-options", SB_SEQUENCE_OF);
    if (options->input.query_loc.end) {
        write_number(writer, "RequiredStart", "integer", options->input.query_loc.start);
        write_number(writer, "RequiredEnd", "integer", options->input.query_loc.end - 1);
    }
    write_taxids(writer, "TaxidList", options->database.subset.include.taxids);
    write_taxids(writer, "NegativeTaxidList", options->database.subset.exclude.taxids);
}

static void write_option(sb_writer *writer, const char *name, const char *value) {
    SB_AUTO_FREE sb_buffer parameter = {};
    sb_put_format(&parameter, SB_OPTION_PARAMETER_PREFIX "%s", name);
    write_text(writer, sb_buffer_get_string(&parameter), value);
}

void sb_request_write_format_options(sb_writer *writer, const sb_invocation *invocation) {
    const sb_seeding_options *seeding = &invocation->search.seeding;
    sb_writer_close_container(writer, SB_SEQUENCE_OF);
    sb_writer_open_container(writer, "format-options", SB_SEQUENCE_OF);
    write_option(writer, "task",
                 seeding->task ? seeding->task : invocation->search.scoring.program->name);
    if (seeding->threshold != trunc(seeding->threshold)) { /* WordThreshold is an integer */
        SB_AUTO_FREE sb_buffer text = {};
        sb_put_format(&text, "%.*g", SB_ASN_REAL_DIGITS, seeding->threshold);
        write_option(writer, "threshold", sb_buffer_get_string(&text));
    }
    /* In table order, so that equivalent command lines give the same text. */
    const char *lists[] = {"subject subject_loc", report_options, search_only_options};
    for (size_t i = 0; i < countof(lists); i++)
        for (sb_bytes token; sb_read_token(&lists[i], &token);) {
            SB_AUTO_FREE char *name = sb_bytes_copy_string(token);
            const char *value = sb_arguments_find_value(&invocation->arguments, name);
            if (value) write_option(writer, name, value);
        }
}

const sb_command *sb_request_get_command(const sb_archive *request) {
    return sb_command_find(sb_request_get_command_name(request->program.data,
                                                       sb_bytes_from_buffer(&request->service)));
}

void sb_invocation_add_default(sb_invocation *invocation, const sb_command *command,
                               const char *name, const char *value) {
    const sb_option *option = find_option(command, name);
    if (!option || !value) return;
    for (size_t i = 0; i < invocation->arguments.count; i++) {
        const sb_option *other = invocation->arguments.data[i].option;
        if (!strcmp(other->name, name) || sb_find_token_index(other->excludes, name) >= 0 ||
            sb_find_token_index(option->excludes, other->name) >= 0)
            return;
    }
    char *copy = sb_copy_string(value, strlen(value));
    SB_PUSH(invocation->imported_values, copy);
    SB_PUSH(invocation->arguments, (sb_argument){option, copy});
}

typedef struct {
    const sb_archive *request;
    const sb_command *command;
    sb_invocation *invocation;
} option_importer;

static void add_option(const option_importer *importer, const char *name, const char *value) {
    sb_invocation_add_default(importer->invocation, importer->command, name, value);
}

static const char *get_value(const option_importer *importer, const char *parameter,
                             const char *default_value) {
    const char *value = sb_archive_find_parameter(importer->request, parameter);
    return value ? value : default_value;
}

static void add_stored_options(const option_importer *importer, const char *names) {
    for (sb_bytes name; sb_read_token(&names, &name);) {
        SB_AUTO_FREE sb_buffer parameter = {};
        sb_put_format(&parameter, SB_OPTION_PARAMETER_PREFIX "%.*s", (int)name.size, name.data);
        const char *value = get_value(importer, sb_buffer_get_string(&parameter), nullptr);
        add_option(importer, parameter.data + strlen(SB_OPTION_PARAMETER_PREFIX), value);
    }
}

/* `parameters` are the switch and then the three values, which override it. */
static void add_filter(const option_importer *importer, const char *option,
                       const char *const parameters[4]) {
    SB_AUTO_FREE sb_buffer values = {};
    for (size_t i = 1; i < 4 && get_value(importer, parameters[1], nullptr); i++)
        sb_put_format(&values, "%s%s", i > 1 ? " " : "", get_value(importer, parameters[i], ""));
    const char *is_enabled = get_value(importer, parameters[0], nullptr);
    if (values.count || is_enabled)
        add_option(importer, option,
                   values.count                  ? sb_buffer_get_string(&values)
                   : strcmp(is_enabled, "false") ? "yes"
                                                 : "no");
}

static void add_query_location(const option_importer *importer) {
    const char *end = get_value(importer, "RequiredEnd", nullptr);
    if (!end) return;
    SB_AUTO_FREE sb_buffer range = {};
    sb_put_format(&range, "%.0f-%.0f",
                  strtod(get_value(importer, "RequiredStart", "0"), nullptr) + 1,
                  strtod(end, nullptr) + 1);
    add_option(importer, "query_loc", sb_buffer_get_string(&range));
}

static void add_blastn_options(const option_importer *importer) {
    static const char *const template_types[] = {"coding", "optimal", "coding_and_optimal"};
    const bool is_megablast =
        sb_bytes_equal_string(sb_bytes_from_buffer(&importer->request->service), "megablast");
    const bool has_template = strcmp(get_value(importer, "MBTemplateLength", "0"), "0") != 0;
    add_option(importer, "task",
               !is_megablast  ? "blastn"
               : has_template ? "dc-megablast"
                              : "megablast");
    const char *type = get_value(importer, "MBTemplateType", "0");
    const int type_index = sb_find_token_index("0 1 2", type);
    if (has_template)
        add_option(importer, "template_type", type_index < 0 ? type : template_types[type_index]);
    if (!strcmp(get_value(importer, "GapExtnAlgorithm", ""), "0"))
        add_option(importer, "no_greedy", "true");
}

/* The default of 500 is not passed on, since -outfmt 0 then shows 250 alignments. An archive has no
 * more hits than its limit, which matters only if it exceeds those. */
static void add_hit_limit(const option_importer *importer, bool is_strategy) {
    constexpr int DEFAULT_ALIGNMENT_COUNT = 250;
    const char *limit = get_value(importer, "HitlistSize", "500");
    if (strcmp(limit, "500") != 0 &&
        (is_strategy || strtod(limit, nullptr) > DEFAULT_ALIGNMENT_COUNT))
        add_option(importer, "max_target_seqs", limit);
}

void sb_request_add_options(const sb_archive *request, bool is_strategy,
                            sb_invocation *invocation) {
    const option_importer importer = {request, sb_request_get_command(request), invocation};
    add_stored_options(&importer, "task threshold");
    add_stored_options(&importer, report_options);
    if (is_strategy) add_stored_options(&importer, search_only_options);
    if (is_strategy && !request->database.count) add_stored_options(&importer, "subject_loc");
    if (importer.command->mask == SB_BLASTN) add_blastn_options(&importer);
    for (const parameter_mapping *mapping = mappings; mapping < mappings + countof(mappings);
         mapping++) {
        const char *value = get_value(&importer, mapping->parameter, nullptr);
        if (value && (mapping->usage == ALWAYS || strcmp(value, "0") != 0) &&
            (is_strategy || mapping->usage != SEARCH_ONLY))
            add_option(&importer, mapping->option, value);
    }
    add_filter(&importer, "seg",
               (const char *[]){"SegFiltering", "SegFilteringWindow", "SegFilteringLocut",
                                "SegFilteringHicut"});
    add_filter(&importer, "dust",
               (const char *[]){"DustFiltering", "DustFilteringLevel", "DustFilteringWindow",
                                "DustFilteringLinker"});
    add_query_location(&importer);
    add_hit_limit(&importer, is_strategy);
    add_option(&importer, "strand", get_value(&importer, "StrandOption", nullptr));
    if (*get_value(&importer, "TaxidList", ""))
        add_option(&importer, "taxids", get_value(&importer, "TaxidList", ""));
    if (*get_value(&importer, "NegativeTaxidList", ""))
        add_option(&importer, "negative_taxids", get_value(&importer, "NegativeTaxidList", ""));
}

bool sb_request_is_known_parameter(const char *name) {
    for (size_t i = 0; i < countof(mappings); i++)
        if (!strcmp(mappings[i].parameter, name)) return true;
    return sb_find_token_index(other_parameters, name) >= 0 ||
           !strncmp(name, SB_OPTION_PARAMETER_PREFIX, strlen(SB_OPTION_PARAMETER_PREFIX));
}
