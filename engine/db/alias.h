/* Parses alias files (.pal, .nal), which list other databases and may select a subset of their
 * sequences. */
#pragma once

#include "engine/base/bytes.h"

typedef enum {
    SB_ALIAS_DBLIST,
    SB_ALIAS_TITLE,
    /* Numeric values */
    SB_ALIAS_NSEQ,
    SB_ALIAS_LENGTH,
    SB_ALIAS_STATS_NSEQ,
    SB_ALIAS_STATS_TOTLEN,
    SB_ALIAS_OID_MASK_TYPE,
    /* Numeric values that select a subset */
    SB_ALIAS_FIRST_OID,
    SB_ALIAS_LAST_OID,
    SB_ALIAS_MEMB_BIT,
    /* Paths of files that select a subset */
    SB_ALIAS_OIDLIST,
    SB_ALIAS_GILIST,
    SB_ALIAS_SEQIDLIST,
    SB_ALIAS_TAXIDLIST,
    SB_ALIAS_KEY_COUNT
} sb_alias_key;

/* The values point into the parsed text. An absent key has an empty value with a null pointer. */
typedef struct {
    sb_bytes values[SB_ALIAS_KEY_COUNT];
} sb_alias;

/* Parses the untrusted `text`. `path` is used only in error messages. */
sb_status sb_alias_parse(sb_bytes text, const char *path, sb_alias *alias, sb_error *err);

uint64_t sb_alias_get_number(const sb_alias *alias, sb_alias_key key, uint64_t default_value);
bool sb_alias_has_any_key(const sb_alias *alias, sb_alias_key first_key); /* first_key or later */
