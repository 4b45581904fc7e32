"""The fixture for tests that kill or suspend a rank during a search."""

import os
import signal
from contextlib import suppress

from cluster import ClusterTest, Process, find_rank_pid


class LostRankTest(ClusterTest):
    def start_search(self, *command: object) -> Process:
        """Returns once the output is open."""
        launcher = self.start_command(*command, "-out", "out")
        self.wait_until(lambda: self.get_journal_size() or launcher.poll() is not None)
        return launcher

    def signal_rank(self, launcher: Process, rank: int, number: signal.Signals) -> None:
        descriptor = os.pidfd_open(find_rank_pid(launcher, rank))
        self.addCleanup(os.close, descriptor)
        self.addCleanup(self.kill_process, descriptor)  # a launcher may leave a suspended rank
        signal.pidfd_send_signal(descriptor, number)

    def kill_process(self, descriptor: int) -> None:
        with suppress(ProcessLookupError):
            signal.pidfd_send_signal(descriptor, signal.SIGKILL)

    def wait_for_first_chunk(self) -> None:
        header_size = self.get_journal_size()
        self.wait_until(lambda: self.get_journal_size() != header_size)
