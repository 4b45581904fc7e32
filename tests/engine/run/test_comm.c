/* Tests the collectives, with one thread as each rank. */
#include "engine/hits/hit_key.h"
#include "engine/run/comm.h"
#include "tests/support/random.h"
#include "tests/support/suite.h"

#include <pthread.h>

constexpr int MAX_RANKS = 64;
constexpr int MAX_RECORDS = 20;
constexpr int MAX_LISTS = 70;

typedef struct {
    sb_transport transport; /* first, so that a pointer to it converts to one to the mock */
    sb_comm group;
    size_t list_count;
    SB_ARRAY(sb_message) arrivals;
    pthread_cond_t message_arrived;
    sb_buffer lists[MAX_LISTS], broadcast_bytes, gathered_bytes;
    sb_hit_key last_keys[MAX_LISTS];
} mock_rank;

static mock_rank ranks[MAX_RANKS];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void send_message(sb_transport *transport, int destination, sb_message_header header,
                         sb_buffer body) {
    pthread_mutex_lock(&lock);
    SB_PUSH(ranks[destination].arrivals, (sb_message){header, body, transport->rank});
    pthread_cond_signal(&ranks[destination].message_arrived);
    pthread_mutex_unlock(&lock);
}

static bool poll_arrivals(sb_transport *transport, [[maybe_unused]] double timeout) {
    mock_rank *mock = (mock_rank *)transport;
    pthread_mutex_lock(&lock);
    while (!mock->arrivals.count) pthread_cond_wait(&mock->message_arrived, &lock);
    for (size_t i = 0; i < mock->arrivals.count; i++)
        SB_PUSH(transport->inbox, mock->arrivals.data[i]);
    mock->arrivals.count = 0;
    pthread_mutex_unlock(&lock);
    return true;
}

static void release_transport(mock_rank *mock) {
    ck_assert_uint_eq(mock->arrivals.count + mock->transport.inbox.count, 0);
    free(mock->arrivals.data);
    sb_transport_release(&mock->transport);
}

static size_t get_hit_key_size(const void *record) {
    (void)record;
    return sizeof(sb_hit_key);
}

static void *run_collectives(void *state) {
    mock_rank *mock = state;
    sb_comm_broadcast(&mock->group, &mock->broadcast_bytes);
    sb_comm_merge_lists(&mock->group, mock->lists, mock->list_count,
                        (sb_merge_rule){get_hit_key_size, MAX_RECORDS}, 1);
    for (size_t i = 0; i < mock->list_count; i++)
        if (mock->lists[i].count)
            mock->last_keys[i] = ((sb_hit_key *)(mock->lists[i].data + mock->lists[i].count))[-1];
    sb_comm_allgather_items(&mock->group, mock->last_keys, mock->list_count, sizeof(sb_hit_key));
    return nullptr;
}

/* Rank r contributes r % 3 bytes of value r. */
static void *run_allgatherv(void *state) {
    mock_rank *mock = state;
    for (int i = 0; i < mock->group.rank % 3; i++)
        sb_put_char(&mock->gathered_bytes, (char)mock->group.rank);
    sb_comm_allgatherv(&mock->group, &mock->gathered_bytes);
    return nullptr;
}

static mock_rank create_mock_rank(int rank, int group_size, size_t list_count) {
    static const sb_transport_operations operations = {.send = send_message, .poll = poll_arrivals};
    return (mock_rank){.transport = {&operations, rank, .size = group_size},
                       .group = {&ranks[rank].transport, rank, .size = group_size},
                       .list_count = list_count,
                       .message_arrived = PTHREAD_COND_INITIALIZER};
}

static void run_ranks(int group_size, void *(*thread_main)(void *)) {
    pthread_t threads[MAX_RANKS];
    for (int rank = 0; rank < group_size; rank++)
        pthread_create(&threads[rank], nullptr, thread_main, &ranks[rank]);
    for (int rank = 0; rank < group_size; rank++) pthread_join(threads[rank], nullptr);
}

static void sort_and_truncate(sb_buffer *list) {
    if (list->count)
        qsort(list->data, list->count / sizeof(sb_hit_key), sizeof(sb_hit_key),
              sb_compare_hit_keys);
    list->count = SB_MIN(list->count, MAX_RECORDS * sizeof(sb_hit_key));
}

/* Runs the collectives on random lists of at least `min_records` records, and fills `expected` with
 * the merged lists. */
static void run_group(int group_size, size_t list_count, uint32_t min_records,
                      sb_buffer *expected) {
    sb_random random = {(uint64_t)group_size * 100 + list_count};
    uint32_t oid = 0;
    for (int rank = 0; rank < group_size; rank++) {
        ranks[rank] = create_mock_rank(rank, group_size, list_count);
        for (size_t i = 0; i < list_count; i++) {
            for (uint32_t records_left =
                     min_records + sb_random_draw_below(&random, 1 + (uint32_t)i % 9);
                 records_left; records_left--) {
                sb_hit_key key = {sb_random_draw_below(&random, 30), 50, oid++};
                sb_put_bytes(&ranks[rank].lists[i], &key, sizeof key);
                sb_put_bytes(&expected[i], &key, sizeof key);
            }
            sort_and_truncate(&ranks[rank].lists[i]);
        }
    }
    for (size_t i = 0; i < list_count; i++) sort_and_truncate(&expected[i]);
    sb_put_text(&ranks[0].broadcast_bytes, "batch");
    run_ranks(group_size, run_collectives);
}

static void check_rank(mock_rank *mock, const sb_buffer *expected) {
    ck_assert_str_eq(sb_buffer_get_string(&mock->broadcast_bytes), "batch");
    size_t first = sb_comm_get_first_item(&mock->group, mock->group.rank, mock->list_count);
    size_t end = sb_comm_get_first_item(&mock->group, mock->group.rank + 1, mock->list_count);
    for (size_t i = 0; i < mock->list_count; i++) {
        size_t expected_size = expected[i].count;
        ck_assert_uint_eq(mock->lists[i].count, first <= i && i < end ? expected_size : 0);
        if (mock->lists[i].count)
            ck_assert_mem_eq(mock->lists[i].data, expected[i].data, expected_size);
        if (expected_size)
            ck_assert_mem_eq(&mock->last_keys[i],
                             expected[i].data + expected_size - sizeof(sb_hit_key),
                             sizeof(sb_hit_key));
    }
}

static void free_buffers(int group_size, sb_buffer *expected) {
    for (size_t i = 0; i < MAX_LISTS; i++) free(expected[i].data);
    for (int rank = 0; rank < group_size; rank++) {
        for (size_t i = 0; i < MAX_LISTS; i++) free(ranks[rank].lists[i].data);
        release_transport(&ranks[rank]);
        free(ranks[rank].broadcast_bytes.data);
    }
}

START_TEST(test_owners_receive_merged_truncated_lists) {
    const size_t counts[] = {1, 2, 5, MAX_LISTS};
    for (size_t i = 0; i < countof(counts); i++) {
        sb_buffer expected[MAX_LISTS] = {};
        run_group(_i, counts[i], counts[i] == 1, expected);
        for (int rank = 0; rank < _i; rank++) check_rank(&ranks[rank], expected);
        free_buffers(_i, expected);
    }
}
END_TEST

START_TEST(test_merge_traffic_is_logarithmic_in_group_size) {
    sb_buffer expected[MAX_LISTS] = {};
    run_group(MAX_RANKS, 1, MAX_RECORDS, expected);
    const size_t step_count = 6, list_bytes = (MAX_RECORDS + 2) * sizeof(sb_hit_key);
    for (int rank = 0; rank < MAX_RANKS; rank++) {
        check_rank(&ranks[rank], expected);
        ck_assert_uint_le(ranks[rank].transport.collective_bytes_received, step_count * list_bytes);
    }
    free_buffers(MAX_RANKS, expected);
}
END_TEST

START_TEST(test_allgatherv_concatenates_in_rank_order) {
    sb_buffer expected = {};
    for (int rank = 0; rank < _i; rank++) {
        ranks[rank] = create_mock_rank(rank, _i, 0);
        for (int i = 0; i < rank % 3; i++) sb_put_char(&expected, (char)rank);
    }
    run_ranks(_i, run_allgatherv);
    for (int rank = 0; rank < _i; rank++) {
        ck_assert_str_eq(sb_buffer_get_string(&ranks[rank].gathered_bytes),
                         sb_buffer_get_string(&expected));
        free(ranks[rank].gathered_bytes.data);
        release_transport(&ranks[rank]);
    }
    free(expected.data);
}
END_TEST

/* Splits the ranks by rank % 3, without color 2. Every rank from 3 on then fails. */
static void *reduce_status_by_color(void *state) {
    mock_rank *mock = state;
    const int rank = mock->group.rank;
    sb_comm part = sb_comm_split(&mock->group, rank % 3 == 2 ? -1 : rank % 3);
    sb_error err = {"none"};
    sb_status status = SB_OK;
    if (part.size)
        status = sb_comm_reduce_status(
            &part, rank < 3 ? SB_OK : sb_fail(&err, SB_ESTOPPED, "rank %d", rank), &err);
    sb_put_format(&mock->gathered_bytes, "%d/%d %d %s", part.rank, part.size, status, err.text);
    sb_comm_release(&part);
    return nullptr;
}

START_TEST(test_split_ranks_receive_their_lowest_failure) {
    static const char *const expected[] = {"0/3 75 rank 3", "0/2 75 rank 4", "-1/0 0 none",
                                           "1/3 75 rank 3", "1/2 75 rank 4", "-1/0 0 none",
                                           "2/3 75 rank 3"};
    const int rank_count = countof(expected);
    for (int rank = 0; rank < rank_count; rank++)
        ranks[rank] = create_mock_rank(rank, rank_count, 0);
    run_ranks(rank_count, reduce_status_by_color);
    for (int rank = 0; rank < rank_count; rank++) {
        ck_assert_str_eq(sb_buffer_get_string(&ranks[rank].gathered_bytes), expected[rank]);
        free(ranks[rank].gathered_bytes.data);
        release_transport(&ranks[rank]);
    }
}
END_TEST

void sb_add_tests(TCase *tests) {
    tcase_add_test(tests, test_split_ranks_receive_their_lowest_failure);
    tcase_add_loop_test(tests, test_allgatherv_concatenates_in_rank_order, 1, 14);
    tcase_add_loop_test(tests, test_owners_receive_merged_truncated_lists, 1, 14);
    tcase_add_test(tests, test_merge_traffic_is_logarithmic_in_group_size);
}
