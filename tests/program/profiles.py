"""The fixture for tests of profile databases."""

import re
from typing import ClassVar

from cluster import QUERIES, ClusterTest, read_record_texts
from harness import DATA

ESTS = DATA / "ests.fna"
DELTA_OPTIONS = ("-in", "delta.list", "-dbtype", "delta", "-obsr_threshold", 2)


def convert_for_deltablast(pssm: str) -> str:
    """Adds the independent observations, which psiblast does not save, and removes the scores."""
    match = re.search(r"numMatchingSeqs \{([^}]*)\}", pssm)
    assert match
    counts = ", ".join(f"{{ {max(100, 37 * int(n))}, 10, -2 }}" for n in match[1].split(","))
    pssm = f"{pssm[: match.end()]},\n numIndeptObsr {{ {counts} }}{pssm[match.end() :]}"
    return re.sub(r",\s*finalData \{.*?hUngapped \{[^}]*\}\s*\}", "", pssm, flags=re.S)


class DomainTest(ClusterTest):
    """Writes the PSSMs of the queries' best hits, listed in rps.list and delta.list."""

    pssms: ClassVar[list[str]] = []

    def build_pssms(self) -> None:
        records = {text[1:].split()[0]: text for text in read_record_texts(DATA / "swissprot.faa")}
        options = ("-db", "db/sp", "-outfmt", "6 sseqid", "-max_target_seqs", 1, "-evalue", 1e-9)
        names: list[str] = []
        for program, queries in ("blastp", QUERIES), ("blastx", ESTS):
            hits = self.run_scatterblast(program, "-query", queries, *options).stdout.decode()
            names += [name for name in dict.fromkeys(hits.split()) if len(records[name]) < 700][:9]
        for number, name in enumerate(dict.fromkeys(names), 1):
            letters = records[name].split("\n", 1)[1]
            self.write_file("seed.faa", f">gnl|family|{number} like {name}\n{letters}")
            self.run_scatterblast(
                *("psiblast", "-query", "seed.faa", "-db", "db/sp", "-parse_deflines"),
                *("-save_pssm_after_last_round", "-out_pssm", "seed.smp", "-num_threads", 1),
            )
            self.pssms.append((self.directory / "seed.smp").read_text())

    def setUp(self) -> None:
        super().setUp()
        if not self.pssms:
            self.build_pssms()
        for name, convert in ("rps", str), ("delta", convert_for_deltablast):
            paths = [
                self.write_file(f"{name}{i}.smp", convert(t)) for i, t in enumerate(self.pssms)
            ]
            self.write_file(f"{name}.list", "".join(f"{path.name}\n" for path in paths))

    def make_rps_database(self, *options: object) -> None:
        self.run_scatterblast("makeprofiledb", "-in", "rps.list", "-out", "rps", *options)

    def make_delta_database(self) -> None:
        self.run_scatterblast("makeprofiledb", *DELTA_OPTIONS, "-out", "delta")
