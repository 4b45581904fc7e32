#include "engine/db/alias.h"

static const char *const key_names[SB_ALIAS_KEY_COUNT] = {
    "DBLIST",    "TITLE",    "NSEQ",     "LENGTH",  "STATS_NSEQ", "STATS_TOTLEN", "OID_MASK_TYPE",
    "FIRST_OID", "LAST_OID", "MEMB_BIT", "OIDLIST", "GILIST",     "SEQIDLIST",    "TAXIDLIST"};

static sb_status parse_line(sb_bytes line, const char *path, size_t line_number, sb_alias *alias,
                            sb_error *err) {
    sb_bytes name = sb_bytes_take_token(&line), value = sb_bytes_trim(line);
    if (sb_bytes_equal_string(name, "TILIST"))
        return sb_fail(err, SB_EDATABASE, "%s:%zu: subsets by TILIST are not supported", path,
                       line_number);
    for (size_t key = 0; key < SB_ALIAS_KEY_COUNT; key++) {
        if (!sb_bytes_equal_string(name, key_names[key])) continue;
        if (key >= SB_ALIAS_NSEQ && key <= SB_ALIAS_MEMB_BIT && sb_bytes_parse_decimal(value) < 0)
            return sb_fail(err, SB_EDATABASE, "%s:%zu: %s requires a number", path, line_number,
                           key_names[key]);
        alias->values[key] = value;
    }
    return SB_OK;
}

sb_status sb_alias_parse(sb_bytes text, const char *path, sb_alias *alias, sb_error *err) {
    *alias = (sb_alias){};
    /* Skip a UTF-8 byte-order mark, which would make the first key unknown and silently ignored. */
    if (text.size >= 3 && !memcmp(text.data, "\xEF\xBB\xBF", 3)) sb_bytes_take_prefix(&text, 3);
    for (size_t line_number = 1; text.size;) {
        sb_bytes lines = sb_bytes_split(&text, '\n'); /* several, if they end in CR alone */
        do SB_TRY(parse_line(sb_bytes_split(&lines, '\r'), path, line_number++, alias, err));
        while (lines.size);
    }
    if (!alias->values[SB_ALIAS_DBLIST].size)
        return sb_fail(err, SB_EDATABASE, "the alias file %s has no DBLIST line", path);
    return SB_OK;
}

uint64_t sb_alias_get_number(const sb_alias *alias, sb_alias_key key, uint64_t default_value) {
    return alias->values[key].size ? (uint64_t)sb_bytes_parse_decimal(alias->values[key])
                                   : default_value;
}

bool sb_alias_has_any_key(const sb_alias *alias, sb_alias_key first_key) {
    for (size_t key = first_key; key < SB_ALIAS_KEY_COUNT; key++)
        if (alias->values[key].size) return true;
    return false;
}
