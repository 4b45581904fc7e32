#include "engine/cli/signals.h"

#include <stdatomic.h>
#include <unistd.h>

constexpr int BASE_DELAY_SECONDS = 4;
constexpr int DELAY_STEP_SECONDS = 2;

static sb_signal_state signal_state;
static unsigned error_delay;
static const int fault_signals[] = {SIGBUS, SIGSEGV, SIGABRT};
static struct sigaction previous_actions[NSIG];

static void handle_stop_signal(int signal) {
    (void)signal;
    signal_state.stop_requested = 1;
}

sb_signal_state *sb_signals_get_state(void) { return &signal_state; }

sb_signal_state *sb_signals_install_stop_handler(void) {
    sigaction(SIGUSR1,
              &(struct sigaction){.sa_handler = handle_stop_signal, .sa_flags = SA_RESTART},
              nullptr);
    return &signal_state;
}

static void delay_error_report(void) {
    for (unsigned seconds_left = error_delay; seconds_left;) seconds_left = sleep(seconds_left);
}

static void handle_fault_signal(int signal, siginfo_t *info, void *context) {
    static atomic_flag is_exiting = ATOMIC_FLAG_INIT;
    (void)context;
    sb_error err = {"a database file was truncated, or is no longer readable"};
    bool has_database_changed = sb_check_mapped_database(&signal_state, &err) != SB_OK;
    if (!has_database_changed && (signal != SIGBUS || info->si_code != BUS_ADRERR)) {
        sigaction(signal, &previous_actions[signal], nullptr);
        raise(signal);
        return;
    }
    if (atomic_flag_test_and_set(&is_exiting))
        for (;;) pause(); /* another thread is terminating the process */
    delay_error_report();
    sb_print_error(&err);
    _exit(SB_EDATABASE);
}

void sb_signals_install_fault_handlers(int rank) {
    error_delay = rank ? BASE_DELAY_SECONDS : 0;
    for (; rank; rank /= 2) error_delay += DELAY_STEP_SECONDS;
    sb_set_exit_hook(delay_error_report);
    struct sigaction action = {.sa_sigaction = handle_fault_signal, .sa_flags = SA_SIGINFO};
    for (size_t i = 0; i < countof(fault_signals); i++)
        sigaction(fault_signals[i], &action, &previous_actions[fault_signals[i]]);
}
