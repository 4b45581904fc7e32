"""ID lookups through the indexes of -parse_seqids, in both database versions."""

import random

from harness import EXECUTABLE, ProgramTest
from samples import format_fasta

NAMES = [f"gb|AAD{i:05}.1|" if i % 2 else f"Contig_{i}x" for i in range(3000)]
NAMES += ["gb|AAD00001.2|", "sp|P12345|AATM_RABIT"]
REQUESTED_IDS = [name.strip("|").split("|")[-1] for name in NAMES[3::41]] + ["AAD00005", "P12345"]
BUILD_COMMANDS = {
    "v5": ["makeblastdb"],
    "v4": ["makeblastdb", "-blastdb_version", 4],
    "scatterblast": [EXECUTABLE, "makeblastdb"],
    "scatterblast_v4": [EXECUTABLE, "makeblastdb", "-blastdb_version", 4],
}


class IdIndexTest(ProgramTest):
    def setUp(self) -> None:
        super().setUp()
        self.write_file(
            "in", format_fasta([(f"{name} title", "MKVLEFIPQWCH" * 3) for name in NAMES])
        )
        self.write_file("ids", "\n".join(REQUESTED_IDS))
        options = ["-in", "in", "-dbtype", "prot", "-parse_seqids", "-max_file_sz", "70KB"]
        for name, command in BUILD_COMMANDS.items():
            self.run_command(*command, *options, "-out", name)
        self.lookup = ["blastdbcmd", "-entry_batch", "ids", "-outfmt", "%o %a", "-db"]
        self.expected = self.run_command(*self.lookup, "v5").stdout

    def test_other_headers_are_not_read(self) -> None:
        self.write_file("query", ">q\n" + "MKVLEFIPQWCH" * 3)
        self.write_file("lower", "\n".join(REQUESTED_IDS).lower())
        search = ["blastp", "-query", "query", "-outfmt", "6 sacc", "-seqidlist"]
        hits = self.run_command(*search, "ids", "-db", "v5").stdout
        for name in BUILD_COMMANDS:
            with open(self.directory / f"{name}.00.phr", "r+b") as headers:
                headers.write(b"xxxxxx")
            self.assertEqual(self.run_scatterblast(*self.lookup, name).stdout, self.expected)
            self.assertEqual(self.run_scatterblast(*search, "lower", "-db", name).stdout, hits)
            self.run_scatterblast("blastdbcmd", "-db", name, "-entry", "absent", status=2)

    def create_alias(self, database: str, ids: list[str]) -> list[str]:
        """Returns the NSEQ and LENGTH lines of an alias that selects `ids`."""
        self.write_file("list", "\n".join(ids))
        options = ["-db", database, "-dbtype", "prot", "-seqidlist", "list", "-out", "alias"]
        self.run_scatterblast("blastdb_aliastool", *options)
        return (self.directory / "alias.pal").read_text().splitlines()[-2:]

    def test_aliastool_counts_a_long_list_without_headers(self) -> None:
        ids = [name.lower() for name in NAMES[:900]] + ["AAD00005", "P12345"]
        expected = ["NSEQ 901", f"LENGTH {901 * 36}"]
        for name in "v5", "scatterblast":
            self.assertEqual(self.create_alias(name, [*ids, "absent"]), expected)
            self.assertEqual(self.create_alias(name, [*ids, "AAD00001"])[0], "NSEQ 902")
            with open(self.directory / f"{name}.00.phr", "r+b") as headers:
                headers.write(b"xxxxxx")
            self.assertEqual(self.create_alias(name, ids), expected)

    def test_aliastool_distinguishes_pdb_chains(self) -> None:
        self.write_file("chains", format_fasta([("pdb|1ABC|A", "MKV"), ("pdb|1ABC|a", "MKVLE")]))
        self.run_scatterblast("makeblastdb", "-in", "chains", "-dbtype", "prot", "-parse_seqids")
        self.assertEqual(self.create_alias("chains", ["1ABC_A"]), ["NSEQ 1", "LENGTH 3"])
        self.assertEqual(self.create_alias("chains", ["1ABC_a"]), ["NSEQ 1", "LENGTH 5"])

    def test_an_accession_gives_all_its_versions(self) -> None:
        for name in BUILD_COMMANDS:
            result = self.run_scatterblast(
                "blastdbcmd", "-db", name, "-entry", "AAD00001", "-outfmt", "%a"
            )
            self.assertEqual(result.stdout, b"AAD00001.1\nAAD00001.2\n")

    def test_corrupt_index_does_not_change_the_result(self) -> None:
        rng = random.Random(1)
        for name, index in ("v5", "v5.pdb"), ("v4", "v4.01.psd"):
            original = (self.directory / index).read_bytes()
            for iteration in range(40):
                corrupted = bytearray(
                    original[: rng.randrange(len(original))] if iteration < 5 else original
                )
                for _ in range(len(corrupted) // rng.choice([30, 300, 3000])):
                    corrupted[rng.randrange(len(corrupted))] = rng.randrange(256)
                self.write_file(index, bytes(corrupted))
                self.assertEqual(self.run_scatterblast(*self.lookup, name).stdout, self.expected)
