"""The fixture for tests of `scatterblast serve`. All traffic stays on loopback."""

import os
import socket
import threading
from contextlib import suppress
from unittest import mock

from cluster import ClusterTest, Process

LOOPBACK = "127.0.0.1"


def parse_address(address: str) -> tuple[str, int]:
    return LOOPBACK, int(address.split(":")[1])


class FaultyProxy:
    """Forwards connections to `server`, and injects `fault` after 100 kB in one direction.

    "corrupt" flips one bit and "disconnect" closes the connection. "stall" and "pause" block until
    `released` is set; "stall" then disconnects, and "pause" continues.
    """

    def __init__(self, server: str, fault: str) -> None:
        self.server, self.fault = parse_address(server), fault
        self.listener = socket.create_server((LOOPBACK, 0))
        self.address = f"{LOOPBACK}:{self.listener.getsockname()[1]}"
        self.released = threading.Event()
        self.blocked_sockets: list[socket.socket] = []
        threading.Thread(target=self.accept_connections, daemon=True).start()

    def accept_connections(self) -> None:
        with suppress(OSError):
            while True:
                client, server = self.listener.accept()[0], socket.create_connection(self.server)
                for endpoints in (client, server), (server, client):
                    threading.Thread(target=self.forward_data, args=endpoints, daemon=True).start()

    def forward_data(self, source: socket.socket, target: socket.socket) -> None:
        byte_count, is_injected = 0, False
        with source, suppress(OSError):
            while block := source.recv(65536):
                byte_count += len(block)
                if byte_count > 100_000 and not is_injected:
                    is_injected = True
                    if self.fault in ("stall", "pause"):
                        self.blocked_sockets.append(source)
                        self.released.wait(120)
                    if self.fault in ("stall", "disconnect"):
                        break
                    if self.fault == "corrupt":
                        block = bytes([block[0] ^ 1]) + block[1:]
                target.sendall(block)
            target.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self.released.set()
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()


class ServerTest(ClusterTest):
    def setUp(self) -> None:
        super().setUp()
        # Keeps the default token file in the test's directory.
        patcher = mock.patch.dict(os.environ, HOME=str(self.directory), TMPDIR=str(self.directory))
        patcher.start()
        self.addCleanup(patcher.stop)
        self.processes: dict[str, Process] = {}

    def start_server(self, *options: object, db: str = "db/sp") -> str:
        process = self.start_scatterblast("serve", "-db", db, "-listen", f"{LOOPBACK}:0", *options)
        address = process.stdout.readline().split()[-1].decode()
        self.processes[address] = process
        return address

    def start_proxy(self, server: str, fault: str) -> FaultyProxy:
        proxy = FaultyProxy(server, fault)
        self.addCleanup(proxy.close)
        return proxy
