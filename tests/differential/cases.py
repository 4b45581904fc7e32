"""Generates one small search from a seed: its program, options, queries and subjects."""

from dataclasses import dataclass
from random import Random

import sequences
from support import blast_2_12

PROGRAMS = ["blastp", "blastx", "blastn", "tblastn", "blastp", "blastn", "tblastx"]
GENETIC_CODES = "2 3 4 5 6 9 10 11 12 13 14 15 16 21 22 23 24 25 26 27 28 29 30 31 33".split()
GAP_COSTS = {
    "BLOSUM45": "14/2 10/3 19/1",
    "BLOSUM50": "13/2 9/3 15/1",
    "BLOSUM62": "9/1 13/1 6/2 11/2",
    "BLOSUM80": "10/1 25/2 6/2",
    "BLOSUM90": "10/1 6/2 9/2",
    "PAM30": "9/1 5/2 15/3",
    "PAM70": "10/1 6/2 12/3",
    "PAM250": "14/2 11/3 21/1",
}
NUCLEOTIDE_SCORES = (
    "1/-2/2/2 1/-2/1/1 1/-2/0/2 1/-3/5/2 1/-3/2/1 1/-4/1/2 1/-5/3/3 2/-3/4/4 2/-3/2/2 2/-5/2/4 "
    "2/-7/4/2 3/-4/6/3 4/-5/6/5 1/-1/2/1 1/-1/4/2 3/-2/5/5 5/-4/10/6 2/-4/4/4"
).split()
LINEAR_SCORES = "1/-3/0/0 1/-4/0/0 2/-3/0/0 2/-5/0/0 4/-5/0/0".split()


class Options(dict[str, str]):
    """Maps option names, without the dash, to values. A flag's value is empty."""

    def __init__(self, random: Random) -> None:
        super().__init__()
        self.random = random

    def set_randomly(self, probability: float, names: str, values: list[object]) -> None:
        """With `probability`, sets `names` to one of `values`. "/" joins dependent options."""
        if self.random.random() < probability:
            self.update(zip(names.split("/"), str(self.random.choice(values)).split("/")))

    def to_arguments(self) -> list[str]:
        return [
            argument for name, value in self.items() for argument in ("-" + name, value) if argument
        ]


def choose_protein_options(options: Options, program: str) -> None:
    options.set_randomly(0.3, "matrix", list(GAP_COSTS))
    options.set_randomly(0.2, "seg", ["yes", "no", "10 1.8 2.1", "15 2.5 3.0"])
    options.set_randomly(0.1, "word_size/threshold", ["2/11", "2/8", "3/9", "3/14", "4/16"])
    options.set_randomly(0.08, "window_size", [0, 15, 80])
    options.set_randomly(0.05, "xdrop_ungap", [3, 15])
    if program != "blastp":
        options.set_randomly(0.1, "sum_stats", ["false"])
    if program in ("blastx", "tblastx"):
        options.set_randomly(0.2, "query_gencode", GENETIC_CODES)
    if program in ("tblastn", "tblastx"):
        options.set_randomly(0.2, "db_gencode", GENETIC_CODES)
    if program == "tblastx":
        return
    costs = GAP_COSTS[options.get("matrix", "BLOSUM62")].split()
    options.set_randomly(0.2, "gapopen/gapextend", costs)
    options.set_randomly(0.4, "comp_based_stats", [0, 0, 1, 3])
    options.set_randomly(0.08, "ungapped/comp_based_stats", ["/0"])
    if not options.keys() & {"matrix", "gapopen", "word_size"}:
        options.set_randomly(
            0.1, "task", [f"{program}-fast"] + ["blastp-short"] * (program == "blastp")
        )
    if program != "blastp":
        options.set_randomly(0.08, "max_intron_length", [30, 500])


def choose_nucleotide_options(options: Options) -> None:
    options.set_randomly(0.7, "task", ["blastn", "blastn", "blastn-short", "dc-megablast"])
    task = options.get("task", "megablast")
    linear = LINEAR_SCORES * 3 if task == "megablast" else []
    options.set_randomly(0.3, "reward/penalty/gapopen/gapextend", NUCLEOTIDE_SCORES + linear)
    if task == "dc-megablast":
        template_types = ["coding", "optimal", "coding_and_optimal"]
        templates = [
            f"{template_type}/{n}/{w}"
            for template_type in template_types
            for n in (16, 18, 21)
            for w in (11, 12)
        ]
        options.set_randomly(0.5, "template_type/template_length/word_size", templates)
    else:
        options.set_randomly(0.3, "word_size", [5, 7, 8, 9, 11, 12, 13, 16, 20, 32, 48])
    options.set_randomly(0.25, "dust", ["no", "no", "10 32 1", "30 64 5"])
    options.set_randomly(0.05, "window_size", [0, 40])
    options.set_randomly(0.05, "xdrop_ungap", [10, 40])
    options.set_randomly(0.08, "perc_identity", [80, 95])
    options.set_randomly(0.1, "ungapped", [""])


def choose_options(random: Random, program: str) -> Options:
    options = Options(random)
    if program == "blastn":
        choose_nucleotide_options(options)
    else:
        choose_protein_options(options, program)
    if program not in ("blastp", "tblastn"):
        options.set_randomly(0.15, "strand", ["plus", "minus"])
    if program != "tblastx":
        options.set_randomly(0.08, "xdrop_gap/xdrop_gap_final", ["10/15", "30/60", "40/150"])
    options.set_randomly(0.3, "evalue", [1e-20, 1e-5, 0.01, 1, 100])
    options.set_randomly(0.4, "dbsize", [10**6, 2 * 10**8, 2 * 10**8, 10**10])
    options.set_randomly(0.04, "searchsp", [10**6, 10**10])
    options.set_randomly(0.1, "soft_masking", ["true", "false"])
    options.set_randomly(0.08, "lcase_masking", [""])
    options.set_randomly(0.05, "max_hsps", [1, 2])
    options.set_randomly(0.05, "qcov_hsp_perc", [20, 70])
    options.update(blast_2_12.get_changed_defaults(options))
    return options


def lowercase_random_range(random: Random, letters: str) -> str:
    start = random.randrange(len(letters))
    end = start + random.randint(1, len(letters) // 3 + 1)
    return letters[:start] + letters[start:end].lower() + letters[end:]


@dataclass
class Case:
    program: str
    shape: str
    source: str  # "db" or "subject"
    options: Options
    queries: list[str]
    subjects: list[str]

    @staticmethod
    def from_seed(seed: int) -> "Case":
        random = Random(seed)
        program, shape = PROGRAMS[seed % len(PROGRAMS)], random.choice(sequences.SHAPES)
        options = choose_options(random, program)
        queries, subjects = sequences.generate_search_inputs(random, program, shape)
        if "lcase_masking" in options:
            queries = [lowercase_random_range(random, query) for query in queries]
        # With -subject, BLAST+ scores with the standard genetic code regardless of -db_gencode.
        source = "db" if "db_gencode" in options else random.choice(["db", "subject"])
        return Case(program, shape, source, options, queries, subjects)
