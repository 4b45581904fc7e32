"""Hosts simulated by network namespaces. Only the first can read the database."""

import unittest

from cluster import SEARCH, WARNING, ClusterTest
from harness import DATA, EXECUTABLE, Result
from support import hosts

RANKS_PER_HOST = (2, 2, 2)


@unittest.skipUnless(hosts.are_namespaces_available(), "network namespaces are not available")
class ThreeHosts(ClusterTest):
    def setUp(self) -> None:
        super().setUp()
        self.expected = self.run_baseline()
        self.hosts = hosts.Hosts(self.directory, 3).__enter__()
        self.addCleanup(self.hosts.__exit__)
        self.hide_directories("db")

    def hide_directories(self, *directories: str) -> None:
        for host in 2, 3:
            mounts = (f"mount -t tmpfs none {self.directory / name}\n" for name in directories)
            self.hosts.set_setup_script(host, "".join(mounts))

    def run_search(self, *options: object, out: str = "out", status: int = 0) -> Result:
        command = (EXECUTABLE, *SEARCH, "-num_threads", 1, "-report", "report.json", "-out", out)
        result = self.run_command(
            *self.hosts.build_mpirun_command(RANKS_PER_HOST, *command, *options), status=status
        )
        if status == 0:
            self.assertEqual((self.directory / out).read_bytes(), self.expected)
        return result

    def test_the_first_group_reads_and_broadcasts(self) -> None:
        self.run_search("-fragments", 2, "-db_load", "broadcast", "-writer", "parallel")
        read, sent = (
            self.get_rank_values("source_bytes"),
            self.get_rank_values("broadcast_sent_bytes"),
        )
        self.assertEqual([bool(n) for n in read], [True] * 2 + [False] * 4)
        self.assertEqual(self.get_rank_values("broadcast_received_bytes"), [0, 0] + sent[:2] * 2)
        self.assertLess(sent[0], 1.01 * read[0], "a reader sends its fragment once")

    def test_a_host_gets_one_copy(self) -> None:
        self.run_search("-groups", 6, "-max_memory", "600K", "-scratch", self.directory)
        received = [bool(n) for n in self.get_rank_values("broadcast_received_bytes")]
        self.assertEqual(received, [False, False, True, False, True, False])

    def test_rank_0_reads_for_hosts_that_cannot(self) -> None:
        self.run_search("-fragments", 3)
        self.assert_one_error(
            self.run_search("-groups", 3, "-db_load", "all", status=2), "rank 2 on h2"
        )

    def test_every_host_reads_and_a_copy_differs(self) -> None:
        self.hide_directories()
        self.run_search("-fragments", 2, "-db_load", "all")
        self.assertTrue(all(self.get_rank_values("source_bytes")))
        self.run_command("cp", "-a", "db", "copy")
        with open(self.directory / "copy/sp.psq", "r+b") as sequence_file:
            sequence_file.seek(200_000)
            sequence_file.write(b"\x14\x14\x14")
        self.hosts.set_setup_script(3, f"mount --bind {self.directory}/copy {self.directory}/db")
        result = self.run_search("-fragments", 2, "-db_load", "all", status=2)
        self.assert_one_error(result, "mismatch between copies.*h3")

    def test_an_output_that_other_hosts_do_not_see(self) -> None:
        (self.directory / "results").mkdir()
        self.hide_directories("db", "results")
        result = self.run_search("-groups", 3, "-writer", "parallel", out="results/out")
        self.assertEqual(result.stderr.count(WARNING + b"not every group's master"), 1)

    def test_server_for_other_hosts_requires_a_token(self) -> None:
        address = f"{hosts.get_address(1)}:7457"
        home = "env", f"HOME={self.directory}"  # for the default token file
        serve = self.hosts.build_host_command(1, *home, EXECUTABLE, "serve", "-db", "db/sp")
        public_server = self.hosts.build_host_command(
            1, *home, EXECUTABLE, "serve", "-db", "db/sp", "-listen", address
        )
        self.assert_one_error(self.run_command(*public_server, status=1), "requires -token_file")
        default_server = self.start_command(*serve)
        self.assertIn(b"on 127.0.0.1:", default_server.stdout.readline())
        self.assert_one_error(self.run_search("-db_servers", address, status=5), "refused")

        token = ("-token_file", self.write_file("token", "a secret\n"))
        command = (EXECUTABLE, "serve", "-db", "db/sp", "-listen", address, *token)
        self.start_command(*self.hosts.build_host_command(1, *command)).stdout.readline()
        self.run_search("-db_servers", address, *token, "-fragments", 2, "-db_load", "all")
        self.assertTrue(all(self.get_rank_values("source_bytes")))


@unittest.skipUnless(hosts.are_namespaces_available(), "network namespaces are not available")
class SevenHosts(ClusterTest):
    def test_no_host_sends_much_more_than_one_copy(self) -> None:
        filler = f">filler {'x' * 3_000_000}\nX\n"
        self.make_database(
            "db", self.write_file("db.faa", filler + (DATA / "swissprot.faa").read_text())
        )
        command = (EXECUTABLE, *SEARCH, "-groups", 7, "-num_threads", 1, "-report", "report.json")
        with hosts.Hosts(self.directory, 7) as network:
            self.run_command(*network.build_mpirun_command([1] * 7, *command, "-out", "out"))
        self.assertEqual(self.output_path.read_bytes(), self.run_baseline())
        sent = self.get_rank_values("broadcast_sent_bytes")
        self.assertEqual(self.get_rank_values("broadcast_received_bytes"), [0] + [sent[0]] * 6)
        self.assertLess(max(sent), 1.1 * sent[0])
