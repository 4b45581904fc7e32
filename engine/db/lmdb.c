/* Byte offsets in a file written by a 64-bit little-endian host. A page has a header and an array
 * of node offsets; a node has a header, a key and, in a leaf page, a value. */
#include "engine/db/lmdb.h"

#include <stdckdint.h>

constexpr int PAGE_FLAGS = 10;
constexpr int PAGE_OFFSETS_END = 12;
constexpr int PAGE_HEADER_SIZE = 16;
constexpr int NODE_HEADER_SIZE = 8;
constexpr int IS_BRANCH = 1;
constexpr int META_PAGE_SIZE = 40;
constexpr int META_MAIN_TABLE = 88;
constexpr int META_TRANSACTION = 144;
constexpr int TABLE_ROOT = 40;
constexpr int IS_TABLE = 2;
constexpr int MAX_STEPS = 64;

typedef struct {
    sb_lmdb_entry entry;
    uint64_t child_page; /* only in a branch page */
} lmdb_node;

static sb_cursor create_cursor(sb_bytes bytes, uint64_t offset) {
    sb_cursor cursor = {bytes, false};
    sb_cursor_read_bytes(&cursor, offset);
    return cursor;
}

static uint64_t read_integer(sb_bytes bytes, uint64_t offset, size_t width) {
    sb_cursor cursor = create_cursor(bytes, offset);
    return sb_cursor_read_uint_le(&cursor, width);
}

static size_t read_uint16(const uint8_t *bytes) { return bytes[0] | (size_t)bytes[1] << 8; }

/* `index` must be below read_page()'s node count. A key or value that exceeds the page is empty. */
static inline lmdb_node read_node(sb_bytes page, size_t index) {
    const size_t offset = read_uint16(page.data + PAGE_HEADER_SIZE + 2 * index);
    if (offset + NODE_HEADER_SIZE > page.size) return (lmdb_node){};
    const uint8_t *header = page.data + offset, *key = header + NODE_HEADER_SIZE;
    const size_t size = read_uint16(header) | read_uint16(header + 2) << 16,
                 flags = read_uint16(header + 4), key_size = read_uint16(header + 6),
                 available_size = page.size - offset - NODE_HEADER_SIZE;
    lmdb_node node = {.child_page = (uint64_t)flags << 32 | size};
    if (key_size > available_size) return node;
    node.entry.key = (sb_bytes){key, key_size};
    if ((!flags || flags == IS_TABLE) && size <= available_size - key_size)
        node.entry.value = (sb_bytes){key + key_size, size};
    return node;
}

static size_t find_lower_bound(sb_bytes page, size_t low, size_t high, sb_bytes key) {
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (sb_bytes_compare(read_node(page, middle).entry.key, key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Returns the node count of the page, which is 0 if the page is invalid. */
static size_t read_page(const sb_lmdb_table *table, uint64_t page_number, sb_bytes *page) {
    uint64_t page_offset;
    if (ckd_mul(&page_offset, page_number, table->page_size)) return 0;
    sb_cursor cursor = create_cursor(table->file, page_offset);
    *page = sb_cursor_read_bytes(&cursor, table->page_size);
    const size_t end = read_integer(*page, PAGE_OFFSETS_END, 2);
    return end > PAGE_HEADER_SIZE && end <= page->size ? (end - PAGE_HEADER_SIZE) / 2 : 0;
}

typedef struct {
    const sb_lmdb_table *table;
    sb_lmdb_visitor *visit;
    void *state;
    size_t unvisited_size; /* of the file; bounds the traversal of a corrupt, cyclic tree */
} tree_traversal;

static bool visit_subtree(tree_traversal *traversal, uint64_t page_number, int depth) {
    sb_bytes page;
    const size_t node_count = read_page(traversal->table, page_number, &page);
    if (!node_count || depth == MAX_STEPS || page.size > traversal->unvisited_size) return false;
    traversal->unvisited_size -= page.size;
    const bool is_branch = read_integer(page, PAGE_FLAGS, 2) & IS_BRANCH;
    for (size_t i = 0; i < node_count; i++) {
        const lmdb_node node = read_node(page, i);
        if (!is_branch)
            traversal->visit(traversal->state, node.entry);
        else if (!visit_subtree(traversal, node.child_page, depth + 1))
            return false;
    }
    return true;
}

bool sb_lmdb_visit_entries(const sb_lmdb_table *table, sb_lmdb_visitor *visit, void *state) {
    return visit_subtree(&(tree_traversal){table, visit, state, table->file.size}, table->root, 0);
}

bool sb_lmdb_seek_key(const sb_lmdb_table *table, sb_bytes key, sb_lmdb_entry *entry) {
    uint64_t page_number = table->root, next_page = 0; /* nearest subtree to the right */
    for (int step = 0; step < MAX_STEPS && page_number; step++) {
        sb_bytes page;
        const size_t node_count = read_page(table, page_number, &page);
        if (!node_count) return false;
        /* The first node of a branch page has no key. */
        bool is_branch = read_integer(page, PAGE_FLAGS, 2) & IS_BRANCH;
        size_t index = find_lower_bound(page, is_branch, node_count, key);
        if (is_branch) {
            page_number = read_node(page, index - 1).child_page;
            if (index < node_count) next_page = read_node(page, index).child_page;
        } else if (index < node_count) {
            *entry = read_node(page, index).entry;
            return true;
        } else {
            page_number = next_page;
            next_page = 0;
        }
    }
    return false;
}

bool sb_lmdb_has_magic_number(sb_bytes file) {
    return read_integer(file, PAGE_HEADER_SIZE, 4) == 0xBEEFC0DE;
}

bool sb_lmdb_open_table(sb_bytes file, const char *name, sb_lmdb_table *table) {
    *table = (sb_lmdb_table){file, read_integer(file, META_PAGE_SIZE, 4), 0};
    /* Pages 0 and 1 are meta pages that are written alternately; use the later transaction. */
    sb_bytes meta = create_cursor(file, table->page_size).remaining;
    if (read_integer(meta, META_TRANSACTION, 8) < read_integer(file, META_TRANSACTION, 8))
        meta = file;
    table->root = read_integer(meta, META_MAIN_TABLE + TABLE_ROOT, 8);
    sb_lmdb_entry entry;
    if (!sb_lmdb_seek_key(table, sb_bytes_from_string(name), &entry) ||
        !sb_bytes_equal_string(entry.key, name))
        return false;
    table->root = read_integer(entry.value, TABLE_ROOT, 8);
    return true;
}
