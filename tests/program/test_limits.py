"""Input beyond a documented limit is rejected quickly, and maximum option values add no cost.

Every run has resource limits on memory and CPU time.
"""

import os
import socket
import struct

from harness import DATA, EXECUTABLE, ProgramTest, Result, skip_if_sanitized
from servers import LOOPBACK, ServerTest, parse_address

QUERY = ">q\nMIPGEILFADEPVAFNEGREAVRLTVLNTADRPVQVGSHYHFAEANPGLEFDRAAAHGRRLDIAAG\n"
LIMITED = "prlimit", f"--as={500 << 20}", "--cpu=10", EXECUTABLE
INT32_MAX = 2**31 - 1


@skip_if_sanitized
class Limits(ProgramTest):
    def setUp(self) -> None:
        super().setUp()
        self.write_file("q", QUERY)
        self.run_scatterblast(
            "makeblastdb", "-in", DATA / "swissprot.faa", "-dbtype", "prot", "-out", "a0"
        )

    def run_search(
        self, *options: object, query: str = "q", db: str = "a0", status: int = 0
    ) -> Result:
        search = "blastp", "-query", query, "-db", db, "-outfmt", 6, "-num_threads", 1
        return self.run_command(*LIMITED, *search, *options, status=status)

    def assert_rejected(self, result: Result, pattern: str) -> None:
        self.assertEqual(result.stdout, b"")
        self.assertRegex(result.stderr.decode(), rf"\A.*error: .*{pattern}.*\n\Z")

    def test_title_length(self) -> None:
        self.write_file("long", QUERY.replace(">q", ">q " + "x" * (2**24 - 2)))
        self.assertEqual(self.run_search(query="long").stdout, self.run_search().stdout)
        self.write_file("long", QUERY.replace(">q", ">q " + "x" * (2**24 - 1)))
        self.assert_rejected(self.run_search(query="long", status=1), "long:1.*defline")

    def test_sequence_length(self) -> None:
        """The reader stores a whole sequence, so the memory limit must fit the longest."""
        self.write_file("long", QUERY + ">?99999999\n" * 1000)
        limited = "prlimit", f"--as={3500 << 20}", "--cpu=30", EXECUTABLE
        result = self.run_command(*limited, "blastp", "-query", "long", "-db", "a0", status=1)
        self.assert_rejected(result, f"long:24.*limit of {INT32_MAX} letters")

    def test_sequence_count(self) -> None:
        """Uses sparse files. Only the heap is limited: mapping takes 40 GB of address space."""
        count = 2**31
        for name in "x", "y":
            with open(self.directory / f"{name}.pin", "wb") as index:
                index.write(struct.pack(">5I12x", 4, 1, 0, 0, count))
                index.seek(8 * (count + 1) - 4, os.SEEK_CUR)
                index.write(struct.pack(">I", count))
            os.truncate(self.write_file(f"{name}.psq", ""), count)
            self.write_file(f"{name}.phr", "")
        limited = "prlimit", f"--data={100 << 20}", "--cpu=10", EXECUTABLE
        result = self.run_command(*limited, "blastp", "-query", "q", "-db", "x y", status=2)
        self.assert_rejected(result, "limit of 4294967294 sequences")

    def test_infinite_file(self) -> None:
        self.assert_rejected(self.run_search(query="/dev/zero", status=1), "/dev/zero")

    def test_alias_depth(self) -> None:
        for depth in range(1, 34):
            self.write_file(f"a{depth}.pal", f"DBLIST a{depth - 1}\n")
        self.assertEqual(self.run_search(db="a32").stdout, self.run_search().stdout)
        self.assert_rejected(self.run_search(db="a33", status=2), "32")

    def test_exponential_alias_expansion(self) -> None:
        for depth in range(1, 13):
            self.write_file(f"a{depth}.pal", "DBLIST" + f" a{depth - 1}" * 10 + "\n")
        self.assert_rejected(self.run_search(db="a12", status=2), "10,?000")

    def test_out_of_range_integers(self) -> None:
        for option in "-max_target_seqs", "-window_size", "-gapopen", "-max_hsps":
            self.assert_rejected(self.run_search(option, INT32_MAX + 1, status=1), option)
        self.assert_rejected(self.run_search("-dbsize", 2**63, status=1), "-dbsize")
        threads = self.run_command(*LIMITED, "blastp", "-db", "a0", "-num_threads", 4097, status=1)
        self.assert_rejected(threads, "-num_threads.*4096")

    def test_maximum_values_are_accepted(self) -> None:
        best = self.run_search().stdout.split(b"\t")[:10]
        for option, value in {
            "-max_target_seqs": INT32_MAX,
            "-max_hsps": INT32_MAX,
            "-culling_limit": INT32_MAX,
            "-window_size": INT32_MAX,
            "-dbsize": 2**63 - 1,
            "-searchsp": 2**63 - 1,
            "-evalue": 1e300,
            "-xdrop_ungap": 1e300,
            "-xdrop_gap": 1e300,
            "-xdrop_gap_final": 1e300,
        }.items():
            with self.subTest(option=option):
                self.assertEqual(self.run_search(option, value).stdout.split(b"\t")[:10], best)


@skip_if_sanitized
class Requests(ServerTest):
    def test_oversized_request_closes_the_connection(self) -> None:
        server = self.start_command(*LIMITED, "serve", "-db", "db/sp", "-listen", f"{LOOPBACK}:0")
        address = server.stdout.readline().split()[-1].decode()
        with socket.create_connection(parse_address(address), timeout=60) as connection:
            self.assertRaises(ConnectionError, connection.sendall, bytes(64 << 20))
        self.write_file("q", QUERY)
        search = "blastp", "-query", "q", "-db", "db/sp"
        self.assertEqual(
            self.run_scatterblast(*search, "-db_servers", address).stdout,
            self.run_scatterblast(*search).stdout,
        )
