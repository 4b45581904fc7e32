"""Concurrent clients of one server, and of one database. All block until all have started."""

import os
import re
import socket
from contextlib import ExitStack
from pathlib import Path

from cluster import Process, read_record_texts
from harness import DATA, SANITIZED
from servers import ServerTest, parse_address

CLIENT_COUNT, STALLED_COUNT, SEARCH_COUNT = 64, 8, 32
SEARCH = "blastp", "-db", "db/sp", "-outfmt", 6, "-num_threads", 1, "-evalue", 1e-6


def read_peak_memory(process: Process) -> int:
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) << 10


class Load(ServerTest):
    def setUp(self) -> None:
        """The database exceeds the socket buffers, so a stalled client blocks the server's send."""
        super().setUp()
        self.make_database(
            "db", self.write_file("large.faa", (DATA / "swissprot.faa").read_text() * 30)
        )
        self.query = ">one\n" + read_record_texts(DATA / "swissprot.faa")[0].split()[-1][:30]
        self.write_file("one.faa", self.query)
        self.expected = self.run_scatterblast(*SEARCH, "-query", "one.faa").stdout
        self.assertTrue(self.expected)

    def start_client(self, server: str) -> Process:
        return self.start_scatterblast(
            *SEARCH, "-query", "one.faa", "-db_servers", server, "-db_timeout", 200
        )

    def test_clients_of_a_server_while_some_stall(self) -> None:
        server = self.start_server("-timeout", 200)
        idle_memory = read_peak_memory(self.processes[server])
        stalling, pausing = self.start_proxy(server, "stall"), self.start_proxy(server, "pause")
        for _ in range(STALLED_COUNT):
            self.addCleanup(socket.create_connection(parse_address(server)).close)
            self.start_client(stalling.address)
        with socket.create_connection(parse_address(server)) as connection:
            connection.sendall(b"GET / HTTP/1.0\r\n\r\n" * 30)
        clients = [self.start_client(pausing.address) for _ in range(CLIENT_COUNT)]
        self.wait_until(
            lambda: (
                (len(pausing.blocked_sockets), len(stalling.blocked_sockets))
                == (CLIENT_COUNT, STALLED_COUNT)
            )
        )
        pausing.released.set()
        for client in clients:
            self.assertEqual(self.wait_for_exit(client, 0).stdout, self.expected)
        if not SANITIZED:
            database_size = sum(path.stat().st_size for path in (self.directory / "db").iterdir())
            self.assertLess(
                read_peak_memory(self.processes[server]), idle_memory + database_size + (8 << 20)
            )

    def test_searches_of_a_database(self) -> None:
        """A search opens its queries after its database."""
        pipes = [self.directory / f"pipe{i}" for i in range(SEARCH_COUNT)]
        for pipe in pipes:
            os.mkfifo(pipe)
        searches = [self.start_scatterblast(*SEARCH, "-query", pipe) for pipe in pipes]
        with ExitStack() as stack:
            for pipe in pipes:
                stack.enter_context(open(pipe, "w")).write(self.query)
        for search in searches:
            self.assertEqual(self.wait_for_exit(search, 0).stdout, self.expected)
