/* Fuzzes the option parser with one argument per input line. An accepted command line must be
 * usable: a search's options are described, and blastdbcmd prints an entry with its -outfmt and
 * -range. */
#include "engine/cli/entry_list.h"
#include "engine/cli/options.h"
#include "engine/db/volume_builder.h"
#include "tests/fuzz/fuzz.h"

static void print_sample_entry(sb_entry_format *format, sb_entry_range range, sb_buffer *out) {
    static const uint8_t bases[] = {1, 2, 4, 8, 15, 1, 1, 2, 4};
    sb_buffer header = {};
    sb_header_encode_verbatim(&header, "gi|1|ref|NM_000001.2| one\1s2 two", SB_IDS_NUCLEOTIDE, 0,
                              9606);
    sb_volume_builder builder;
    sb_volume_builder_init(&builder, false);
    sb_defline_list deflines = {};
    sb_error err;
    assert(sb_volume_builder_add_sequence(&builder, sb_bytes_from_buffer(&header),
                                          &(sb_sequence){.letters = bases, .length = sizeof bases},
                                          UINT32_MAX));
    assert(sb_header_parse(sb_bytes_from_buffer(&header), &deflines, &err) == SB_OK);
    sb_volume volume = sb_volume_builder_get_index(&builder).volume;
    sb_entry_print(format, &volume, 0, &deflines, range, out);
    sb_volume_builder_release(&builder);
    free(deflines.data);
    free(header.data);
}

static void exercise_blastdbcmd(const sb_blastdbcmd_options *options, sb_buffer *out) {
    sb_entry_range range = {.is_minus_strand = *options->strand == 'm'};
    if (options->range && !sb_entry_range_parse(sb_bytes_from_string(options->range), &range))
        return;
    sb_entry_format format;
    sb_error err;
    const sb_mask_catalog masks = {};
    if (sb_entry_format_init(&format, options, &err) == SB_OK &&
        sb_entry_format_set_masks(&format, &masks, &err) == SB_OK)
        print_sample_entry(&format, range, out);
    sb_entry_format_release(&format);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = sb_copy_string((const char *)data, size);
    SB_ARRAY(char *) arguments = {};
    for (char *rest = text; rest;) SB_PUSH(arguments, strsep(&rest, "\n"));
    sb_invocation invocation;
    sb_error err = {""};
    sb_status status = sb_options_parse((int)arguments.count, arguments.data, &invocation, &err);
    assert(status == SB_OK || (status == SB_EINPUT && *err.text));
    if (status == SB_OK && invocation.action == SB_ACTION_SEARCH) {
        assert(invocation.search.hits.max_target_seqs > 0 && invocation.search.scoring.evalue > 0);
        sb_options_describe(&invocation.search, &invocation.text);
    }
    if (status == SB_OK && invocation.action == SB_ACTION_BLASTDBCMD)
        exercise_blastdbcmd(&invocation.blastdbcmd, &invocation.text);
    sb_invocation_release(&invocation);
    free(arguments.data);
    free(text);
    return 0;
}
