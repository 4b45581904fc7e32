/* Prints warnings and errors with the program's prefix. */
#pragma once

#include "engine/base/status.h"

#include <stdio.h>

/* Prints each of `lines` as a warning. `log` may be nullptr. */
void sb_print_warnings(FILE *log, const char *lines);

void sb_print_error(const sb_error *err); /* to standard error; async-signal-safe */
