/* NCBI sequence ids (Seq-id) and their two encodings: ASN.1 BER (seqid_ber.c) and FASTA text
 * (seqid_text.c). */
#pragma once

#include "engine/base/bytes.h"
#include "engine/serial/asn_text.h"
#include "engine/serial/writer.h"

/* The values are the CHOICE indexes of the ASN.1 type Seq-id. */
typedef enum {
    SB_SEQID_LOCAL,
    SB_SEQID_BBS,
    SB_SEQID_BBM,
    SB_SEQID_GIM,
    SB_SEQID_GENBANK,
    SB_SEQID_EMBL,
    SB_SEQID_PIR,
    SB_SEQID_SWISSPROT,
    SB_SEQID_PATENT,
    SB_SEQID_REFSEQ,
    SB_SEQID_GENERAL,
    SB_SEQID_GI,
    SB_SEQID_DDBJ,
    SB_SEQID_PRF,
    SB_SEQID_PDB,
    SB_SEQID_TPG,
    SB_SEQID_TPE,
    SB_SEQID_TPD,
    SB_SEQID_GPIPE,
    SB_SEQID_ANNOTATION,
    SB_SEQID_KIND_COUNT
} sb_seqid_kind;

/* Points into the parsed input. The meaning of the fields depends on `kind`:
 *
 *   kind               accession      name       number
 *   local, general     string tag     database   numeric tag, if no string tag
 *   gi, bbs, bbm, gim                            the number
 *   patent             patent number  country    sequence number
 *   pdb                molecule       chain
 *   all others         accession      locus      version, or 0 */
typedef struct {
    sb_seqid_kind kind;
    sb_bytes accession, name;
    int64_t number;
    bool provisional; /* TrEMBL instead of Swiss-Prot, or a patent application */
    bool has_release; /* a Swiss-Prot id is written with its release even if it has no name */
} sb_seqid;

typedef enum {
    SB_ID_LAYOUT_LOCAL,
    SB_ID_LAYOUT_GENERAL,
    SB_ID_LAYOUT_NUMBER,
    SB_ID_LAYOUT_PATENT,
    SB_ID_LAYOUT_PDB,
    SB_ID_LAYOUT_ACCESSION
} sb_seqid_layout;

sb_seqid_layout sb_seqid_get_layout(sb_seqid_kind kind);

/* Consumes the next id of the untrusted BER `input`. Returns false if it is corrupt or missing. */
bool sb_seqid_decode(sb_bytes *input, sb_seqid *id);

/* The names of the alternatives of the ASN.1 type Seq-id. */
extern const char *const sb_seqid_choice_names[SB_SEQID_KIND_COUNT];

void sb_seqid_write(sb_writer *writer, const sb_seqid *id); /* as an element of a list */
void sb_seqid_encode(sb_buffer *out, const sb_seqid *id);   /* in BER */

/* Reads an id in ASN.1 text notation, and appends its BER to `encoded`. Skips an unknown
 * alternative. */
void sb_seqid_read(sb_asn_reader *reader, sb_buffer *encoded);

constexpr int SB_MAX_SEQIDS = 8;

/* Parses a token such as gi|123|ref|NP_000001.2|, NP_000001.2 or contig7 into `ids`. Returns the id
 * count, which is at least 1 because an unrecognized token is a local id. */
size_t sb_seqid_parse(sb_bytes token, bool protein, sb_seqid ids[SB_MAX_SEQIDS]);

void sb_seqid_put_fasta(sb_buffer *out, const sb_seqid *id); /* ref|NP_1.2| */
void sb_seqid_put_accession(sb_buffer *out, const sb_seqid *id, bool with_version); /* NP_1.2 */
void sb_seqid_put_tag(sb_buffer *out, const sb_seqid *id); /* local or general ids: 77 */
