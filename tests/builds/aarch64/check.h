/* The subset of the Check API that the kernel tests use. A test runs as soon as it is added. */
#pragma once

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct TCase TCase;
typedef struct {
    void (*run)(int);
} TTest;

#define START_TEST(name)                                                                           \
    static void name##_run(int);                                                                   \
    static const TTest *const name = &(const TTest){name##_run};                                   \
    static void name##_run([[maybe_unused]] int _i)
#define END_TEST
#define tcase_add_test(tests, test) ((void)(tests), (test)->run(0))
#define tcase_add_loop_test(tests, test, first, end)                                               \
    for (int i = (first); i < (end); i++) (void)(tests), (test)->run(i)

#define ck_abort_msg(...) (printf("%s:%d: ", __FILE__, __LINE__), printf(__VA_ARGS__), exit(1))
#define ck_assert_msg(condition, ...) ((condition) ? (void)0 : ck_abort_msg(__VA_ARGS__))
#define ck_assert(condition) ck_assert_msg(condition, "%s", #condition)
#define ck_assert_int_eq(a, b) ck_assert((long long)(a) == (long long)(b))
#define ck_assert_int_lt(a, b) ck_assert((long long)(a) < (long long)(b))
#define ck_assert_int_gt(a, b) ck_assert_int_lt(b, a)
#define ck_assert_uint_eq ck_assert_int_eq
#define ck_assert_uint_lt ck_assert_int_lt
#define ck_assert_uint_gt ck_assert_int_gt
#define ck_assert_uint_ge(a, b) ck_assert((long long)(a) >= (long long)(b))
#define ck_assert_mem_eq(a, b, size) ck_assert(!memcmp(a, b, size))
#define ck_assert_double_eq_tol(a, b, tolerance) ck_assert(fabs((a) - (b)) < (tolerance))
