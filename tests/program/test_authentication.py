"""`scatterblast serve` and its clients authenticate each other. All traffic stays on loopback."""

import os
import select
import socket
import stat
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from cluster import read_record_texts
from harness import DATA, Result
from servers import LOOPBACK, ServerTest, parse_address

SEARCH = "blastp", "-query", "query.faa", "-db", "db/sp", "-outfmt", 6, "-num_threads", 1
SERVE = "serve", "-db", "db/sp", "-listen", f"{LOOPBACK}:0"
CHALLENGE_SIZE, PROOF_SIZE = 40, 32


def get_mode(path: Path) -> int:
    return stat.S_IMODE(path.stat().st_mode)


def send_and_receive(connection: socket.socket, request: bytes) -> bytes:
    response = b""
    with suppress(ConnectionError):
        connection.sendall(request)
        while block := connection.recv(65536):
            response += block
    return response


class AuthenticationTest(ServerTest):
    def setUp(self) -> None:
        super().setUp()
        self.write_file("query.faa", read_record_texts(DATA / "swissprot.faa")[0])
        self.token_path = self.directory / ".scatterblast-token"

    def search(self, address: str, *options: object, status: int = 0) -> Result:
        return self.run_scatterblast(*SEARCH, "-db_servers", address, *options, status=status)

    def assert_served(self, address: str, *options: object) -> None:
        actual = self.search(address, *options).stdout
        self.assertTrue(actual)
        self.assertEqual(actual, self.run_scatterblast(*SEARCH).stdout)


class TokenFiles(AuthenticationTest):
    def test_default_server_rejects_other_users(self) -> None:
        address = self.start_server()
        self.assertEqual(get_mode(self.token_path), 0o600)
        self.assert_served(address)
        other_home = self.directory / "other"
        other_home.mkdir()
        os.environ["HOME"] = str(other_home)
        self.assert_one_error(self.search(address, status=5), "cannot find token file")
        self.start_server()
        self.assert_one_error(self.search(address, status=5), "authentication failed")
        self.assert_served(address, "-token_file", self.token_path)

    def test_concurrent_servers_create_one_token(self) -> None:
        servers = [self.start_scatterblast(*SERVE) for _ in range(8)]
        addresses = [server.stdout.readline().split()[-1].decode() for server in servers]
        self.assertEqual(self.search(",".join(addresses)).stderr, b"")
        self.assertEqual(list(self.directory.glob(".scatterblast*")), [self.token_path])

    def test_missing_home_directory_falls_back_to_tmpdir(self) -> None:
        os.environ["HOME"] = str(self.directory / "missing")
        self.assert_served(self.start_server())
        self.assertEqual(get_mode(self.directory / f"scatterblast-{os.geteuid()}.token"), 0o600)
        os.environ["TMPDIR"] = os.environ["HOME"]
        self.assert_one_error(self.run_scatterblast(*SERVE, status=1), "cannot create token file")

    def test_exposed_default_token_is_rejected(self) -> None:
        address = self.start_server()
        self.token_path.chmod(0o640)
        self.assert_one_error(self.run_scatterblast(*SERVE, status=1), "mode 0600")
        self.assert_one_error(self.search(address, status=5), "mode 0600")
        self.token_path.chmod(0o600)
        self.token_path.symlink_to(self.token_path.rename(self.directory / "target"))
        self.assert_one_error(self.run_scatterblast(*SERVE, status=1), "cannot read token file")

    def test_world_readable_token_file_becomes_private(self) -> None:
        path = self.write_file("token", "a secret\n")
        for mode, expected_mode in (0o644, 0o600), (0o640, 0o640):
            path.chmod(mode)
            self.assert_served(self.start_server("-token_file", path), "-token_file", path)
            self.assertEqual(get_mode(path), expected_mode)


class Traffic(AuthenticationTest):
    def start_mock_server(self, handle: Callable[[socket.socket], object]) -> str:
        """Calls handle for each connection in turn, until the test ends."""
        listener = socket.create_server((LOOPBACK, 0))
        self.addCleanup(listener.close)
        self.addCleanup(listener.shutdown, socket.SHUT_RDWR)

        def accept_connections() -> None:
            with suppress(OSError):
                while True:
                    with listener.accept()[0] as connection:
                        handle(connection)

        threading.Thread(target=accept_connections, daemon=True).start()
        return f"{LOOPBACK}:{listener.getsockname()[1]}"

    def record_search(self, address: str, *options: object) -> list[tuple[bytearray, bytearray]]:
        """Searches through a proxy; returns the requests and responses of each connection."""
        transcripts: list[tuple[bytearray, bytearray]] = []

        def forward(client: socket.socket) -> None:
            requests, responses = bytearray(), bytearray()
            transcripts.append((requests, responses))
            with socket.create_connection(parse_address(address)) as server:
                routes = {client: (server, requests), server: (client, responses)}
                while block := (source := select.select(routes, [], [])[0][0]).recv(65536):
                    target, transcript = routes[source]
                    transcript.extend(block)
                    target.sendall(block)

        self.assert_served(self.start_mock_server(forward), *options)
        return transcripts

    def test_proxy_sees_neither_token_nor_database(self) -> None:
        options = "-token_file", self.write_file("token", "a long secret\n")
        transcripts = self.record_search(self.start_server(*options), *options)
        traffic = b"".join(requests + responses for requests, responses in transcripts)
        residues = (self.directory / "db/sp.psq").read_bytes()
        self.assertGreater(len(traffic), len(residues))
        for secret in b"a long secret", b"swissprot.faa", b"sp\0\0\0\0\0\0", residues[1:33]:
            self.assertFalse(secret in traffic, secret)

    def test_replayed_client_is_rejected(self) -> None:
        addresses = self.start_server(), self.start_server()
        requests, _ = self.record_search(addresses[0])[-1]
        for address in addresses:
            with socket.create_connection(parse_address(address), timeout=60) as connection:
                response = send_and_receive(connection, requests[: CHALLENGE_SIZE + PROOF_SIZE])
            self.assertEqual(response[CHALLENGE_SIZE:], bytes(PROOF_SIZE))

    def test_replayed_server_is_rejected(self) -> None:
        _, responses = self.record_search(self.start_server())[0]
        address = self.start_mock_server(lambda client: send_and_receive(client, responses))
        self.assert_one_error(self.search(address, status=5), "authentication failed")

    def test_reflected_proof_is_rejected(self) -> None:
        def echo(client: socket.socket) -> None:
            while block := client.recv(65536):
                client.sendall(block)

        self.start_server()
        result = self.search(self.start_mock_server(echo), status=5)
        self.assert_one_error(result, "authentication failed")
