"""The database totals that reports print and E-values use, compared with those of BLAST+."""

import random
import re

from harness import ProgramTest

MOLECULES = {"prot": ("blastp", "ACDEFGHIKLMNPQRSTVWY"), "nucl": ("blastn", "ACGT")}


class DatabaseTotalsTest(ProgramTest):
    def make_database(self, id_format: str, molecule: str = "prot", version: int = 4) -> None:
        """Writes `query` and the database `db`, whose 20 sequences all contain the query."""
        generator = random.Random(1)
        self.program, alphabet = MOLECULES[molecule]
        query = "".join(generator.choices(alphabet, k=80))
        self.write_file("query", f">query\n{query}\n")
        records = [
            f">{id_format.format(i)} title\n{query}{''.join(generator.choices(alphabet, k=7 * i))}"
            for i in range(1, 21)
        ]
        self.write_file("input", "\n".join(records))
        options = ["-dbtype", molecule, "-parse_seqids", "-blastdb_version", version]
        self.run_command("makeblastdb", "-in", "input", "-out", "db", *options)

    def write_id_list(self, name: str, id_format: str, numbers: range) -> None:
        self.write_file(name, "".join(id_format.format(i) + "\n" for i in numbers))

    def assert_same_totals(self, *options: str) -> None:
        command = [self.program, "-query", "query", "-outfmt", "5", *options]
        pattern = rb"<(?:Statistics_(?:db-num|db-len|eff-space)|Hit_id)>.*"
        expected = re.findall(pattern, self.run_command(*command).stdout)
        self.assertGreater(len(expected), 3)
        self.assertEqual(re.findall(pattern, self.run_scatterblast(*command).stdout), expected)

    def test_negative_seqidlist_by_id_kind_in_version_4(self) -> None:
        for stored_id, listed_id in [
            ("lcl|{0}", "{0}"),
            ("gnl|db|x{0}", "gnl|db|x{0}"),
            ("gnl|db|{0}", "gnl|db|{0}"),
            ("pdb|1A{0:02}|A", "1A{0:02}_A"),
            ("gi|{0}|gb|AB{0:06}.1|", "AB{0:06}"),
            ("sp|P{0:05}|N{0}_HUMAN", "P{0:05}"),
            ("sp|P{0:05}|N{0}_HUMAN", "P{0:05}\nN{0}_HUMAN"),
        ]:
            with self.subTest(stored_id=stored_id, listed_id=listed_id):
                self.make_database(stored_id)
                self.write_id_list("ids", listed_id, range(5, 12))
                self.assert_same_totals("-db", "db", "-negative_seqidlist", "ids")

    def test_lists_of_local_ids(self) -> None:
        self.write_id_list("ids", "s{0}", range(5, 12))
        for molecule in MOLECULES:
            for version in 4, 5:
                self.make_database("s{0}", molecule, version)
                for option in "-seqidlist", "-negative_seqidlist":
                    with self.subTest(molecule=molecule, version=version, option=option):
                        self.assert_same_totals("-db", "db", option, "ids")

    def test_overlapping_aliases_are_summed_in_reports_only(self) -> None:
        self.make_database("s{0}")
        self.write_id_list("outer_ids", "s{0}", range(1, 15))
        self.write_id_list("inner_ids", "s{0}", range(5, 20))
        self.write_file("outer.pal", "TITLE outer\nDBLIST db\nSEQIDLIST outer_ids\n")
        self.write_file("inner.pal", "TITLE inner\nDBLIST outer\nSEQIDLIST inner_ids\n")
        self.write_file("both.pal", "TITLE both\nDBLIST outer inner\n")
        for names in "outer inner", "inner outer", "both", "both inner":
            with self.subTest(names=names):
                self.assert_same_totals("-db", names)
                command = ["blastdbcmd", "-db", names, "-info"]
                expected = self.run_command(*command).stdout.splitlines()[1]
                self.assertEqual(self.run_scatterblast(*command).stdout.splitlines()[1], expected)
