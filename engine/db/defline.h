/* Parses and encodes sequence headers (ASN.1 Blast-def-line-set), and formats their ids for
 * reports. A header has several deflines if identical sequences were merged. */
#pragma once

#include "engine/base/buffer.h"
#include "engine/db/seqid.h"

/* Points into the bytes of the header. */
typedef struct {
    sb_bytes title;       /* arbitrary bytes, not NUL-terminated; includes the id unless `parsed` */
    sb_bytes ids;         /* BER-encoded; see sb_put_id */
    sb_bytes memberships; /* BER-encoded; see sb_defline_is_member */
    sb_bytes leaf_taxids; /* BER-encoded; see sb_defline_iterate_taxids */
    sb_bytes other_info;  /* BER-encoded; see sb_defline_get_ipg */
    uint32_t taxid;       /* 0 if absent */
    uint32_t ordinal;     /* unless `parsed`: index in the volume; set it to the OID for reports */
    bool parsed;          /* false if the only id is the ordinal, such as gnl|BL_ORD_ID|7 */
} sb_defline;

typedef SB_ARRAY(sb_defline) sb_defline_list;

/* Replaces the contents of `deflines` with the one or more deflines of the untrusted `header`,
 * reusing the list's capacity. Returns SB_EDATABASE if `header` is corrupt. */
sb_status sb_header_parse(sb_bytes header, sb_defline_list *deflines, sb_error *err);

/* Returns whether the defline has the 1-based membership `bit` (MEMB_BIT in alias files). */
bool sb_defline_is_member(const sb_defline *defline, uint64_t bit);

/* Iterates over a defline's taxids: the primary taxid, then the leaf taxids of a protein that
 * occurs in several species. Yields a single 0 if the defline has neither. */
typedef struct {
    uint32_t primary_taxid;
    bool is_primary_pending;
    sb_bytes leaf_taxids;
} sb_taxid_iterator;

sb_taxid_iterator sb_defline_iterate_taxids(const sb_defline *defline);
bool sb_taxid_iterator_next(sb_taxid_iterator *iterator, uint32_t *taxid); /* false at the end */

typedef SB_ARRAY(uint32_t) sb_taxid_list;

/* Replaces the contents of `taxids` with the distinct taxids of the deflines, in ascending order.
 */
void sb_collect_taxids(const sb_defline *deflines, size_t defline_count, sb_taxid_list *taxids);

int64_t sb_defline_sum_memberships(const sb_defline *defline);

/* Returns the number of the defline's identical protein group, or -1 if it has none. */
int64_t sb_defline_get_ipg(const sb_defline *defline);

/* Returns whether the defline has the accession of a predicted RefSeq record: XM_, XP_ or XR_. */
bool sb_defline_is_predicted(const sb_defline *defline);

/* Returns the id that reports show. Sets *gi to the defline's GI number, or to 0 if it has none. */
sb_seqid sb_defline_get_best_id(const sb_defline *defline, int64_t *gi);

/* Returns the one id by which ASN.1 files refer to the sequence: its GI if it has one, else the
 * best id. */
sb_seqid sb_defline_get_reference_id(const sb_defline *defline);

/* The examples are for gi|123|ref|NP_000001.2|, lcl|s1, and the unparsed defline "a b" with ordinal
 * 7. */
typedef enum {
    SB_ID_SEQID,     /* sseqid: gi|123|ref|NP_000001.2|, s1, a */
    SB_ID_ACC,       /* sacc: NP_000001, s1, a */
    SB_ID_ACCVER,    /* saccver: NP_000001.2, s1, a */
    SB_ID_LABEL,     /* -outfmt 0: NP_000001.2, s1, a */
    SB_ID_GI,        /* sgi: 123, 0, 0 */
    SB_ID_STORED,    /* XML's Hit_id: gi|123|ref|NP_000001.2|, s1, gnl|BL_ORD_ID|7 */
    SB_ID_STORED_ACC /* XML's Hit_accession: NP_000001, s1, 7 */
} sb_id_format;

/* Appends the defline's id to `out` in the given format, unescaped. Columns such as sallseqid call
 * this for each defline of a header. */
void sb_put_id(sb_buffer *out, const sb_defline *defline, sb_id_format format);

/* Whether ids are parsed, and for which molecule type, since accession formats depend on it. */
typedef enum { SB_IDS_UNPARSED, SB_IDS_PROTEIN, SB_IDS_NUCLEOTIDE } sb_id_parsing;

static inline sb_id_parsing sb_get_id_parsing(bool parse, bool protein) {
    return !parse ? SB_IDS_UNPARSED : protein ? SB_IDS_PROTEIN : SB_IDS_NUCLEOTIDE;
}

/* Appends the header that makeblastdb writes for a FASTA defline, preserving whitespace. Unless
 * `parsing` is SB_IDS_UNPARSED, Ctrl-A separates deflines and the first token of each is parsed as
 * NCBI ids; an unrecognized token becomes a local id. */
void sb_header_encode_verbatim(sb_buffer *header, const char *title, sb_id_parsing parsing,
                               uint32_t ordinal, uint32_t taxid);

/* Returns the part of a query's or -subject's defline that BLAST+ keeps: up to the first control
 * byte, without whitespace at the ends. If `parsed`, a tab after the id does not end it. */
sb_bytes sb_truncate_defline(const char *title, bool parsed);

/* Appends the header of a query or -subject sequence: one defline, truncated by
 * sb_truncate_defline. */
void sb_header_encode(sb_buffer *header, const char *title, sb_id_parsing parsing, uint32_t ordinal,
                      uint32_t taxid);

/* Appends a header that consists of `deflines`, which must not point into `header`. */
void sb_header_rebuild(sb_buffer *header, const sb_defline_list *deflines);

/* Consumes and returns the first token of *title, its id, skipping leading spaces and tabs. */
sb_bytes sb_take_id_token(sb_bytes *title);
