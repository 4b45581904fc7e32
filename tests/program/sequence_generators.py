"""Seeded generators of sequences and of their mutants."""

from random import Random

from support.fasta import GENETIC_CODE

AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"
BASES = "ACGT"
COMPLEMENTS = str.maketrans("ACGTRYKMBDHV", "TGCAYRMKVHDB")


def reverse_complement(bases: str) -> str:
    return bases.translate(COMPLEMENTS)[::-1]


def get_codons(residue: str) -> list[str]:
    return [codon for codon, encoded in GENETIC_CODE.items() if encoded == residue] or ["NNN"]


def back_translate(random: Random, protein: str) -> str:
    return "".join(random.choice(sorted(get_codons(residue))) for residue in protein)


def generate_dna(random: Random, length: int) -> str:
    return "".join(random.choices(BASES, k=length))


def generate_protein(random: Random, length: int) -> str:
    return "".join(random.choices(AMINO_ACIDS, k=length))


def generate_random_letters(random: Random, alphabet: str, max_length: int) -> str:
    return "".join(random.choices(alphabet, k=random.randint(0, max_length)))


def mutate(random: Random, letters: str, alphabet: str, rate: float) -> str:
    """Applies substitutions at `rate`, and short insertions and deletions at a tenth of it."""
    mutant, skip_count = [], 0
    for letter in letters:
        draw = random.random()
        if skip_count:
            skip_count -= 1
        elif draw < rate / 20:
            skip_count = random.randint(0, 4)
        elif draw < rate / 10:
            mutant.append(letter + generate_random_letters(random, alphabet, 5))
        else:
            mutant.append(random.choice(alphabet) if draw < rate else letter)
    return "".join(mutant) or letters
