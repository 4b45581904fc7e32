"""Line endings in the alias files of a database."""

from harness import ProgramTest

RESIDUES = "MKVLAAGIVGLLLAQWERTYHDF"


class AliasLineEndingTest(ProgramTest):
    def test_alias_file_accepts_every_line_ending(self) -> None:
        self.write_file("input", f">a\n{RESIDUES}\n")
        self.run_scatterblast("makeblastdb", "-in", "input", "-dbtype", "prot", "-out", "db")
        command = ["blastdbcmd", "-db", "alias", "-info"]
        for line_ending in "\n", "\r\n", "\r":
            with self.subTest(line_ending=line_ending):
                self.write_file(
                    "alias.pal", line_ending.join(["TITLE a", "DBLIST db", "NSEQ 5", ""])
                )
                self.assertEqual(
                    self.run_scatterblast(*command).stdout, self.run_command(*command).stdout
                )
                self.write_file("alias.pal", line_ending.join(["DBLIST db", "", "NSEQ x", ""]))
                self.assertIn(
                    b"alias.pal:3: NSEQ", self.run_scatterblast(*command, status=2).stderr
                )
