#include "engine/cli/entry_format.h"

#include "engine/cli/entry_masks.h"
#include "engine/cli/fasta_defline.h"
#include "engine/cli/percent_format.h"
#include "engine/seq/alphabet.h"
#include "engine/serial/ber.h"
#include "engine/serial/numbers.h"

#include <ctype.h>
#include <inttypes.h>
#include <zlib.h>

static const char taxon_specifiers[] = "SLBK"; /* in the order of sb_taxon_name */

sb_status sb_entry_format_init(sb_entry_format *format, const sb_blastdbcmd_options *options,
                               sb_error *err) {
    const char *outfmt = options->outfmt;
    *format = (sb_entry_format){.options = options};
    SB_TRY(sb_percent_format_validate("outfmt", outfmt, "fsagoitlhmeTXnPSLBKNC", err));
    format->is_fasta = sb_percent_format_uses_any(outfmt, "f");
    format->uses_deflines = sb_percent_format_uses_any(outfmt, "agiteTXnPSLBKNC");
    return sb_percent_format_uses_any(outfmt, "SLBKNC") ? sb_taxonomy_open(&format->taxonomy, err)
                                                        : SB_OK;
}

/* Returns the algorithm ID that follows %m. */
static sb_bytes get_mask_field_id(const char *specifier) {
    return (sb_bytes){(const uint8_t *)specifier + 1, strspn(specifier + 1, "0123456789")};
}

sb_status sb_entry_format_set_masks(sb_entry_format *format, const sb_mask_catalog *masks,
                                    sb_error *err) {
    format->masks = masks;
    const char *algorithm = format->options->mask_sequence_with;
    if (algorithm)
        SB_TRY(sb_entry_masks_check_algorithm(masks, sb_bytes_from_string(algorithm),
                                              "-mask_sequence_with", err));
    for (const char *cursor = format->options->outfmt; (cursor = strchr(cursor, '%')); cursor += 2)
        if (cursor[1] == 'm')
            SB_TRY(sb_entry_masks_check_algorithm(masks, get_mask_field_id(cursor + 1),
                                                  "-outfmt %m, as in %m11", err));
    return SB_OK;
}

void sb_entry_format_release(sb_entry_format *format) {
    sb_taxonomy_close(&format->taxonomy);
    free(format->sequence.data);
}

static void decode_residues(const uint8_t *codes, size_t count, char *letters) {
    for (size_t i = 0; i < count; i++) letters[i] = sb_decode_residue(codes[i]);
}

/* Converts `codes` to IUPAC letters in place, reverse-complemented if `is_minus_strand`. */
static void decode_bases(uint8_t *codes, size_t count, bool is_minus_strand) {
    static const char complements[] = "-TGKCYSBAWRDMHVN";
    const char *alphabet = is_minus_strand ? complements : SB_BASE_LETTERS;
    for (size_t i = 0; i < count; i++) codes[i] = (uint8_t)alphabet[codes[i]];
    for (size_t i = 0; is_minus_strand && i < count / 2; i++) {
        uint8_t letter = codes[i];
        codes[i] = codes[count - 1 - i];
        codes[count - 1 - i] = letter;
    }
}

static void put_sequence(sb_buffer *out, const sb_entry_format *format, const sb_volume *volume,
                         uint32_t index, sb_entry_range range) {
    uint32_t length =
        (range.end ? range.end : sb_volume_get_sequence_length(volume, index)) - range.start;
    void *letters = sb_buffer_extend(out, length);
    if (volume->protein) {
        decode_residues(sb_volume_get_sequence_data(volume, index) + range.start, length, letters);
    } else {
        sb_volume_unpack_bases(volume, index, range.start, length, letters);
        decode_bases(letters, length, range.is_minus_strand);
    }
    const char *algorithm =
        range.mask_algorithm ? range.mask_algorithm : format->options->mask_sequence_with;
    if (algorithm)
        sb_entry_masks_apply(
            sb_entry_masks_get(format->masks, sb_bytes_from_string(algorithm), volume, index),
            range.start, length, range.is_minus_strand, letters);
}

static void put_fasta(sb_buffer *out, const sb_blastdbcmd_options *options,
                      const sb_defline_list *deflines, sb_entry_range range, sb_bytes sequence) {
    sb_put_fasta_defline(out, options, deflines, range);
    while (sequence.size) {
        sb_bytes line =
            sb_bytes_take_prefix(&sequence, SB_MIN(sequence.size, (size_t)options->line_length));
        sb_put_char(out, '\n');
        sb_put_bytes(out, line.data, line.size);
    }
    sb_put_char(out, '\n');
}

typedef struct {
    const sb_entry_format *format;
    const sb_volume *volume;
    uint32_t index;
    sb_entry_range range;
    const sb_defline *defline;
} entry_view;

static void put_gi(sb_buffer *out, const sb_defline *defline) {
    int64_t gi = 0;
    sb_defline_get_best_id(defline, &gi);
    if (gi)
        sb_put_format(out, "%" PRId64, gi);
    else
        sb_put_text(out, "N/A");
}

void sb_put_taxon_name(sb_buffer *out, const sb_taxonomy *taxonomy, uint32_t taxid,
                       char specifier) {
    sb_taxon_name kind = (sb_taxon_name)(strchr(taxon_specifiers, specifier) - taxon_specifiers);
    sb_bytes name = sb_taxonomy_get_name(taxonomy, taxid, kind);
    sb_put_bytes(out, name.data, name.size);
    if (!name.size) sb_put_text(out, "N/A");
}

/* A defline without leaf taxids is its own leaf. */
static void put_leaf_taxa(sb_buffer *out, const entry_view *entry, char specifier) {
    sb_defline leaves = *entry->defline;
    if (leaves.leaf_taxids.size) leaves.taxid = 0;
    SB_AUTO_FREE sb_taxid_list taxids = {};
    sb_collect_taxids(&leaves, 1, &taxids);
    for (size_t i = 0; i < taxids.count; i++) {
        if (i) sb_put_char(out, ';');
        if (specifier == 'X')
            sb_put_integer(out, taxids.data[i]);
        else
            sb_put_taxon_name(out, &entry->format->taxonomy, taxids.data[i],
                              specifier == 'N' ? 'S' : 'L');
    }
}

static void put_stored_leaf_taxids(sb_buffer *out, sb_bytes leaf_taxids) {
    if (!leaf_taxids.size) sb_put_text(out, "N/A");
    for (int64_t taxid; sb_ber_read_integer(&leaf_taxids, &taxid);)
        sb_put_format(out, "%" PRId64 ";", taxid);
}

/* BLAST+'s hash is the CRC-32 of the whole sequence in upper case, without the final inversion. */
static void put_hash(sb_buffer *out, const entry_view *entry) {
    const size_t start = out->count;
    put_sequence(out, entry->format, entry->volume, entry->index, (sb_entry_range){});
    for (size_t i = start; i < out->count; i++) out->data[i] = (char)toupper(out->data[i]);
    const uint32_t hash = ~(uint32_t)crc32_z(0, (uint8_t *)out->data + start, out->count - start);
    out->count = start;
    sb_put_format(out, "0X%" PRIX32, hash);
}

static size_t put_field(sb_buffer *out, const void *record, const char *field) {
    const entry_view entry = *(const entry_view *)record;
    const sb_entry_format *format = entry.format;
    const sb_defline *defline = entry.defline;
    switch (*field) {
    case 'm':
        const sb_bytes id = get_mask_field_id(field);
        sb_entry_masks_put_ranges(out,
                                  sb_entry_masks_get(format->masks, id, entry.volume, entry.index));
        return id.size;
    case 's': put_sequence(out, format, entry.volume, entry.index, entry.range); break;
    case 'a':
        sb_put_text(out, defline->parsed ? "" : "BL_ORD_ID:");
        sb_put_id(out, defline, defline->parsed ? SB_ID_LABEL : SB_ID_STORED_ACC);
        break;
    case 'g': put_gi(out, defline); break;
    case 'o': sb_put_format(out, "%u", entry.volume->first_oid + entry.index); break;
    case 'i': sb_put_long_id(out, defline, false); break;
    case 't': sb_put_bytes(out, defline->title.data, defline->title.size); break;
    case 'l':
        sb_put_format(out, "%u", sb_volume_get_sequence_length(entry.volume, entry.index));
        break;
    case 'T': sb_put_format(out, "%u", defline->taxid); break;
    case 'h': put_hash(out, &entry); break;
    case 'e': sb_put_integer(out, sb_defline_sum_memberships(defline)); break;
    case 'P': sb_put_integer(out, sb_defline_get_ipg(defline)); break;
    case 'n': put_stored_leaf_taxids(out, defline->leaf_taxids); break;
    case 'X':
    case 'N':
    case 'C': put_leaf_taxa(out, &entry, *field); break;
    default: sb_put_taxon_name(out, &format->taxonomy, defline->taxid, *field);
    }
    return 0;
}

void sb_entry_print(sb_entry_format *format, const sb_volume *volume, uint32_t index,
                    const sb_defline_list *deflines, sb_entry_range range, sb_buffer *out) {
    /* As in BLAST+, a range that starts past the end selects the whole sequence. */
    range.end = SB_MIN(range.end, sb_volume_get_sequence_length(volume, index));
    if (range.start >= range.end) range.start = range.end = 0;
    range.is_minus_strand &= !volume->protein;
    if (format->is_fasta) {
        format->sequence.count = 0;
        put_sequence(&format->sequence, format, volume, index, range);
        put_fasta(out, format->options, deflines, range, sb_bytes_from_buffer(&format->sequence));
        return;
    }
    size_t line_count = format->uses_deflines ? deflines->count : 1;
    for (size_t i = 0; i < line_count; i++)
        sb_percent_format_put_line(out, format->options->outfmt, put_field,
                                   &(entry_view){format, volume, index, range, &deflines->data[i]});
}
