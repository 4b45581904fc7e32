#include "tests/support/suite.h"

#include <stdio.h>
#include <stdlib.h>

void sb_add_variant_test(TCase *tests, const TTest *test) {
    for (int isa = SB_ISA_PORTABLE; isa < SB_ISA_COUNT; isa++) {
        if (sb_isa_is_supported((sb_isa)isa))
            tcase_add_loop_test(tests, test, isa, isa + 1);
        else
            printf("%s: skipped, this CPU or build does not support %s\n", test->name,
                   sb_isa_get_name((sb_isa)isa));
    }
}

int main(int argc, char **argv) {
    (void)argc;
    Suite *suite = suite_create(argv[0]);
    TCase *tests = tcase_create("all");
    tcase_set_timeout(tests, 120);
    sb_add_tests(tests);
    suite_add_tcase(suite, tests);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failure_count = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failure_count ? EXIT_FAILURE : EXIT_SUCCESS;
}
