/* The library's output format, and its conversion to messages. */
#pragma once

#include "engine/format/query_report.h"

/* Writes a scatterblast_alignment without pointers, followed by its strings, for each row of the
 * tabular report. */
extern const sb_formatter sb_alignment_record_formatter;

/* Sends `records` as SB_REPLY_ALIGNMENTS messages of bounded size. */
void sb_send_alignment_records(const sb_buffer *records);
