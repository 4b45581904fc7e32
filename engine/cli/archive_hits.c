#include "engine/cli/archive_hits.h"

#include "engine/align/sequence_pair.h"
#include "engine/cli/entry_list.h"
#include "engine/format/query_report.h"

#include <inttypes.h>

static sb_seqid decode_id(const sb_key_set *ids, size_t index) {
    sb_bytes encoded = sb_key_set_get_key(ids, index);
    sb_seqid id = {};
    sb_seqid_decode(&encoded, &id);
    return id;
}

/* The result has no volume if `oid` is out of range. */
static sb_subject_ref find_by_oid(const sb_fragment *volumes, int64_t oid) {
    for (const sb_volume *volume = volumes->data; volume < volumes->data + volumes->count; volume++)
        if (oid >= volume->first_oid && oid - volume->first_oid < volume->sequence_count)
            return (sb_subject_ref){volume, (uint32_t)(oid - volume->first_oid)};
    return (sb_subject_ref){};
}

/* Sets found[i] to the sequence of `volumes` with the BER-encoded id i of `ids`, if there is one.
 */
static sb_status find_by_ids(const sb_database *database, const sb_fragment *volumes,
                             const sb_key_set *ids, sb_subject_ref *found, sb_error *err) {
    const size_t id_count = ids->end_offsets.count;
    SB_AUTO_FREE size_t *keys = SB_NEW(size_t, id_count);
    SB_AUTO_FREE sb_buffer key_lines = {};
    sb_entry_list list = {};
    for (size_t i = 0; i < id_count; i++) {
        const sb_seqid id = decode_id(ids, i);
        keys[i] = SB_NO_KEY;
        if (id.kind == SB_SEQID_GENERAL && sb_bytes_equal_string(id.name, "BL_ORD_ID")) {
            found[i] = find_by_oid(volumes, id.number);
            continue;
        }
        key_lines.count = 0;
        sb_put_seqid_keys(&key_lines, &id);
        sb_bytes lines = sb_bytes_from_buffer(&key_lines);
        keys[i] = sb_key_set_add(&list.keys, sb_bytes_split(&lines, '\n'));
    }
    sb_status status = list.keys.end_offsets.count
                           ? sb_entry_list_find_matches(&list, database, volumes, err)
                           : SB_OK;
    for (size_t i = 0; i < id_count; i++) {
        const size_t index = sb_entry_list_find_first_match(&list, keys[i]);
        if (index == list.matches.count || list.matches.data[index].key != keys[i]) continue;
        const sb_entry_match *match = &list.matches.data[index];
        found[i] = (sb_subject_ref){&volumes->data[match->volume_index], match->sequence_index};
    }
    sb_entry_list_release(&list);
    return status;
}

static void load_query(sb_subject_ref source, sb_archive_sequence *query) {
    const uint32_t length = sb_volume_get_sequence_length(source.volume, source.index);
    uint8_t *letters = sb_buffer_extend(&query->letters, length);
    const uint8_t *stored = sb_volume_get_sequence_data(source.volume, source.index);
    for (uint32_t i = 0; source.volume->protein && i < length; i++)
        letters[i] = stored[i] && stored[i] < SB_RESIDUE_CODE_COUNT ? stored[i] : SB_RESIDUE_X;
    if (!source.volume->protein)
        sb_volume_unpack_bases(source.volume, source.index, 0, length, letters);
    const sb_bytes title =
        sb_get_first_defline(sb_volume_get_sequence_header(source.volume, source.index)).title;
    sb_put_bytes(&query->title, title.data, title.size);
}

sb_status sb_archive_load_queries(sb_archive *archive, const char *file_name,
                                  const sb_database *database, sb_error *err) {
    sb_archive_sequences *queries = &archive->queries;
    SB_AUTO_FREE sb_fragment volumes = {};
    SB_AUTO_FREE sb_subject_ref *sources = SB_NEW(sb_subject_ref, queries->indexes.count);
    SB_TRY(sb_database_get_fragment(database, 0, 1, 1, &volumes, err));
    SB_TRY(find_by_ids(database, &volumes, &queries->ids, sources, err));
    for (size_t i = 0; i < queries->indexes.count; i++) {
        if (sources[i].volume &&
            sources[i].volume->protein == sb_archive_is_protein(archive, false) &&
            queries->indexes.data[i] != UINT32_MAX) {
            load_query(sources[i], &queries->list.data[queries->indexes.data[i]]);
            continue;
        }
        SB_AUTO_FREE sb_buffer name = {};
        const sb_seqid id = decode_id(&queries->ids, i);
        sb_seqid_put_fasta(&name, &id);
        return sb_fail(err, SB_EINPUT,
                       "%s: the query %s is stored without its letters, and is repeated or not in "
                       "the database",
                       file_name, sb_buffer_get_string(&name));
    }
    return SB_OK;
}

static sb_status check_subjects_found(const sb_archive_hits *hits, sb_error *err) {
    const sb_archive *archive = hits->archive;
    for (size_t i = 0; i < archive->subject_ids.end_offsets.count; i++) {
        if (hits->subjects[i].volume) continue;
        SB_AUTO_FREE sb_buffer name = {};
        const sb_seqid id = decode_id(&archive->subject_ids, i);
        sb_seqid_put_fasta(&name, &id);
        if (!archive->database.count)
            return sb_fail(err, SB_EINPUT, "%s: %s does not identify one subject of the archive",
                           hits->file_name, sb_buffer_get_string(&name));
        return sb_fail(err, SB_EDATABASE, "%s: the subject %s is not in the database %s",
                       hits->file_name, sb_buffer_get_string(&name),
                       hits->setup->options->database.db);
    }
    return SB_OK;
}

sb_status sb_archive_hits_find_subjects(sb_archive_hits *hits, const sb_database *database,
                                        sb_error *err) {
    const sb_archive *archive = hits->archive;
    const size_t subject_count = archive->subject_ids.end_offsets.count;
    SB_TRY(sb_database_get_fragment(database, 0, 1, 1, &hits->volumes, err));
    hits->reader.is_untranslated = sb_is_nucleotide_search(&hits->setup->parameters.model);
    hits->subjects = SB_NEW(sb_subject_ref, subject_count);
    if (archive->database.count)
        SB_TRY(find_by_ids(database, &hits->volumes, &archive->subject_ids, hits->subjects, err));
    for (size_t i = 0; !archive->database.count && i < subject_count; i++)
        hits->subjects[i] = find_by_oid(
            &hits->volumes, sb_archive_find_sequence(&archive->subjects,
                                                     sb_key_set_get_key(&archive->subject_ids, i)));
    return check_subjects_found(hits, err);
}

void sb_archive_hits_release(sb_archive_hits *hits) {
    free(hits->volumes.data);
    free(hits->subjects);
    sb_subject_release(&hits->reader);
}

/* Converts `interval` to residues of a frame of the range of `length` letters at offset `start`.
 * Returns false if it is not within that range. */
static bool convert_to_frame(sb_archive_interval interval, sb_sequence_type type, int64_t start,
                             int64_t length, int *frame, sb_range32 *residues) {
    if (interval.start < start || interval.end > start + length) return false;
    const int64_t offset =
        interval.is_minus ? start + length - interval.end : interval.start - start;
    const int width = type == SB_SEQUENCE_TRANSLATED ? 3 : 1;
    *frame =
        type == SB_SEQUENCE_PROTEIN ? 0 : (int)(offset % width + 1) * (interval.is_minus ? -1 : 1);
    *residues = (sb_range32){(int32_t)(offset / width),
                             (int32_t)((offset + interval.end - interval.start) / width)};
    return true;
}

static bool convert_hsp(const sb_search_options *options, const sb_sequence_pair *pair,
                        const sb_archive_hsp *stored, sb_hsp *hsp) {
    const sb_program *program = options->scoring.program;
    const sb_query *query = pair->query;
    int query_frame, subject_frame;
    sb_range32 query_range, subject_range;
    if ((stored->subject.is_minus && program->subject != SB_SEQUENCE_TRANSLATED) ||
        !convert_to_frame(stored->query, program->query, options->input.query_loc.start,
                          query->sequence.length, &query_frame, &query_range) ||
        !convert_to_frame(stored->subject, program->subject, 0, pair->subject_length,
                          &subject_frame, &subject_range))
        return false;
    *hsp = (sb_hsp){.score = stored->hsp.score,
                    .query_start = query_range.start,
                    .query_end = query_range.end,
                    .subject_start = subject_range.start,
                    .subject_end = subject_range.end,
                    .script_offset = stored->hsp.script_offset,
                    .method = stored->hsp.method,
                    .subject_frame = (int8_t)subject_frame,
                    .linked_count = stored->hsp.linked_count};
    while (hsp->context < query->context_count &&
           query->contexts[hsp->context].frame != query_frame)
        hsp->context++;
    return hsp->context < query->context_count;
}

static sb_status build_hit(sb_archive_hits *hits, const sb_query *query,
                           const sb_archive_hsp *stored, size_t hsp_count, sb_buffer *records,
                           sb_error *err) {
    const sb_subject_ref subject = hits->subjects[stored->subject_id_index];
    const sb_sequence_pair pair = sb_make_sequence_pair(query, subject.volume, subject.index);
    SB_AUTO_FREE sb_hsps hsps = {};
    for (size_t i = 0; i < hsp_count; i++) {
        sb_hsp hsp;
        if (!convert_hsp(hits->setup->options, &pair, &stored[i], &hsp))
            return sb_fail(
                err, SB_EINPUT,
                "%s:%" PRIu64
                ": the alignment does not fit its sequences; the database may have changed",
                hits->file_name, stored[i].line_number);
        hsp.evalue =
            (double)i + 1; /* the record is sorted by E-value, and must keep the archive's order */
        SB_PUSH(hsps, hsp);
    }
    const size_t offset = records->count;
    sb_sequence_pair_write_hit(&pair, &hits->setup->parameters, &hits->reader, &hsps,
                               &hits->archive->edit_scripts, records);
    sb_hit *hit = (sb_hit *)(records->data + offset);
    for (size_t i = 0; i < hsp_count; i++) {
        hit->alignments[i].hsp.evalue = stored[i].hsp.evalue;
        hit->alignments[i].hsp.bit_score = stored[i].hsp.bit_score;
    }
    return SB_OK;
}

sb_status sb_archive_hits_build(sb_archive_hits *hits, const sb_query *query, uint32_t query_index,
                                sb_buffer *records, sb_error *err) {
    const sb_archive_hsp *hsps = hits->archive->hsps.data;
    const size_t hsp_count = hits->archive->hsps.count;
    size_t end = hits->next_hsp_index;
    for (size_t first = end; first < hsp_count && hsps[first].query_index == query_index;
         first = end) {
        while (end < hsp_count && hsps[end].query_index == query_index &&
               hsps[end].subject_id_index == hsps[first].subject_id_index)
            end++;
        SB_TRY(build_hit(hits, query, &hsps[first], end - first, records, err));
    }
    hits->next_hsp_index = end;
    if (end < hsp_count && hsps[end].query_index < query_index)
        return sb_fail(err, SB_EINPUT,
                       "%s:%" PRIu64 ": the alignments are not in the order of their queries",
                       hits->file_name, hsps[end].line_number);
    return SB_OK;
}
