"""Id and taxon lists with -db_servers."""

import random

import test_subsets
from samples import format_fasta
from servers import ServerTest


class ServedSubsets(test_subsets.SubsetFixture, ServerTest):
    def assert_matches_local(self, server: str, *search: object, ranks: int = 0) -> None:
        expected = self.run_scatterblast(*search)
        layout = ("-fragments", 2) if ranks else ()
        actual = self.run_scatterblast(*search, "-db_servers", server, *layout, ranks=ranks)
        self.assertEqual(actual.stdout.decode(), expected.stdout.decode(), search)
        self.assertEqual(actual.stderr.decode(), expected.stderr.decode(), search)

    def test_protein_lists(self) -> None:
        self.write_file("stats.pal", "DBLIST prot\nSTATS_TOTLEN 900000000\n")
        self.write_file("part.pal", "DBLIST prot\nFIRST_OID 2\nLAST_OID 6\n")
        self.write_file("none", "NP_999999.1\n")
        for version in test_subsets.VERSIONS:
            options = "-taxid_map", "taxa", "-blastdb_version", version
            self.create_database("prot", self.records, *options)
            for name in "prot", "stats", "part":
                server = self.start_server(db=name)
                search = "blastp", "-query", "query.faa", "-db", name
                for prefix in "-", "-negative_":
                    for kind, value in ("seqidlist", "ids"), ("gilist", "gis"), ("taxids", "11,99"):
                        self.assert_matches_local(server, *search, prefix + kind, value)
                self.assert_matches_local(server, *search, "-seqidlist", "none")
        self.assert_matches_local(server, *search, "-taxids", 99, ranks=4)
        result = self.run_scatterblast(*search, "-db_servers", server, "-taxids", 7, status=2)
        self.assert_one_error(result, "not found")
        overwrite = "-db_servers", server, "-gilist", "gis", "-out", "gis"
        self.assert_one_error(self.run_scatterblast(*search, *overwrite, status=1), "not write")

    def test_nucleotide_totals_with_fragment_servers(self) -> None:
        bases = "".join(random.Random(1).choices("ACGT", k=400))
        records = [(f"s{i}", bases[: 100 + 7 * i]) for i in range(30)]
        self.create_database("dna", records, "-max_file_sz", "700B", dbtype="nucl")
        self.write_file("query.fna", format_fasta(records[:1]))
        self.write_file("ids", "".join(f"s{i}\n" for i in range(1, 30, 4)))
        servers = ",".join(self.start_server("-fragment", f"{i}/3", db="dna") for i in range(3))
        for option, ranks in ("-seqidlist", 0), ("-negative_seqidlist", 2):
            search = "blastn", "-query", "query.fna", "-db", "dna", option, "ids"
            self.assert_matches_local(servers, *search, ranks=ranks)

    def test_alias_that_hides_deflines_is_rejected(self) -> None:
        self.create_database("prot", self.records)
        self.write_file("part.pal", "DBLIST prot\nGILIST gis\n")
        search = *test_subsets.SEARCH, "-db", "part", "-seqidlist", "ids"
        self.assert_rejected(
            "hides deflines", *search, "-db_servers", self.start_server(db="part"), status=1
        )
