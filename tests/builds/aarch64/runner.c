/* Replaces tests/support/suite.c in builds without the Check library. */
#include "tests/support/suite.h"

void sb_add_variant_test(TCase *tests, const TTest *test) {
    (void)tests;
    ck_assert(sb_isa_is_supported(SB_ISA_NEON));
    test->run(SB_ISA_PORTABLE);
    test->run(SB_ISA_NEON);
}

int main(void) {
    sb_add_tests(nullptr);
    return EXIT_SUCCESS;
}
