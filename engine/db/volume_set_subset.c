/* Selects the database subset. A volume may be reached through several chains of alias files, each
 * from one of its alias_parents up to -db. As in BLAST+, filters apply at two levels:
 *
 * - A sequence counts in the totals if it passes the command-line filter and every filter of
 *   some chain. It passes a list if any of its deflines does.
 * - A defline of such a sequence is visible if it passes the command-line filter, is not hidden by
 *   that chain and, if the chain has lists, is in one of them.
 *
 * A sequence is searched if it counts and has a visible defline. */
#include "engine/db/volume_set_subset.h"

#include "engine/db/id_index.h"
#include "engine/db/subset_filter.h"
#include "engine/db/taxid_expansion.h"
#include "engine/db/taxon_index.h"

typedef struct {
    uint64_t sequence_count, letter_count;
    uint32_t max_length;
    uint32_t end_oid; /* 1 + the OID of the last sequence counted */
} subset_totals;

typedef struct {
    bool passes_options, is_visible;
} defline_flags;

typedef struct {
    sb_volume_set *volume_set;
    sb_subset_filter option_filter;
    bool keep_all_deflines;
    sb_subset_filter *alias_filters;
    uint8_t *candidate_oids; /* bitmap from an index, or nullptr to scan all headers */
    sb_defline_list deflines;
    SB_ARRAY(defline_flags) flags; /* parallel to `deflines` */
    sb_buffer scratch;
    subset_totals alias_totals, search_totals; /* without and with option_filter */
    subset_totals *root_totals; /* by alias: alias_totals of each alias that -db names */
} selection_state;

static size_t get_parent_alias(const selection_state *state, size_t alias) {
    return state->volume_set->aliases.data[alias].parent;
}

/* BLAST+ intersects an alias's list with a command-line list of the same kind by key, not by
 * sequence. That includes negative lists, except GI lists. In version 4 it applies only to GI
 * lists. */
static bool intersects_option_by_key(const selection_state *state, sb_id_list_kind kind,
                                     uint32_t version) {
    for (size_t i = 0; i < state->option_filter.lists.count; i++) {
        const sb_id_list_filter *option = &state->option_filter.lists.data[i];
        if (option->kind == kind && (kind == SB_LIST_GIS ? !option->negative : version == 5))
            return true;
    }
    return false;
}

static bool passes_list(selection_state *state, sb_id_list_filter *list, bool require_options) {
    for (size_t i = 0; i < state->deflines.count; i++)
        if ((!require_options || state->flags.data[i].passes_options) &&
            sb_id_list_filter_passes(list, &state->deflines.data[i], &state->scratch))
            return true;
    return false;
}

static bool passes_chain_masks(const selection_state *state, size_t parent_alias,
                               const sb_volume *view, uint32_t index) {
    for (size_t alias = parent_alias; alias != SB_NO_ALIAS; alias = get_parent_alias(state, alias))
        if (!sb_subset_filter_passes_oid(&state->alias_filters[alias], index,
                                         view->first_oid + index))
            return false;
    return true;
}

static bool passes_chain_lists(selection_state *state, size_t parent_alias, uint32_t version,
                               bool with_options) {
    for (size_t alias = parent_alias; alias != SB_NO_ALIAS; alias = get_parent_alias(state, alias))
        for (size_t i = 0; i < state->alias_filters[alias].lists.count; i++) {
            sb_id_list_filter *list = &state->alias_filters[alias].lists.data[i];
            if (!passes_list(state, list,
                             with_options && intersects_option_by_key(state, list->kind, version)))
                return false;
        }
    return true;
}

static bool is_visible_in_chain(selection_state *state, size_t parent_alias,
                                const sb_defline *defline) {
    bool has_lists = false, is_listed = false;
    for (size_t alias = parent_alias; alias != SB_NO_ALIAS;
         alias = get_parent_alias(state, alias)) {
        sb_subset_filter *filter = &state->alias_filters[alias];
        if (sb_subset_filter_hides_defline(filter, defline)) return false;
        has_lists |= filter->lists.count > 0;
        is_listed = is_listed || sb_subset_filter_passes_any_list(filter, defline, &state->scratch);
    }
    return is_listed || !has_lists;
}

static bool needs_deflines(const selection_state *state, const sb_volume_entry *volume) {
    for (size_t i = 0; i < volume->alias_parents.count; i++)
        for (size_t alias = volume->alias_parents.data[i]; alias != SB_NO_ALIAS;
             alias = get_parent_alias(state, alias))
            if (sb_subset_filter_needs_deflines(&state->alias_filters[alias])) return true;
    return sb_subset_filter_needs_deflines(&state->option_filter);
}

static void append_filtered_offset(sb_volume_entry *volume, uint32_t oid) {
    sb_put_big_endian(&volume->filtered_offsets, oid);
    sb_put_big_endian(&volume->filtered_offsets, (uint32_t)volume->filtered_headers.count);
}

/* In version 4, BLAST+ applies -negative_seqidlist to the keys of the string index. A sequence with
 * an unmatched key is not reported, but still counts in the totals. */
static bool counts_despite_negative_list(selection_state *state, const sb_volume_entry *volume,
                                         const sb_defline *defline) {
    const sb_id_list_filter *list = state->option_filter.lists.data;
    return volume->index.version == 4 && state->option_filter.lists.count == 1 && list->negative &&
           list->kind == SB_LIST_SEQIDS &&
           !sb_id_list_filter_covers_index_keys(list, defline, &state->scratch);
}

/* Fills state->deflines and state->flags for sequence `index`, with is_visible false. */
static sb_status read_deflines(selection_state *state, const sb_volume_entry *volume,
                               uint32_t index, bool *passes_options, sb_error *err) {
    SB_TRY(sb_header_parse(sb_volume_get_sequence_header(&volume->index.volume, index),
                           &state->deflines, err));
    SB_RESERVE(state->flags, state->deflines.count);
    *passes_options = false;
    for (size_t i = 0; i < state->deflines.count; i++) {
        bool passes = sb_subset_filter_passes_all_lists(&state->option_filter,
                                                        &state->deflines.data[i], &state->scratch);
        state->flags.data[i] = (defline_flags){.passes_options = passes};
        *passes_options |=
            passes || counts_despite_negative_list(state, volume, &state->deflines.data[i]);
    }
    return SB_OK;
}

static void mark_visible_deflines(selection_state *state, size_t parent_alias) {
    for (size_t i = 0; i < state->deflines.count; i++) {
        defline_flags *flags = &state->flags.data[i];
        if (flags->passes_options || state->keep_all_deflines)
            flags->is_visible |= is_visible_in_chain(state, parent_alias, &state->deflines.data[i]);
    }
}

/* Removes the hidden deflines from state->deflines. If only some were hidden, stores a filtered
 * header in `volume`. */
static sb_status remove_hidden_deflines(selection_state *state, sb_volume_entry *volume,
                                        uint32_t index, sb_error *err) {
    sb_defline_list *deflines = &state->deflines;
    size_t stored_count = deflines->count;
    deflines->count = 0;
    for (size_t i = 0; i < stored_count; i++)
        if (state->flags.data[i].is_visible) deflines->data[deflines->count++] = deflines->data[i];
    if (deflines->count == 0 || deflines->count == stored_count) return SB_OK;
    append_filtered_offset(volume, volume->index.volume.first_oid + index);
    sb_header_rebuild(&volume->filtered_headers, deflines);
    if (volume->filtered_headers.count <= UINT32_MAX) return SB_OK;
    return sb_fail(err, SB_EDATABASE, "the headers of %s exceed the limit of 4 GiB", volume->name);
}

/* For nucleotides BLAST+ approximates a length as 4 * (whole packed bytes) + index % 4. The
 * division of a FASTA file into volumes depends on -max_memory, so the OID replaces `index`
 * there. */
static void count_sequence(subset_totals *totals, const sb_volume_entry *volume, uint32_t index) {
    const sb_volume *view = &volume->index.volume;
    if (totals->end_oid > view->first_oid + index) return; /* counted through another chain */
    totals->end_oid = view->first_oid + index + 1;
    uint32_t length = sb_volume_get_sequence_length(view, index);
    if (!view->protein)
        length =
            length / 4 * 4 + (index + (volume->builder ? view->first_oid : view->first_bit)) % 4;
    totals->sequence_count++;
    totals->letter_count += length;
    totals->max_length = SB_MAX(totals->max_length, length);
}

/* Counts a sequence that passes the chain from parent_alias, before the command-line filter. */
static void count_alias_sequence(selection_state *state, size_t parent_alias,
                                 const sb_volume_entry *volume, uint32_t index) {
    if (!state->volume_set->totals.needs_counting) return;
    count_sequence(&state->alias_totals, volume, index);
    for (size_t alias = parent_alias; alias != SB_NO_ALIAS; alias = get_parent_alias(state, alias))
        if (get_parent_alias(state, alias) == SB_NO_ALIAS)
            count_sequence(&state->root_totals[alias], volume, index);
}

static bool has_unmatched_taxon_list(const sb_subset_filter *option_filter) {
    for (size_t i = 0; i < option_filter->lists.count; i++)
        if (option_filter->lists.data[i].kind == SB_LIST_TAXIDS &&
            !option_filter->lists.data[i].matched)
            return true;
    return false;
}

static sb_status select_sequence(selection_state *state, sb_volume_entry *volume, uint32_t index,
                                 bool use_deflines, sb_error *err) {
    const sb_volume *view = &volume->index.volume;
    bool passes_options = true, in_search_subset = false;
    state->deflines.count = 0;
    /* A taxid that occurs only outside the alias's subset is not an error, so check those headers
     * too. */
    if (has_unmatched_taxon_list(&state->option_filter))
        SB_TRY(read_deflines(state, volume, index, &passes_options, err));
    if (!sb_volume_is_selected(view, index)) return SB_OK; /* by a server's alias files */
    for (size_t i = 0; i < volume->alias_parents.count; i++) {
        size_t parent_alias = volume->alias_parents.data[i];
        if (!passes_chain_masks(state, parent_alias, view, index)) continue;
        if (use_deflines && !state->deflines.count)
            SB_TRY(read_deflines(state, volume, index, &passes_options, err));
        if (!passes_chain_lists(state, parent_alias, volume->index.version, false)) continue;
        count_alias_sequence(state, parent_alias, volume, index);
        if (!passes_options ||
            !passes_chain_lists(state, parent_alias, volume->index.version, true))
            continue;
        in_search_subset = true;
        mark_visible_deflines(state, parent_alias);
    }
    if (!in_search_subset) return SB_OK;
    count_sequence(&state->search_totals, volume, index);
    SB_TRY(remove_hidden_deflines(state, volume, index, err));
    if (!use_deflines || state->deflines.count) sb_set_bit(volume->selection, index);
    return SB_OK;
}

static sb_status select_in_volume(selection_state *state, sb_volume_entry *volume, sb_error *err) {
    sb_volume *view = &volume->index.volume;
    SB_TRY(sb_volume_validate(view, 0, view->sequence_count, volume->name, err));
    bool use_deflines = needs_deflines(state, volume);
    volume->selection = SB_NEW(uint8_t, view->sequence_count / 8 + 1);
    for (uint32_t i = 0; i < view->sequence_count; i++)
        if (!state->candidate_oids || sb_is_bit_set(state->candidate_oids, view->first_oid + i))
            SB_TRY(select_sequence(state, volume, i, use_deflines, err));
    sb_volume_release_pages(view);
    view->selection = volume->selection;
    view->first_bit = 0;
    view->filtered_count = (uint32_t)(volume->filtered_offsets.count / 8);
    append_filtered_offset(volume, UINT32_MAX);
    view->filtered_offsets = (const uint8_t *)volume->filtered_offsets.data;
    view->filtered_headers = (const uint8_t *)volume->filtered_headers.data;
    return SB_OK;
}

/* Requires volume_set->totals to be the uncounted sums. */
static void set_reported_totals(const selection_state *state) {
    sb_volume_set *volume_set = state->volume_set;
    volume_set->reported_sequence_count = volume_set->totals.sequence_count;
    volume_set->reported_letter_count = volume_set->totals.letter_count;
    for (size_t i = 0; i < volume_set->aliases.count; i++) {
        const sb_alias_node *node = &volume_set->aliases.data[i];
        if (node->parent != SB_NO_ALIAS || !node->totals.needs_counting) continue;
        volume_set->reported_sequence_count +=
            state->root_totals[i].sequence_count - node->totals.sequence_count;
        volume_set->reported_letter_count +=
            state->root_totals[i].letter_count - node->totals.letter_count;
    }
}

/* As in BLAST+, a command-line list changes the totals used for statistics but not those printed,
 * and STATS_NSEQ and STATS_TOTLEN take precedence over any subset. */
static void set_totals(const selection_state *state) {
    sb_database_totals *totals = &state->volume_set->totals;
    bool use_subset = state->search_totals.sequence_count &&
                      (state->option_filter.lists.count || totals->needs_counting);
    totals->has_fixed_sequence_count = totals->stats_sequence_count;
    totals->has_fixed_letter_count = totals->stats_letter_count;
    if (!totals->stats_sequence_count)
        totals->stats_sequence_count =
            use_subset ? state->search_totals.sequence_count : totals->sequence_count;
    if (!totals->stats_letter_count)
        totals->stats_letter_count =
            use_subset ? SB_MAX(state->search_totals.letter_count, 1) : totals->letter_count;
    if (!totals->needs_counting) return;
    totals->sequence_count = state->alias_totals.sequence_count;
    totals->letter_count = state->alias_totals.letter_count;
    totals->max_length = state->alias_totals.max_length;
}

/* Returns the filter of the alias that is the only name in -db, or nullptr if there is none. */
static sb_subset_filter *find_sole_alias_filter(const selection_state *state) {
    const sb_volume_set *volume_set = state->volume_set;
    for (size_t i = 1; i < volume_set->aliases.count; i++)
        if (get_parent_alias(state, i) == SB_NO_ALIAS) return nullptr;
    for (size_t i = 0; i < volume_set->volumes.count; i++)
        for (size_t k = 0; k < volume_set->volumes.data[i].alias_parents.count; k++)
            if (volume_set->volumes.data[i].alias_parents.data[k] == SB_NO_ALIAS) return nullptr;
    return &state->alias_filters[0];
}

/* The indexes apply only to a single positive list that every counted sequence must pass. An
 * alias's subset is counted without the command-line lists. */
static uint8_t *find_candidate_oids(const selection_state *state) {
    const bool has_option_lists = state->option_filter.lists.count;
    if (has_option_lists && state->volume_set->totals.needs_counting) return nullptr;
    const sb_subset_filter *filter =
        has_option_lists ? &state->option_filter : find_sole_alias_filter(state);
    if (!filter || filter->lists.count != 1) return nullptr;
    const sb_id_list_filter *list = filter->lists.data;
    if (list->negative || list->kind == SB_LIST_GIS) return nullptr;
    return list->kind == SB_LIST_SEQIDS
               ? sb_id_index_find_candidate_oids(state->volume_set, &list->keys)
               : sb_taxon_index_find_candidate_oids(state->volume_set, &list->keys);
}

/* Replaces the sole alias's id list by state->candidate_oids if the index resolves it exactly, so
 * that counting reads no header. */
static void resolve_alias_id_list(selection_state *state) {
    sb_subset_filter *filter =
        state->option_filter.lists.count ? nullptr : find_sole_alias_filter(state);
    if (!filter || filter->lists.count != 1 || filter->lists.data->kind != SB_LIST_SEQIDS) return;
    state->candidate_oids =
        sb_id_index_find_matching_oids(state->volume_set, &filter->lists.data->keys);
    if (!state->candidate_oids) return;
    sb_key_set_release(&filter->lists.data->keys);
    filter->lists.count = 0;
}

sb_status sb_check_subset_result(const sb_subset_filter *filter, uint64_t sequence_count,
                                 sb_buffer *warnings, sb_error *err) {
    for (size_t i = 0; i < filter->lists.count; i++) {
        const sb_id_list_filter *list = &filter->lists.data[i];
        if (list->kind != SB_LIST_TAXIDS || list->matched) continue;
        if (list->negative) {
            sb_put_text(warnings, "Taxonomy ID(s) not found: the negative list excludes no "
                                  "sequence.\n");
            continue;
        }
        /* A failed open prints no warnings, and these may be the cause. */
        const sb_bytes cause = sb_bytes_trim(sb_bytes_from_string(sb_buffer_get_string(warnings)));
        return sb_fail(err, SB_EDATABASE,
                       "Taxonomy ID(s) not found: no sequence in the database has one of these "
                       "taxa%s%.*s",
                       cause.size ? "; " : "", (int)cause.size, cause.data);
    }
    if (!sequence_count) sb_put_text(warnings, "Filtering resulted in an empty database.\n");
    return SB_OK;
}

sb_status sb_read_option_lists(sb_subset_filter *filter, const sb_subset *subset,
                               sb_volume_set *volume_set, sb_error *err) {
    SB_TRY(sb_subset_filter_init_from_options(filter, subset, &volume_set->files, err));
    for (size_t i = 0; i < filter->lists.count && !subset->no_taxid_expansion; i++)
        if (filter->lists.data[i].kind == SB_LIST_TAXIDS)
            sb_expand_taxids(&filter->lists.data[i], &volume_set->files, &volume_set->warnings);
    return SB_OK;
}

static sb_status select_in_all_volumes(selection_state *state, const sb_subset *subset,
                                       sb_error *err) {
    sb_volume_set *volume_set = state->volume_set;
    SB_TRY(sb_read_option_lists(&state->option_filter, subset, volume_set, err));
    bool has_filters = state->option_filter.lists.count;
    for (size_t i = 0; i < volume_set->aliases.count; i++) {
        const sb_alias *alias = &volume_set->aliases.data[i].alias;
        SB_TRY(sb_subset_filter_init_from_alias(
            &state->alias_filters[i], alias, sb_volume_set_get_alias_path(volume_set, i),
            volume_set->aliases.data[i].first_volume, &volume_set->files, err));
        has_filters |= sb_alias_has_any_key(alias, SB_ALIAS_FIRST_OID);
    }
    if (!has_filters) return SB_OK;
    if (subset->needs_totals_only) resolve_alias_id_list(state);
    if (!state->candidate_oids) state->candidate_oids = find_candidate_oids(state);
    for (size_t i = 0; i < volume_set->volumes.count; i++)
        SB_TRY(select_in_volume(state, &volume_set->volumes.data[i], err));
    return sb_check_subset_result(&state->option_filter, state->search_totals.sequence_count,
                                  &volume_set->warnings, err);
}

static selection_state create_state(sb_volume_set *volume_set) {
    return (selection_state){.volume_set = volume_set,
                             .alias_filters = SB_NEW(sb_subset_filter, volume_set->aliases.count),
                             .root_totals = SB_NEW(subset_totals, volume_set->aliases.count)};
}

/* Does not release option_filter. */
static void release_state(selection_state *state) {
    for (size_t i = 0; i < state->volume_set->aliases.count; i++)
        sb_subset_filter_release(&state->alias_filters[i]);
    free(state->alias_filters);
    free(state->root_totals);
    free(state->candidate_oids);
    free(state->deflines.data);
    free(state->flags.data);
    free(state->scratch.data);
}

sb_status sb_volume_set_select_subset(sb_volume_set *volume_set, const sb_subset *subset,
                                      sb_error *err) {
    selection_state state = create_state(volume_set);
    state.keep_all_deflines = subset->keep_all_deflines;
    sb_status status = select_in_all_volumes(&state, subset, err);
    set_reported_totals(&state);
    set_totals(&state);
    sb_subset_filter_release(&state.option_filter);
    release_state(&state);
    return status;
}

static sb_status select_in_view(selection_state *state, sb_volume *view, uint32_t version,
                                sb_error *err) {
    /* The totals would depend on which alias hid each defline. */
    if (view->filtered_count)
        return sb_fail(err, SB_EINPUT,
                       "id and taxon lists do not apply to a served alias that hides deflines; "
                       "serve the database that it selects from");
    sb_volume_entry volume = {.name =
                                  sb_bytes_copy_string(sb_bytes_from_string("the served database")),
                              .index = {.volume = *view, .version = version}};
    SB_PUSH(volume.alias_parents, SB_NO_ALIAS);
    sb_status status = select_in_volume(state, &volume, err);
    SB_PUSH(state->volume_set->volumes, volume);
    *view = volume.index.volume;
    return status;
}

sb_status sb_fragment_select_subset(sb_fragment *fragment, uint32_t version,
                                    const sb_subset_filter *filter, sb_volume_set *storage,
                                    sb_database_size *size, sb_error *err) {
    selection_state state = create_state(storage);
    state.option_filter = *filter;
    sb_status status = SB_OK;
    for (size_t i = 0; i < fragment->count && status == SB_OK; i++)
        status = select_in_view(&state, &fragment->data[i], version, err);
    const subset_totals totals = state.search_totals;
    *size = (sb_database_size){totals.sequence_count, totals.letter_count, totals.max_length};
    release_state(&state);
    return status;
}
