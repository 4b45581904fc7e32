#include "library/service/fetch.h"

#include "engine/cli/entry_list.h"
#include "engine/format/query_report.h"
#include "library/service/reply.h"

#include <inttypes.h>

static sb_status find_by_id(const sb_fragment_store *store, const char *id, sb_entry_match *match,
                            sb_error *err) {
    sb_entry_list list = {};
    sb_key_set_add_id(&list.keys, sb_bytes_from_string(id));
    sb_status status = sb_entry_list_find_matches(&list, store->database, &store->fragment, err);
    if (list.matches.count)
        *match = list.matches.data[0];
    else if (status == SB_OK)
        status = sb_fail(err, SB_EINPUT, "the database has no sequence with the id '%s'", id);
    sb_entry_list_release(&list);
    return status;
}

static sb_status find_by_oid(const sb_fragment *volumes, uint32_t oid, sb_entry_match *match,
                             sb_error *err) {
    for (uint32_t i = 0; i < volumes->count; i++) {
        const sb_volume *volume = &volumes->data[i];
        *match = (sb_entry_match){.volume_index = i, .sequence_index = oid - volume->first_oid};
        if (match->sequence_index < volume->sequence_count &&
            sb_volume_is_selected(volume, match->sequence_index))
            return SB_OK;
    }
    return sb_fail(err, SB_EINPUT, "the database has no sequence with the index %u", oid);
}

static sb_status convert_range(scatterblast_location location, const sb_volume *volume,
                               uint32_t length, sb_entry_range *range, sb_error *err) {
    *range = (sb_entry_range){};
    if (!location.start && !location.end) return SB_OK;
    const int64_t first = SB_MIN(location.start, location.end),
                  last = SB_MAX(location.start, location.end);
    const bool is_reversed = location.start > location.end;
    if (first < 1 || last > length || (is_reversed && volume->protein))
        return sb_fail(
            err, SB_EINPUT, "%" PRId64 "-%" PRId64 " is not a range of a sequence of %u %s",
            location.start, location.end, length, volume->protein ? "residues" : "bases");
    *range = (sb_entry_range){(uint32_t)first - 1, (uint32_t)last, .is_minus_strand = is_reversed};
    return SB_OK;
}

sb_status sb_fetch_sequence(const sb_fragment_store *store, scatterblast_location location,
                            sb_buffer *out, sb_error *err) {
    if (store->options->input.subject_loc.end)
        return sb_fail(err, SB_EINPUT, "a sequence cannot be fetched with -subject_loc");
    sb_entry_match match;
    SB_TRY(location.id ? find_by_id(store, location.id, &match, err)
                       : find_by_oid(&store->fragment, location.index, &match, err));
    const sb_volume *volume = &store->fragment.data[match.volume_index];
    const uint32_t index = match.sequence_index;
    sb_entry_range range;
    SB_TRY(
        convert_range(location, volume, sb_volume_get_sequence_length(volume, index), &range, err));
    SB_AUTO_FREE sb_defline_list deflines = {};
    SB_TRY(sb_header_parse(location.id ? sb_entry_get_stored_header(volume, index)
                                       : sb_volume_get_sequence_header(volume, index),
                           &deflines, err));
    sb_defline *defline = &deflines.data[match.defline_index];
    defline->ordinal = volume->first_oid + index;
    size_t start = out->count;
    sb_put_id(out, defline, SB_ID_ACCVER);
    sb_terminate_string(out, &start);
    sb_put_title(out, defline);
    sb_terminate_string(out, &start);

    const sb_blastdbcmd_options options = {.outfmt = "%s"};
    sb_entry_format format;
    sb_status status = sb_entry_format_init(&format, &options, err);
    if (status == SB_OK) {
        sb_entry_print(&format, volume, index, &deflines, range, out);
        out->data[out->count - 1] = '\0'; /* replaces the newline */
    }
    sb_entry_format_release(&format);
    return status == SB_OK ? sb_database_check_unchanged(store->database, err) : status;
}
