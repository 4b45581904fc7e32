/* Fuzzes the FASTA, FASTQ and gzip reader, as protein and as nucleotide. Nucleotide sequences must
 * be unchanged by packing and unpacking. */
#include "engine/db/packed_dna.h"
#include "engine/seq/alphabet.h"
#include "engine/seq/reader.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/temporary_files.h"

constexpr int MAX_CHECKED_LENGTH = 1 << 16; /* a short gap line can expand to millions */

static void check_sequence(const sb_sequence *sequence, bool protein) {
    uint32_t length = SB_MIN(sequence->length, MAX_CHECKED_LENGTH);
    uint8_t *codes = SB_NEW(uint8_t, length);
    sb_buffer packed = {};
    if (!protein) {
        size_t size = sb_pack_bases(&packed, sequence->letters, length);
        sb_bytes ambiguity_runs = sb_bytes_from_buffer(&packed);
        const uint8_t *bases = sb_bytes_take_prefix(&ambiguity_runs, size).data;
        sb_unpack_bases(bases, ambiguity_runs, 0, length, codes);
    }
    for (uint32_t i = 0; i < length; i++) {
        int code = sequence->letters[i] & ~SB_LOWER_CASE;
        assert(code > 0 && (protein ? code < SB_RESIDUE_CODE_COUNT : code == codes[i]));
    }
    assert(!strpbrk(sequence->title, "\r\n"));
    free(packed.data);
    free(codes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *path = sb_test_write_file("input", data, size);
    for (int protein = 0; protein < 2; protein++) {
        sb_reader *reader = nullptr;
        sb_error err;
        if (sb_reader_open(path, protein, &reader, &err) != SB_OK) continue;
        for (const sb_sequence *sequence;
             sb_reader_read_record(reader, &sequence, &err) == SB_OK && sequence;)
            check_sequence(sequence, protein);
        sb_buffer warnings = {};
        sb_reader_append_query_warnings(reader, true, &warnings);
        free(warnings.data);
        sb_reader_close(reader);
    }
    return 0;
}
