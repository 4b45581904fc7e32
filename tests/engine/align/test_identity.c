#include "engine/align/identity.h"
#include "tests/support/random.h"
#include "tests/support/suite.h"

#include <string.h>

constexpr int LENGTH = 200;

static bool is_nearly_identical_after_substitutions(int32_t substitution_count) {
    sb_random random = {7};
    uint8_t query[LENGTH], subject[LENGTH];
    sb_generate_protein(&random, query, LENGTH);
    memcpy(subject, query, LENGTH);
    for (int32_t i = 1; i <= substitution_count; i++) subject[18 * i] = 31;
    return sb_is_nearly_identical(query, LENGTH, subject, LENGTH);
}

START_TEST(test_identity_must_exceed_95_percent) {
    ck_assert(is_nearly_identical_after_substitutions(0));
    ck_assert(is_nearly_identical_after_substitutions(9));
    ck_assert(!is_nearly_identical_after_substitutions(10));
}
END_TEST

START_TEST(test_matches_between_long_gaps_are_counted) {
    sb_random random = {8};
    uint8_t query[LENGTH], subject[LENGTH + 40];
    sb_generate_protein(&random, query, LENGTH);
    memset(subject, 31, sizeof subject);
    memcpy(subject, query, 60);
    memcpy(subject + 80, query + 60, 80);
    memcpy(subject + 180, query + 140, 60);
    ck_assert(sb_is_nearly_identical(query, LENGTH, subject, LENGTH + 40));
    sb_generate_protein(&random, subject + 80, 80);
    ck_assert(!sb_is_nearly_identical(query, LENGTH, subject, LENGTH + 40));
}
END_TEST

void sb_add_tests(TCase *tests) {
    tcase_add_test(tests, test_identity_must_exceed_95_percent);
    tcase_add_test(tests, test_matches_between_long_gaps_are_counted);
}
