#include "engine/db/subset_filter.h"

#include "engine/base/path.h"
#include "engine/db/search_path.h"

constexpr int MASK_TYPE_EXCLUDE_PREDICTED = 1; /* a bit of OID_MASK_TYPE */

static sb_id_list_filter *add_list(sb_subset_filter *filter, sb_id_list_kind kind, bool negative) {
    SB_PUSH(filter->lists, (sb_id_list_filter){.kind = kind, .negative = negative});
    return &filter->lists.data[filter->lists.count - 1];
}

/* Reads an OIDLIST file: the index of the last sequence, followed by one bit per sequence. */
static sb_status read_oid_mask(sb_subset_filter *filter, const char *path, const char *first_volume,
                               sb_file_set *files, sb_error *err) {
    SB_AUTO_FREE char *fallback_path = sb_path_join(
        sb_path_get_directory(first_volume), sb_bytes_from_string(sb_path_get_basename(path)));
    sb_cursor cursor = {};
    SB_TRY(sb_file_set_map_file(
        files, !sb_is_file(path) && sb_is_file(fallback_path) ? fallback_path : path,
        &cursor.remaining, err));
    path = files->data[files->count - 1].path;
    filter->has_oid_mask = true;
    filter->mask_bit_count = (uint64_t)sb_cursor_read_uint32_be(&cursor) + 1;
    filter->oid_mask = sb_cursor_read_bytes(&cursor, (filter->mask_bit_count + 7) / 8);
    return cursor.is_truncated ? sb_fail(err, SB_EDATABASE, "%s is truncated", path) : SB_OK;
}

sb_status sb_subset_filter_init_from_alias(sb_subset_filter *filter, const sb_alias *alias,
                                           const char *path, const char *first_volume,
                                           sb_file_set *files, sb_error *err) {
    static const sb_id_list_kind kinds[SB_ALIAS_KEY_COUNT] = {[SB_ALIAS_GILIST] = SB_LIST_GIS,
                                                              [SB_ALIAS_SEQIDLIST] = SB_LIST_SEQIDS,
                                                              [SB_ALIAS_TAXIDLIST] =
                                                                  SB_LIST_TAXIDS};
    filter->first_oid = sb_alias_get_number(alias, SB_ALIAS_FIRST_OID, 0);
    filter->last_oid = sb_alias_get_number(alias, SB_ALIAS_LAST_OID, 0);
    filter->membership_bit = sb_alias_get_number(alias, SB_ALIAS_MEMB_BIT, 0);
    filter->hides_predicted =
        alias->values[SB_ALIAS_OIDLIST].size &&
        (sb_alias_get_number(alias, SB_ALIAS_OID_MASK_TYPE, 0) & MASK_TYPE_EXCLUDE_PREDICTED);
    sb_bytes directory = sb_path_get_directory(path);
    if (!directory.size) directory = sb_bytes_from_string("./"); /* "-" must not mean stdin */
    for (size_t key = SB_ALIAS_OIDLIST; key < SB_ALIAS_KEY_COUNT; key++) {
        sb_bytes name = alias->values[key];
        if (!name.size) continue;
        SB_AUTO_FREE char *list_path =
            sb_path_join(directory, name.data[0] == '"' ? sb_bytes_take_token(&name) : name);
        sb_status status = key == SB_ALIAS_OIDLIST
                               ? read_oid_mask(filter, list_path, first_volume, files, err)
                               : sb_id_list_filter_read_file(add_list(filter, kinds[key], false),
                                                             list_path, files, err);
        if (status != SB_OK) return SB_EDATABASE;
    }
    return SB_OK;
}

static sb_status add_option_lists(sb_subset_filter *filter, const sb_subset_lists *lists,
                                  bool negative, sb_file_set *files, sb_error *err) {
    const char *names[] = {[SB_LIST_SEQIDS] = lists->seqidlist,
                           [SB_LIST_GIS] = lists->gilist,
                           [SB_LIST_TAXIDS] = lists->taxidlist};
    for (size_t kind = 0; kind < countof(names); kind++) {
        if (!names[kind]) continue;
        SB_AUTO_FREE char *path = sb_find_in_search_path(names[kind]);
        SB_TRY(sb_id_list_filter_read_file(add_list(filter, (sb_id_list_kind)kind, negative), path,
                                           files, err));
    }
    if (!lists->taxids) return SB_OK;
    return sb_id_list_filter_add_taxids(add_list(filter, SB_LIST_TAXIDS, negative), lists->taxids,
                                        err);
}

sb_status sb_subset_filter_init_from_options(sb_subset_filter *filter, const sb_subset *subset,
                                             sb_file_set *files, sb_error *err) {
    SB_TRY(add_option_lists(filter, &subset->include, false, files, err));
    return add_option_lists(filter, &subset->exclude, true, files, err);
}

void sb_subset_filter_release(sb_subset_filter *filter) {
    for (size_t i = 0; i < filter->lists.count; i++)
        sb_key_set_release(&filter->lists.data[i].keys);
    free(filter->lists.data);
}

bool sb_subset_filter_passes_oid(const sb_subset_filter *filter, uint32_t index_in_volume,
                                 uint32_t oid) {
    if (oid + 1 < filter->first_oid || (filter->last_oid && oid >= filter->last_oid)) return false;
    return !filter->has_oid_mask || (index_in_volume < filter->mask_bit_count &&
                                     sb_is_bit_set(filter->oid_mask.data, index_in_volume));
}

bool sb_subset_filter_hides_defline(const sb_subset_filter *filter, const sb_defline *defline) {
    return (filter->membership_bit && !sb_defline_is_member(defline, filter->membership_bit)) ||
           (filter->hides_predicted && sb_defline_is_predicted(defline));
}

bool sb_subset_filter_passes_all_lists(sb_subset_filter *filter, const sb_defline *defline,
                                       sb_buffer *scratch) {
    bool passes = true; /* no early exit: each list records whether it matched */
    for (size_t i = 0; i < filter->lists.count; i++)
        passes &= sb_id_list_filter_passes(&filter->lists.data[i], defline, scratch);
    return passes;
}

bool sb_subset_filter_passes_any_list(sb_subset_filter *filter, const sb_defline *defline,
                                      sb_buffer *scratch) {
    for (size_t i = 0; i < filter->lists.count; i++)
        if (sb_id_list_filter_passes(&filter->lists.data[i], defline, scratch)) return true;
    return false;
}
