#include "engine/db/volume_set.h"

#include "engine/base/path.h"
#include "engine/db/search_path.h"

#include <stdckdint.h>

typedef struct {
    sb_volume_set *volume_set;
    const sb_database_request *request;
    const char *search_path; /* ':'-separated directories */
    size_t name_count;       /* names resolved so far */
    sb_error *err;
} resolver;

/* The alias whose list of names is being resolved (SB_NO_ALIAS for -db itself), and the totals of
 * those names. */
typedef struct {
    size_t alias, depth;
    bool has_title; /* an enclosing alias has supplied the title */
    sb_database_totals totals;
} alias_scope;

typedef enum { NAME_NOT_FOUND, NAME_ALIAS, NAME_VOLUME, NAME_FASTA } name_kind;

static sb_status resolve_name_list(resolver *state, sb_bytes names, alias_scope *scope);

static void add_title(resolver *state, const alias_scope *scope, sb_bytes title) {
    sb_buffer *titles = &state->volume_set->title;
    if (scope->has_title || !title.size) return;
    if (titles->count) sb_put_text(titles, "; ");
    sb_put_bytes(titles, title.data, title.size);
}

static void add_totals(sb_database_totals *sum, sb_database_totals addend) {
    sum->sequence_count += addend.sequence_count;
    sum->letter_count += addend.letter_count;
    sum->stats_sequence_count += addend.stats_sequence_count;
    sum->stats_letter_count += addend.stats_letter_count;
    sum->needs_counting |= addend.needs_counting;
}

/* Records scope->alias as a parent of `volume` and adds the volume to scope->totals. Returns false
 * if it is already a parent. */
static bool add_alias_parent(sb_volume_set *volume_set, sb_volume_entry *volume,
                             alias_scope *scope) {
    for (size_t i = 0; i < volume->alias_parents.count; i++)
        if (volume->alias_parents.data[i] == scope->alias) return false;
    SB_PUSH(volume->alias_parents, scope->alias);
    scope->totals.sequence_count += volume->index.volume.sequence_count;
    scope->totals.letter_count += volume->index.letter_count;
    sb_alias_node *aliases = volume_set->aliases.data;
    for (size_t i = scope->alias; i != SB_NO_ALIAS && !aliases[i].first_volume;
         i = aliases[i].parent)
        aliases[i].first_volume = volume->name;
    return true;
}

static sb_status map_database_file(resolver *state, const char *base_path, const char *extension,
                                   sb_bytes *bytes) {
    SB_AUTO_FREE char *path = sb_build_database_path(base_path, state->request->protein, extension);
    return sb_file_set_map_file(&state->volume_set->files, path, bytes, state->err);
}

static sb_volume_entry *find_volume(sb_volume_set *volume_set, size_t file_index) {
    for (size_t i = 0; i < volume_set->volumes.count; i++) {
        sb_volume_entry *volume = &volume_set->volumes.data[i];
        if (!volume->builder && sb_is_same_file(&volume_set->files.data[volume->file_index].status,
                                                &volume_set->files.data[file_index].status))
            return volume;
    }
    return nullptr;
}

static sb_status add_volume(resolver *state, const char *base_path, alias_scope *scope) {
    sb_volume_set *volume_set = state->volume_set;
    sb_volume_entry volume = {.file_index = volume_set->files.count,
                              .discovery_order = volume_set->volumes.count};
    sb_volume_files files = {};
    SB_TRY(map_database_file(state, base_path, "in", &files.index));
    sb_volume_entry *existing = find_volume(volume_set, volume.file_index);
    if (existing) {
        if (add_alias_parent(volume_set, existing, scope))
            add_title(state, scope, existing->index.title);
        return SB_OK;
    }
    bool is_empty = sb_volume_index_is_empty(files.index);
    if (!is_empty) {
        SB_TRY(map_database_file(state, base_path, "hr", &files.headers));
        SB_TRY(map_database_file(state, base_path, "sq", &files.sequences));
    }
    SB_TRY(sb_volume_index_parse(&files, state->request->protein, base_path, &volume.index,
                                 state->err));
    if (!is_empty) sb_volume_set_mapped(&volume.index.volume);
    volume.name = sb_copy_string(base_path, strlen(base_path));
    add_title(state, scope, volume.index.title);
    add_alias_parent(volume_set, &volume, scope);
    SB_PUSH(volume_set->volumes, volume);
    return SB_OK;
}

static bool has_database_extension(const char *path) {
    const char *dot = strrchr(path, '.');
    return dot && strlen(dot) == 4 && strstr(".pin.phr.psq.pal.nin.nhr.nsq.nal", dot);
}

static sb_status add_fasta_file(resolver *state, const char *path, alias_scope *scope) {
    sb_volume_set *volume_set = state->volume_set;
    if (has_database_extension(path))
        return sb_fail(state->err, SB_EDATABASE,
                       "%s is part of a database: pass its name, without the extension, to -db",
                       path);
    if (sb_file_set_contains(&volume_set->files, path)) return SB_OK;
    size_t first_new_volume = volume_set->volumes.count;
    sb_status status = sb_volume_set_convert_fasta(volume_set, path, state->request, state->err);
    if (status != SB_OK)
        return state->request->subject || status == SB_EOUTPUT ? status : SB_EDATABASE;
    for (size_t i = first_new_volume; i < volume_set->volumes.count; i++)
        add_alias_parent(volume_set, &volume_set->volumes.data[i], scope);
    add_title(state, scope, sb_bytes_from_string(path));
    return SB_OK;
}

/* Returns `sums` with the totals that `alias` specifies substituted. NSEQ 0 and LENGTH 0 are
 * treated as absent, because a length of 0 would make every E-value 0. */
static sb_database_totals apply_alias_overrides(sb_database_totals sums, const sb_alias *alias) {
    uint64_t sequence_count = sb_alias_get_number(alias, SB_ALIAS_NSEQ, 0);
    uint64_t letter_count = sb_alias_get_number(alias, SB_ALIAS_LENGTH, 0);
    bool has_explicit_totals = sequence_count && letter_count;
    return (sb_database_totals){
        .sequence_count = sequence_count ? sequence_count : sums.sequence_count,
        .letter_count = letter_count ? letter_count : sums.letter_count,
        .stats_sequence_count =
            sb_alias_get_number(alias, SB_ALIAS_STATS_NSEQ, sums.stats_sequence_count),
        .stats_letter_count =
            sb_alias_get_number(alias, SB_ALIAS_STATS_TOTLEN, sums.stats_letter_count),
        .needs_counting = !has_explicit_totals &&
                          (sums.needs_counting || sb_alias_has_any_key(alias, SB_ALIAS_GILIST))};
}

static sb_status check_nesting(const resolver *state, const alias_scope *scope, size_t file_index) {
    const sb_volume_set *volume_set = state->volume_set;
    const sb_mapped_file *files = volume_set->files.data;
    for (size_t ancestor = scope->alias; ancestor != SB_NO_ALIAS;
         ancestor = volume_set->aliases.data[ancestor].parent)
        if (sb_is_same_file(&files[volume_set->aliases.data[ancestor].file_index].status,
                            &files[file_index].status))
            return sb_fail(state->err, SB_EDATABASE,
                           "the alias file %s is part of a reference cycle",
                           files[file_index].path);
    if (scope->depth < SB_MAX_ALIAS_DEPTH) return SB_OK;
    return sb_fail(state->err, SB_EDATABASE, "%s: alias files nest deeper than the limit of %d",
                   files[file_index].path, SB_MAX_ALIAS_DEPTH);
}

static sb_status add_alias(resolver *state, const char *base_path, alias_scope *scope) {
    sb_volume_set *volume_set = state->volume_set;
    sb_alias_node node = {.file_index = volume_set->files.count, .parent = scope->alias};
    sb_bytes text;
    SB_TRY(map_database_file(state, base_path, "al", &text));
    SB_TRY(check_nesting(state, scope, node.file_index));
    SB_TRY(sb_alias_parse(text, volume_set->files.data[node.file_index].path, &node.alias,
                          state->err));
    sb_bytes title = node.alias.values[SB_ALIAS_TITLE];
    add_title(state, scope, title);
    alias_scope child_scope = {
        volume_set->aliases.count, scope->depth + 1, scope->has_title || title.data, {0}};
    SB_PUSH(volume_set->aliases, node);
    SB_TRY(resolve_name_list(state, node.alias.values[SB_ALIAS_DBLIST], &child_scope));
    const sb_database_totals totals = apply_alias_overrides(child_scope.totals, &node.alias);
    volume_set->aliases.data[child_scope.alias].totals = totals;
    add_totals(&scope->totals, totals);
    return SB_OK;
}

/* Returns whether base_path names the alias file being resolved. An alias may list a volume that
 * has the same base name. */
static bool is_current_alias(const resolver *state, const char *base_path,
                             const alias_scope *scope) {
    if (scope->alias == SB_NO_ALIAS) return false;
    const sb_volume_set *volume_set = state->volume_set;
    SB_AUTO_FREE char *path = sb_build_database_path(base_path, state->request->protein, "al");
    sb_file_set current = {
        &volume_set->files.data[volume_set->aliases.data[scope->alias].file_index], 1, 1};
    return sb_file_set_contains(&current, path);
}

static name_kind classify_path(const resolver *state, const char *base_path,
                               const alias_scope *scope) {
    bool protein = state->request->protein,
         has_index = sb_database_file_exists(base_path, protein, "in");
    if (sb_database_file_exists(base_path, protein, "al"))
        return has_index && is_current_alias(state, base_path, scope) ? NAME_VOLUME : NAME_ALIAS;
    return has_index ? NAME_VOLUME : NAME_NOT_FOUND;
}

/* Finds `name` and sets *path, which the caller frees. The enclosing alias's directory takes
 * precedence over the search path, and a database in any directory over a FASTA file. Alias files
 * cannot list FASTA files. */
static name_kind locate_name(const resolver *state, sb_bytes name, const alias_scope *scope,
                             char **path) {
    bool in_alias = scope->alias != SB_NO_ALIAS;
    if (in_alias) {
        *path = sb_path_join(
            sb_path_get_directory(sb_volume_set_get_alias_path(state->volume_set, scope->alias)),
            name);
        name_kind kind = classify_path(state, *path, scope);
        if (kind != NAME_NOT_FOUND) return kind;
    }
    const bool rejects_fasta = in_alias || state->request->reject_fasta || state->request->profiles;
    for (int allow_fasta = 0; allow_fasta < (rejects_fasta ? 1 : 2); allow_fasta++)
        for (sb_bytes rest = sb_bytes_from_string(state->search_path); rest.size;) {
            sb_bytes directory = sb_bytes_split(&rest, ':');
            free(*path);
            *path = sb_path_join(directory, name);
            if (allow_fasta && sb_is_file(*path)) return NAME_FASTA;
            name_kind kind = classify_path(state, *path, scope);
            if (kind != NAME_NOT_FOUND) return kind;
        }
    return NAME_NOT_FOUND;
}

static bool can_locate_name(const resolver *state, sb_bytes name, const alias_scope *scope) {
    SB_AUTO_FREE char *path = nullptr;
    return locate_name(state, name, scope, &path) != NAME_NOT_FOUND;
}

bool sb_database_exists(const sb_database_request *request) {
    SB_AUTO_FREE char *search_path = sb_build_search_path(request->directory);
    resolver state = {.request = request, .search_path = search_path};
    alias_scope root_scope = {.alias = SB_NO_ALIAS};
    sb_bytes names = sb_bytes_from_string(request->db);
    return can_locate_name(&state, names, &root_scope) ||
           can_locate_name(&state, sb_bytes_take_token(&names), &root_scope);
}

static sb_status report_missing_database(const resolver *state, sb_bytes name,
                                         const alias_scope *scope) {
    bool protein = state->request->protein, in_alias = scope->alias != SB_NO_ALIAS;
    SB_AUTO_FREE char *base_path = sb_bytes_copy_string(name);
    const char *hint = "";
    if (sb_database_file_exists(base_path, !protein, "in") ||
        sb_database_file_exists(base_path, !protein, "al"))
        hint = protein ? "; it is a nucleotide database, for blastn, tblastn and tblastx"
                       : "; it is a protein database, for blastp and blastx";
    sb_error_set(state->err, "No alias or index file found for %s database [%s] %s [%s]%s",
                 protein ? "protein" : "nucleotide", base_path,
                 in_alias ? "named by" : "in search path",
                 in_alias ? sb_volume_set_get_alias_path(state->volume_set, scope->alias)
                          : state->search_path,
                 hint);
    return SB_EDATABASE;
}

static sb_status resolve_name(resolver *state, sb_bytes name, alias_scope *scope) {
    if (++state->name_count > SB_MAX_DATABASE_NAMES)
        return sb_fail(state->err, SB_EDATABASE,
                       "the database names more than the limit of %d volumes and alias files",
                       SB_MAX_DATABASE_NAMES);
    SB_AUTO_FREE char *path = nullptr;
    sb_status status = SB_OK;
    switch (locate_name(state, name, scope, &path)) {
    case NAME_ALIAS: status = add_alias(state, path, scope); break;
    case NAME_VOLUME: status = add_volume(state, path, scope); break;
    case NAME_FASTA: status = add_fasta_file(state, path, scope); break;
    case NAME_NOT_FOUND: status = report_missing_database(state, name, scope); break;
    }
    return status;
}

static sb_status resolve_name_list(resolver *state, sb_bytes names, alias_scope *scope) {
    if (memchr(names.data, ' ', names.size) && can_locate_name(state, names, scope))
        return resolve_name(state, names, scope);
    for (sb_bytes name; (name = sb_bytes_take_token(&names)).size;)
        SB_TRY(resolve_name(state, name, scope));
    return SB_OK;
}

int sb_compare_volume_paths(const char *left, const char *right) {
    int order = strcmp(sb_path_get_basename(left), sb_path_get_basename(right));
    return order ? order : strcmp(left, right);
}

/* BLAST+ assigns OIDs in order of volume name, regardless of the order in the list. */
static int compare_volumes(const void *left, const void *right) {
    const sb_volume_entry *a = left, *b = right;
    int order = sb_compare_volume_paths(a->name, b->name);
    return order ? order : SB_COMPARE(a->discovery_order, b->discovery_order);
}

static sb_status assign_oids(sb_volume_set *volume_set, sb_error *err) {
    if (!volume_set->volumes.count) return sb_fail(err, SB_EDATABASE, "-db names no database");
    qsort(volume_set->volumes.data, volume_set->volumes.count, sizeof *volume_set->volumes.data,
          compare_volumes);
    uint32_t next_oid = 0;
    for (size_t i = 0; i < volume_set->volumes.count; i++) {
        sb_volume *volume = &volume_set->volumes.data[i].index.volume;
        volume->first_oid = next_oid;
        if (ckd_add(&next_oid, next_oid, volume->sequence_count) || next_oid == UINT32_MAX)
            return sb_fail(err, SB_EDATABASE,
                           "the database has more than the limit of %u sequences", UINT32_MAX - 1);
    }
    return SB_OK;
}

sb_status sb_volume_set_init(sb_volume_set *volume_set, const sb_database_request *request,
                             sb_error *err) {
    SB_AUTO_FREE char *search_path = sb_build_search_path(request->directory);
    resolver state = {volume_set, request, search_path, 0, err};
    alias_scope root_scope = {.alias = SB_NO_ALIAS};
    sb_status status =
        request->subject
            ? add_fasta_file(&state, request->subject, &root_scope)
            : resolve_name_list(&state, sb_bytes_from_string(request->db), &root_scope);
    volume_set->totals = root_scope.totals;
    SB_TRY(status);
    SB_TRY(assign_oids(volume_set, err));
    if (request->profiles)
        SB_TRY(sb_volume_set_attach_profiles(volume_set, request->profiles, err));
    return sb_volume_set_attach_masks(volume_set, err);
}

void sb_volume_set_release(sb_volume_set *volume_set) {
    for (size_t i = 0; i < volume_set->volumes.count; i++) {
        sb_volume_entry *volume = &volume_set->volumes.data[i];
        if (volume->builder) sb_volume_builder_release(volume->builder);
        free(volume->builder);
        free(volume->alias_parents.data);
        free(volume->selection);
        free(volume->filtered_offsets.data);
        free(volume->filtered_headers.data);
        free(volume->profiles.karlin_k);
        free(volume->name);
    }
    sb_file_set_release(&volume_set->files);
    sb_mask_catalog_release(&volume_set->masks);
    free(volume_set->volumes.data);
    free(volume_set->aliases.data);
    free(volume_set->title.data);
    free(volume_set->warnings.data);
}
