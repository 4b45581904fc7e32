#include "engine/cli/entry_list.h"

#include "engine/db/list_file.h"
#include "engine/serial/numbers.h"

#include <strings.h>

bool sb_entry_range_parse(sb_bytes text, sb_entry_range *range) {
    bool has_separator = text.size && memchr(text.data, '-', text.size);
    int64_t start = sb_bytes_parse_decimal(sb_bytes_split(&text, '-'));
    int64_t stop = !has_separator ? start : text.size ? sb_bytes_parse_decimal(text) : INT64_MAX;
    if (start < 1 || stop < start) return false;
    range->start = (uint32_t)SB_MIN(start - 1, INT32_MAX);
    range->end = (uint32_t)SB_MIN(stop, INT32_MAX);
    return true;
}

void sb_entry_list_add_id(sb_entry_list *list, sb_bytes id, sb_entry_range range) {
    SB_PUSH(list->requests, (sb_entry_request){sb_bytes_copy_string(id),
                                               sb_key_set_add_id(&list->keys, id), range});
}

void sb_entry_list_add_ids(sb_entry_list *list, const char *comma_separated_ids,
                           sb_entry_range range) {
    for (sb_bytes rest = sb_bytes_from_string(comma_separated_ids); rest.size;) {
        sb_bytes id = sb_bytes_trim(sb_bytes_split(&rest, ','));
        if (id.size) sb_entry_list_add_id(list, id, range);
    }
}

static bool is_keyword(sb_bytes field, const char *keyword) {
    return field.size == strlen(keyword) &&
           !strncasecmp((const char *)field.data, keyword, field.size);
}

static const char *parse_batch_line(void *state, sb_bytes line) {
    sb_entry_list *list = state;
    sb_bytes id = sb_bytes_take_token(&line);
    sb_entry_range range = {};
    sb_bytes mask_algorithm = {};
    for (sb_bytes field; (field = sb_bytes_take_token(&line)).size;)
        if (is_keyword(field, "minus") || is_keyword(field, "plus"))
            range.is_minus_strand = is_keyword(field, "minus");
        else if (sb_bytes_parse_decimal(field) >= 0)
            mask_algorithm = field;
        else if (!sb_entry_range_parse(field, &range))
            sb_put_format(&list->warnings,
                          "Entry %.*s: ignored '%.*s', which is not a strand or a range with 1 <= "
                          "start <= stop\n",
                          (int)id.size, id.data, (int)field.size, field.data);
    if (mask_algorithm.size) range.mask_algorithm = sb_bytes_copy_string(mask_algorithm);
    sb_entry_list_add_id(list, id, range);
    return nullptr;
}

sb_status sb_entry_list_read_file(sb_entry_list *list, const char *path, sb_error *err) {
    return sb_list_file_read(path, parse_batch_line, list, err);
}

static void record_matches(sb_entry_list *list, const sb_defline *defline, sb_entry_match match,
                           sb_buffer *scratch) {
    scratch->count = 0;
    if (list->selects_ipgs)
        sb_put_integer(scratch, sb_defline_get_ipg(defline));
    else
        sb_put_defline_keys(scratch, defline);
    for (sb_bytes keys = sb_bytes_from_buffer(scratch); keys.size;) {
        match.key = sb_key_set_find(&list->keys, sb_bytes_split(&keys, '\n'));
        if (match.key != SB_NO_KEY) SB_PUSH(list->matches, match);
    }
}

static int compare_matches(const void *left, const void *right) {
    const sb_entry_match *a = left, *b = right;
    if (a->key != b->key) return SB_COMPARE(a->key, b->key);
    if (a->volume_index != b->volume_index) return SB_COMPARE(a->volume_index, b->volume_index);
    return a->sequence_index != b->sequence_index ? SB_COMPARE(a->sequence_index, b->sequence_index)
                                                  : SB_COMPARE(a->defline_index, b->defline_index);
}

sb_bytes sb_entry_get_stored_header(const sb_volume *volume, uint32_t index) {
    sb_volume unfiltered = *volume;
    unfiltered.filtered_count = 0;
    return sb_volume_get_sequence_header(&unfiltered, index);
}

sb_status sb_entry_list_find_matches(sb_entry_list *list, const sb_database *database,
                                     const sb_fragment *volumes, sb_error *err) {
    SB_AUTO_FREE uint8_t *candidate_oids =
        list->selects_ipgs ? nullptr : sb_database_find_candidate_oids(database, &list->keys);
    SB_AUTO_FREE sb_defline_list deflines = {};
    SB_AUTO_FREE sb_buffer scratch = {};
    sb_status status = SB_OK;
    for (uint32_t volume_index = 0; volume_index < volumes->count; volume_index++) {
        const sb_volume *volume = &volumes->data[volume_index];
        for (uint32_t i = 0; i < volume->sequence_count && status == SB_OK; i++) {
            if (candidate_oids && !sb_is_bit_set(candidate_oids, volume->first_oid + i)) continue;
            if (!sb_volume_is_selected(volume, i)) continue;
            status = sb_header_parse(sb_entry_get_stored_header(volume, i), &deflines, err);
            for (uint32_t k = 0; k < deflines.count && status == SB_OK; k++) {
                deflines.data[k].ordinal = volume->first_oid + i;
                record_matches(list, &deflines.data[k], (sb_entry_match){0, volume_index, i, k},
                               &scratch);
            }
        }
        sb_volume_release_pages(volume);
    }
    qsort(SB_RESERVE(list->matches, 1), list->matches.count, sizeof *list->matches.data,
          compare_matches);
    return status;
}

size_t sb_entry_list_find_first_match(const sb_entry_list *list, size_t key) {
    size_t low = 0;
    for (size_t high = list->matches.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (list->matches.data[middle].key < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void sb_entry_list_release(sb_entry_list *list) {
    for (size_t i = 0; i < list->requests.count; i++) {
        free(list->requests.data[i].id);
        free((char *)list->requests.data[i].range.mask_algorithm);
    }
    free(list->requests.data);
    free(list->matches.data);
    free(list->warnings.data);
    sb_key_set_release(&list->keys);
}
