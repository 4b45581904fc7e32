/* Splits a comma-separated option value into a list of strings. */
#pragma once

#include "engine/base/memory.h"

#include <string.h>

typedef SB_ARRAY(char *) sb_string_list;

/* Skips empty items. `text` may be nullptr. */
static inline sb_string_list sb_string_list_split(const char *text) {
    sb_string_list list = {};
    while (text && *text) {
        size_t length = strcspn(text, ",");
        if (length) SB_PUSH(list, sb_copy_string(text, length));
        text += length + (text[length] == ',');
    }
    return list;
}

/* A qsort comparator for an array of strings. */
static inline int sb_compare_strings(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static inline void sb_string_list_sort(sb_string_list *list) {
    if (list->count) qsort(list->data, list->count, sizeof *list->data, sb_compare_strings);
}

static inline void sb_string_list_release(sb_string_list *list) {
    for (size_t i = 0; i < list->count; i++) free(list->data[i]);
    free(list->data);
}
