"""Mirrors, and the fragment server with its clients. All traffic stays on loopback."""

import os
import re
import shutil

from cluster import SEARCH, WARNING, ClusterTest, read_record_texts
from harness import DATA
from servers import LOOPBACK, ServerTest


class Mirrors(ClusterTest):
    def setUp(self) -> None:
        super().setUp()
        for name in "a", "b":
            shutil.copytree(self.directory / "db", self.directory / name / "db")
        self.expected = self.run_baseline()
        shutil.rmtree(self.directory / "db")

    def test_a_missing_mirror_is_skipped(self) -> None:
        for ranks in 0, 3:
            result = self.run_scatterblast(
                *SEARCH, "-db_mirrors", "missing,a,b", "-fragments", ranks or 1, ranks=ranks
            )
            self.assertEqual(result.stdout, self.expected)
            self.assertEqual(result.stderr.count(WARNING + b"skipping mirror missing"), 1)
        self.assert_rejected("no mirror", *SEARCH, "-db_mirrors", "missing,absent", status=2)

    def test_mismatched_copies_are_rejected(self) -> None:
        with open(self.directory / "b/db/sp.psq", "r+b") as sequence_file:
            sequence_file.seek(200_000)
            sequence_file.write(b"\x14\x14\x14")
        self.assert_rejected(
            "mismatch between copies.* b ", *SEARCH, "-db_mirrors", "a,b", ranks=2, status=2
        )


class Servers(ServerTest):
    def setUp(self) -> None:
        super().setUp()
        self.expected = self.run_baseline()

    def assert_served(self, servers: list[str], *options: object, ranks: int = 0) -> bytes:
        result = self.run_scatterblast(
            *SEARCH, "-db_servers", ",".join(servers), *options, ranks=ranks
        )
        self.assertEqual(result.stdout, self.expected)
        return result.stderr

    def test_one_server_and_no_local_copy(self) -> None:
        server = self.start_server()
        os.truncate(self.directory / "db/sp.psq", 0)
        self.assertEqual(self.assert_served([server]), b"")
        self.assert_served([server], "-fragments", 2, "-report", "report.json", ranks=4)
        self.assertEqual(
            [bool(n) for n in self.get_rank_values("source_bytes")], [True, True, False, False]
        )
        self.processes[server].terminate()
        self.wait_for_exit(self.processes[server], 0)
        self.assert_rejected("no server can be used", *SEARCH, "-db_servers", server, status=5)

    def test_a_server_for_each_fragment(self) -> None:
        servers = [self.start_server("-fragment", f"{i}/3") for i in range(3)]
        for ranks in 0, 2, 3:
            self.assert_served(servers, "-fragments", ranks or 1, ranks=ranks)
        subset = ",".join(servers[:2])
        self.assert_rejected("one of the fragments", *SEARCH, "-db_servers", subset, status=2)

    def test_nucleotides(self) -> None:
        self.run_scatterblast(
            "makeblastdb", "-in", DATA / "ests.fna", "-dbtype", "nucl", "-out", "db/est"
        )
        search = ("tblastx", "-query", DATA / "ests.fna", "-db", "db/est", "-evalue", 1e-5)
        served = self.run_scatterblast(
            *search, "-db_servers", self.start_server(db="db/est"), "-fragments", 2, ranks=2
        )
        self.assertEqual(served.stdout, self.run_baseline(*search))

    def test_a_server_that_fails_in_a_transfer(self) -> None:
        server = self.start_server()
        for fault, cause in (
            ("disconnect", "reset"),
            ("stall", "timed out"),
            ("corrupt", "checksum"),
        ):
            with self.subTest(fault=fault):
                faulty = self.start_proxy(server, fault).address
                warnings = self.assert_served(
                    [faulty, server], "-db_timeout", 2, "-fragments", 2, ranks=2
                )
                self.assertEqual(len(re.findall(f"failed over.*{cause}", warnings.decode())), 1)
                without_replica = ("-db_servers", faulty, "-db_timeout", 2)
                for ranks in 0, 2:
                    self.assert_rejected(
                        f"all servers failed.*{cause}",
                        *SEARCH,
                        *without_replica,
                        status=5,
                        ranks=ranks,
                    )

    def test_other_databases_are_rejected(self) -> None:
        self.make_database(
            "other",
            self.write_file("few.faa", "".join(read_record_texts(DATA / "swissprot.faa")[1:])),
        )
        server, other_server = self.start_server(), self.start_server(db="other/sp")
        self.assert_rejected(
            "mismatch between copies", *SEARCH, "-db_servers", f"{server},{other_server}", status=2
        )
        unknown = (*SEARCH[:3], "-db", "few.faa", "-db_servers", server)
        self.assert_rejected("does not serve", *unknown, status=2)
        self.assert_rejected("HOST:PORT", *SEARCH, "-db_servers", LOOPBACK, status=1)

    def test_tokens(self) -> None:
        self.write_file("right", "a secret\n")
        self.write_file("wrong", "a secre\n")
        server = self.start_server("-token_file", "right")
        self.assert_served([server], "-token_file", "right")
        wrong = "-token_file", "wrong"
        for options, ranks in ((), 0), (wrong, 0), (wrong, 2):
            self.assert_rejected(
                "token", *SEARCH, "-db_servers", server, *options, status=5, ranks=ranks
            )
