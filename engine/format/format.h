/* Parses the argument of -outfmt. */
#pragma once

#include "engine/format/columns.h"

/* Returns SB_EINPUT if `text` is malformed or names a format that `program` does not support. */
sb_status sb_format_parse(const char *text, const sb_program *program, sb_format *format,
                          sb_error *err);

bool sb_format_is_tabular(const sb_format *format);
bool sb_format_has_column(const sb_format *format, sb_column_kind kind);
bool sb_format_needs_subject_letters(const sb_format *format);

const sb_formatter *sb_get_formatter(sb_format_kind kind); /* nullptr if `kind` is unsupported */
