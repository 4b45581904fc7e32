/* Fuzzes the header parser. The input is used as an ASN.1 header, and as a FASTA defline, whose
 * encoded header must always parse. */
#include "engine/db/id_keys.h"
#include "tests/fuzz/fuzz.h"

static bool exercise_header(sb_bytes header, bool rebuild) {
    sb_defline_list deflines = {};
    sb_buffer text = {}, rebuilt = {};
    sb_error err;
    bool is_valid = sb_header_parse(header, &deflines, &err) == SB_OK;
    for (size_t i = 0; is_valid && i < deflines.count; i++) {
        for (int id_format = SB_ID_SEQID; id_format <= SB_ID_STORED_ACC; id_format++)
            sb_put_id(&text, &deflines.data[i], (sb_id_format)id_format);
        sb_put_defline_keys(&text, &deflines.data[i]);
        sb_put_char(&text, sb_defline_is_member(&deflines.data[i], 33) ? 'y' : 'n');
        sb_taxid_iterator taxa = sb_defline_iterate_taxids(&deflines.data[i]);
        uint32_t taxid;
        assert(sb_taxid_iterator_next(&taxa, &taxid));
        while (sb_taxid_iterator_next(&taxa, &taxid)) sb_put_big_endian(&text, taxid);
    }
    if (is_valid && rebuild) {
        sb_header_rebuild(&rebuilt, &deflines);
        assert(exercise_header(sb_bytes_from_buffer(&rebuilt), false));
    }
    free(deflines.data);
    free(text.data);
    free(rebuilt.data);
    return is_valid;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    exercise_header((sb_bytes){data, size}, true);
    char *title = sb_bytes_copy_string((sb_bytes){data, size});
    for (int id_parsing = SB_IDS_UNPARSED; id_parsing <= SB_IDS_NUCLEOTIDE; id_parsing++) {
        sb_buffer header = {};
        sb_header_encode(&header, title, (sb_id_parsing)id_parsing, UINT32_MAX, 9606);
        assert(exercise_header(sb_bytes_from_buffer(&header), false));
        free(header.data);
    }
    free(title);
    return 0;
}
