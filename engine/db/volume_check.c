#include "engine/db/volume_check.h"

#include "engine/db/id_index.h"
#include "engine/db/packed_dna.h"
#include "engine/db/taxon_index.h"

sb_status sb_volume_checker_check_tables(const sb_volume_checker *checker, sb_error *err) {
    const sb_volume *volume = &checker->volume->index.volume;
    SB_TRY(sb_volume_validate(volume, 0, volume->sequence_count, checker->volume->name, err));
    if (checker->checks_indexes && volume->sequence_count &&
        sb_taxon_index_is_corrupt(checker->volume_set, checker->volume))
        return sb_fail(err, SB_EDATABASE, "a file of the taxon index is missing or corrupt");
    return SB_OK;
}

static sb_status check_letters(const sb_volume_index *volume_index, uint32_t index, sb_error *err) {
    const sb_volume *volume = &volume_index->volume;
    const uint32_t length = sb_volume_get_sequence_length(volume, index);
    if (!length || length > volume_index->max_length)
        return sb_fail(err, SB_EDATABASE, "the length %u is not from 1 to the volume's maximum, %u",
                       length, volume_index->max_length);
    if (!volume->protein) {
        const uint32_t start = sb_volume_get_sequence_offset(volume, index) + length / 4 + 1;
        const sb_bytes runs = {volume->sequences + start,
                               sb_volume_get_sequence_offset(volume, index + 1) - start};
        if (sb_are_ambiguity_runs_valid(runs, length)) return SB_OK;
        return sb_fail(err, SB_EDATABASE, "the ambiguity table is corrupt");
    }
    const uint8_t *residues = sb_volume_get_sequence_data(volume, index);
    uint8_t max_code = 0;
#pragma omp simd reduction(max : max_code)
    for (uint32_t i = 0; i < length; i++)
        max_code = residues[i] > max_code ? residues[i] : max_code;
    if (max_code < SB_RESIDUE_CODE_COUNT && !residues[length]) return SB_OK;
    return sb_fail(err, SB_EDATABASE, "the sequence has an invalid residue code or no terminator");
}

static sb_status check_id(sb_volume_checker *checker, const sb_seqid *id, uint32_t index,
                          sb_error *err) {
    if (!checker->id_index.data) {
        SB_AUTO_FREE char *path = sb_id_index_build_path(checker->volume);
        SB_TRY(sb_file_set_map_file(&checker->files, path, &checker->id_index, err));
    }
    if (sb_id_index_has_entry(checker->volume_set, checker->volume, checker->id_index, id, index,
                              &checker->scratch))
        return SB_OK;
    checker->scratch.count = 0;
    sb_seqid_put_fasta(&checker->scratch, id);
    return sb_fail(err, SB_EDATABASE, "the id index does not map %s to this sequence",
                   sb_buffer_get_string(&checker->scratch));
}

sb_status sb_volume_checker_check_sequence(sb_volume_checker *checker, uint32_t index,
                                           sb_error *err) {
    sb_volume volume = checker->volume->index.volume;
    volume.filtered_count = 0; /* check the stored header */
    SB_TRY(sb_volume_validate(&volume, index, index + 1, checker->volume->name, err));
    SB_TRY(check_letters(&checker->volume->index, index, err));
    SB_TRY(sb_header_parse(sb_volume_get_sequence_header(&volume, index), &checker->deflines, err));
    for (size_t i = 0; i < checker->deflines.count; i++) {
        const sb_defline *defline = &checker->deflines.data[i];
        if (checker->requires_taxids && !defline->taxid && !defline->leaf_taxids.size)
            return sb_fail(err, SB_EDATABASE, "the sequence has no taxid");
        sb_seqid id;
        for (sb_bytes ids = defline->ids;
             checker->checks_indexes && defline->parsed && sb_seqid_decode(&ids, &id);)
            if (sb_seqid_get_layout(id.kind) != SB_ID_LAYOUT_NUMBER)
                SB_TRY(check_id(checker, &id, index, err));
    }
    return SB_OK;
}

void sb_volume_checker_release(sb_volume_checker *checker) {
    sb_file_set_release(&checker->files);
    free(checker->deflines.data);
    free(checker->scratch.data);
}
