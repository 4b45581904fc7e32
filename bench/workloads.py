"""The benchmark cases. make_data.py builds their input files."""

from dataclasses import dataclass
from pathlib import Path

from support import compare, psiblast_results

THRESHOLDS = (*compare.MIN_PERCENT, *compare.MAX_PERCENT)
PEERS = ("high", "diamond-ultra", "diamond-very", "mmseqs")
PRESETS = ("high", "medium", "low")
PRESET_PEERS = ("diamond-sensitive", "diamond-default", "mmseqs-default")
SPROT, GENOMES, S20M, S500K = "sprot.faa", "genomes.fna", "s20m.faa", "s500k.faa"
SCALING = ("threads", "ranks", "blast-threads")


@dataclass(frozen=True)
class Case:
    task: str  # or a program that has no tasks
    queries: str
    database: str  # its FASTA file
    tag: str = ""  # distinguishes cases that differ only in options
    options: str = ""
    step: int = 1  # BLAST+ runs every step-th query
    extra_tools: tuple[str, ...] = ()  # tools other than BLAST+ and scatterblast
    evalue: str = "10"
    limit: int = 500
    outfmt: str = "6"
    as_subject: bool = False
    thresholds: tuple[str, ...] = THRESHOLDS

    @property
    def name(self) -> str:
        """TASK.QUERIES.DATABASE.TAG, without DATABASE for a search of SPROT or GENOMES."""
        is_default = self.is_search and self.database in (SPROT, GENOMES)
        files = [self.queries, "" if is_default else self.database]
        return ".".join(filter(None, [self.task, *(Path(f).stem for f in files), self.tag]))

    @property
    def program(self) -> str:
        return "blastn" if "megablast" in self.task else self.task.removesuffix("-short")

    @property
    def db(self) -> str:
        return f"db/{Path(self.database).stem}"

    @property
    def is_search(self) -> bool:
        return self.program not in ("makeblastdb", "blastdbcmd")

    @property
    def is_compared(self) -> bool:
        return self.is_search and self.outfmt[0] in "67"


# BLAST+'s chains of tblastx alignments depend on its batches of queries.
PAIR_THRESHOLDS = (*compare.EVALUE_BANDS, "best")
# psiblast.py has its own thresholds, and requires the aligned sequences.
PSIBLAST = Case(
    "psiblast", "prot100.faa", SPROT, "", "-num_iterations 3",
    step=5, outfmt=psiblast_results.OUTFMT, thresholds=(),
)  # fmt: skip


def create_best_hits_case(task: str, queries: str, limit: int, step: int, *tools: str) -> Case:
    """Returns a search of SPROT for the best `limit` subjects."""
    extra_tools = ("diamond-very", *tools)
    return Case(task, queries, SPROT, f"top{limit}", "", step, extra_tools, "1e-3", limit)


GROUPS = {
    "best": [
        create_best_hits_case("blastp", "uniprot5000.faa", 25, 50, *PRESETS, *PRESET_PEERS),
        create_best_hits_case("blastp", "uniprot5000.faa", 1, 50),
        create_best_hits_case("blastp", "proteome.faa", 25, 166),
        create_best_hits_case("blastp", "proteome.faa", 1, 166),
        create_best_hits_case("blastx", "reads100k.fna", 1, 100, *PRESETS, *PRESET_PEERS),
        create_best_hits_case("blastx", "reads1m.fna", 1, 1000),
    ],
    "genomes": [
        Case("tblastn", "prot400.faa", "g27.fna", evalue="1e-5"),
        Case("blastn", "sjm180_genes.fna", GENOMES),
        Case("blastn", "sjm180_contigs.fna", GENOMES),
        Case("megablast", "sjm180_genes.fna", GENOMES),
        Case("megablast", "sjm180_contigs.fna", GENOMES),
        Case("tblastx", "sjm180_300k.fna", "g27_300k.fna", thresholds=PAIR_THRESHOLDS),
    ],
    "large": [
        Case("blastp", "prot500.faa", SPROT, step=20, extra_tools=("avx2", *PEERS, *SCALING)),
        Case("blastx", "est1168.fna", SPROT, step=20, extra_tools=("avx2", *PEERS, *SCALING)),
        Case("blastx", "est28014.fna", SPROT, step=280, extra_tools=("high", "diamond-very")),
        Case("blastp", "prot100.faa", SPROT, "BLOSUM45", "-matrix BLOSUM45", step=10),
        Case("blastx", "est100.fna", SPROT, "BLOSUM80", "-matrix BLOSUM80", step=5),
        PSIBLAST,
        Case("tblastn", "prot100.faa", GENOMES, step=5, extra_tools=("avx2",)),
        Case("tblastx", "genes441.fna", GENOMES, step=40, thresholds=PAIR_THRESHOLDS),
        Case("blastn", "genes441.fna", GENOMES, extra_tools=("avx2", *SCALING)),
        Case("dc-megablast", "genes441.fna", GENOMES),
        Case("megablast", "genes441.fna", GENOMES),
        Case("megablast", "contigs.fna", GENOMES, extra_tools=("avx2", *SCALING)),
    ],
    "small": [
        Case("blastp", "prot1.faa", SPROT, extra_tools=("avx2",)),
        Case("blastp", "prot1.faa", "s40.faa", as_subject=True, extra_tools=("avx2",)),
        Case("blastp", "prot500.faa", S20M, step=5),
        Case("blastx", "est1168.fna", S20M, step=5),
        Case("blastp", "prot500.faa", S500K),
        Case("blastx", "est1168.fna", S500K),
        Case("megablast", "gene1.fna", GENOMES),
    ],
    "unseen": [
        Case("blastp", "pylori.faa", SPROT, step=6),
        Case("blastx", "trinity.fna", SPROT, step=8),
        Case("blastp", "pylori.faa", "trembl.faa", extra_tools=PEERS),
        Case("blastx", "trinity.fna", "trembl.faa", extra_tools=PEERS),
        Case("tblastn", "pylori.faa", "vibrio.fna"),
        Case("megablast", "vibrio.fna", GENOMES),
        Case("megablast", "amplicons.fna", "rrna.fna"),
    ],
    "corners": [
        Case("blastp-short", "peptides.faa", S20M),
        Case("blastp", "peptide1.faa", SPROT),
        Case("blastp-short", "peptide1.faa", SPROT, "lax", evalue="20000"),
        Case("tblastn", "peptide1.faa", GENOMES),
        Case("tblastn", "peptides.faa", "contigs.fna"),
        Case("blastp", "prot1.faa", SPROT, "threshold", "-threshold 16"),
        Case("blastx", "est10.fna", S20M, "PAM30", "-matrix PAM30"),
        Case("blastx", "est10.fna", S20M, "ungapped", "-ungapped -comp_based_stats 0"),
        Case("tblastx", "stretch20k.fna", "contigs.fna", thresholds=PAIR_THRESHOLDS),
        Case("psiblast", "prot1.faa", S20M, options="-num_iterations 3", outfmt="7", thresholds=()),
        Case("blastp", "plasmodium.faa", S20M),
        Case("blastp", "prot100.faa", S500K, "lax", evalue="1000", limit=10000),
        Case("blastp", "prot100.faa", "prot500.faa", as_subject=True),
        Case("blastn-short", "primer1.fna", GENOMES, options="-dust no"),
        Case("blastn", "gene1.fna", GENOMES),
        Case("blastn-short", "primers.fna", GENOMES, options="-dust no"),
        Case("megablast", "reads20k.fna", GENOMES),
        Case("megablast", "repeats.fna", GENOMES),
        Case("blastn", "region.fna", "chromosome.fna", extra_tools=("threads", "ranks")),
        Case("blastn", "chromosome.fna", "contigs.fna", extra_tools=("threads", "ranks")),
        Case("megablast", "contigs.fna", GENOMES, "xml", outfmt="5"),
        Case("blastp", "prot100.faa", S500K, "pairwise", outfmt="0"),
        Case("makeblastdb", "", SPROT),
        Case("makeblastdb", "", SPROT, "parse_seqids", "-parse_seqids"),
        Case("makeblastdb", "", GENOMES),
        Case("blastdbcmd", "", SPROT, "all", "-entry all"),
    ],
}
